"""Events, their sources, and the webhook."""

import hashlib
import ipaddress
import secrets
import socket

from msgspec.structs import replace

from nightdesk.events.source_health import describe_sources, source_problem
from nightdesk.profiles.settings import Webhook
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.events import (
    DisableWebhook,
    EnableWebhook,
    Event,
    GetWebhook,
    ListEvents,
    ListSources,
    ReplayEvent,
    SourceInfo,
    WebhookInfo,
)
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Trigger
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import local_time, now


@handles
def get_webhook(service: Service, request: GetWebhook) -> WebhookInfo:
    settings = service.desk.settings.config.read().webhook
    return WebhookInfo(
        bool(settings.token_hash),
        settings.url,
        None,
        service.engine.listeners.webhook_problem if service.engine else None,
    )


@handles
def enable_webhook(service: Service, request: EnableWebhook) -> WebhookInfo:
    old, token = service.desk.settings.config.read().webhook, secrets.token_urlsafe(32)
    port = old.port if request.port is None else request.port
    try:
        address = str(ipaddress.ip_address(request.address or old.address))
    except ValueError:
        raise Problem(f'"{request.address}" is not an IP address.', "Write it like 127.0.0.1 or 0.0.0.0.") from None
    if not 0 <= port <= 65535:
        raise Problem(f"{port} is not a port.", "Choose one up to 65535, or 0 for any free one.")
    if port == 0:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
    wanted = replace(old, token_hash=hashlib.sha256(token.encode()).hexdigest(), address=address, port=port)
    return replace(_use(service, wanted), token=token)


@handles
def disable_webhook(service: Service, request: DisableWebhook) -> WebhookInfo:
    return _use(service, replace(service.desk.settings.config.read().webhook, token_hash=None))


@handles
def list_sources(service: Service, request: ListSources) -> list[SourceInfo]:
    desk, found = service.desk, []
    profile = request.profile and desk.settings.profile(request.profile)
    closed = service.engine and service.engine.listeners.webhook_problem
    with desk.lock:
        entries = [entry for entry in desk.catalog.entries() if profile in (None, entry.profile)]
    for entry in entries:
        for source, words in describe_sources(entry.job).items():
            state = desk.sources.get(entry.uid, source)
            rest = max(state.reading.rests_until, state.running.rests_until)
            found.append(
                SourceInfo(
                    entry.id,
                    entry.profile.name,
                    source,
                    words[0].upper() + words[1:],
                    (closed if source is Trigger.WEBHOOK else None) or source_problem(desk, entry, source),
                    desk.is_paused(entry),
                    local_time(state.looked_at) if state.looked_at else None,
                    local_time(rest) if rest > now() else None,
                    desk.events.waiting(entry.uid),
                )
            )
    return found


@handles
def list_events(service: Service, request: ListEvents) -> list[Event]:
    job = service.find(request.job, request.profile).uid if request.job else None
    profile = service.profile_filter(request.profile)
    return service.desk.events.newest(request.limit, job, profile)


@handles
def replay_event(service: Service, request: ReplayEvent) -> Event:
    desk = service.desk
    with desk.database.transaction():
        event = desk.events.get(request.event)
        entry = service.find(event.job, event.profile)
        if not entry.state.enabled:
            raise Problem(f'"{entry.name}" is paused.', "Resume it first.")
        desk.sources.wake(entry.uid)
        return desk.events.replay(event, entry.uid)


def _use(service: Service, wanted: Webhook) -> WebhookInfo:
    desk = service.desk
    with desk.lock:
        if service.engine:
            service.engine.listeners.serve_webhook(wanted)
        desk.settings.config.change(
            {("webhook", key): getattr(wanted, key) for key in ("token_hash", "address", "port")}
        )
    desk.changes.publish(Changed(events=True))
    return get_webhook(service, GetWebhook())
