"""Providers and their keys."""

import re
import time
from typing import Literal

from msgspec.structs import asdict, replace

from nightdesk.agent.messages import ListModels, Task
from nightdesk.models.choice import model_choice
from nightdesk.profiles.providers import ProviderSettings, describe_provider
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.job_fields import convert
from nightdesk.protocol.problems import Problem, did_you_mean
from nightdesk.protocol.providers import (
    PRESETS,
    AddProvider,
    ListProviderModels,
    ListProviders,
    ProviderInfo,
    ProviderTest,
    RemoveKey,
    RemoveProvider,
    SetKey,
    SetPrice,
    TryProvider,
)
from nightdesk.service.model_call import ask_model
from nightdesk.service.state import Service, handles
from nightdesk.system import keys
from nightdesk.system.paths import DEFAULT_PROFILE

_MAX_KEY_LENGTH = 16_000


@handles
def list_providers(service: Service, request: ListProviders) -> list[ProviderInfo]:
    return [_info(service, name) for name in sorted(service.desk.settings.config.read().providers)]


@handles
def add_provider(service: Service, request: AddProvider) -> ProviderInfo:
    name = request.name.strip().lower()
    given = {
        key: value.strip() or None for key, value in asdict(request).items() if key != "name" and value is not None
    }
    _store(service, name, **given)
    return _info(service, name)


@handles
def remove_provider(service: Service, request: RemoveProvider) -> ProviderInfo:
    settings, removed = service.desk.settings, _info(service, request.name)
    if settings.config.read().providers[request.name].keyring:
        keys.ask(keys.KeyringRequest("remove", keys.account(settings.home, "provider", request.name)))
    with service.desk.lock:
        settings.config.change({("providers", request.name): None})
    _settings_changed(service)
    return removed


@handles
def set_price(service: Service, request: SetPrice) -> None:
    service.desk.settings.provider(request.name)
    texts = {"input": request.input, "output": request.output}
    price = {key: convert("max_cost", text) for key, text in texts.items() if text.strip()}
    if len(price) == 1 or not request.model.strip():
        raise Problem("A price needs the model, and both an input and an output price.", "Leave both out to clear it.")
    with service.desk.lock:
        service.desk.settings.config.change(
            {("providers", request.name, "prices", request.model.strip()): price or None}
        )
    _settings_changed(service)


@handles
def list_models(service: Service, request: ListProviderModels) -> list[str]:
    choice = model_choice(service.desk.settings, request.name, "")
    return ask_model(service, DEFAULT_PROFILE, choice, ListModels()).text.splitlines()


@handles
def try_provider(service: Service, request: TryProvider) -> ProviderTest:
    """One real call: to the profile's model, or else to the only one that the server has."""
    profile = service.desk.settings.profile(request.profile)
    default = profile.file.read()
    name = request.name or default.provider
    if name is None:
        raise Problem("The profile has no provider.", "Name the one to test.")
    model = request.model or (default.model if name == default.provider else None)
    if model is None:
        offered = list_models(service, ListProviderModels(name))
        if len(offered) != 1:
            remedy = f"Choose one of these as its model: {', '.join(offered[:12])}{'…' if len(offered) > 12 else ''}"
            raise Problem(f'"{name}" answers, and has {len(offered)} models.', remedy, field="model")
        model = offered[0]
    started = time.monotonic()
    task = Task("", "Reply with the one word: ready", max_turns=2, max_tokens=20_000)
    reply = ask_model(service, profile.name, model_choice(service.desk.settings, name, model), task).text
    return ProviderTest(name, model, reply.strip()[:200], round(time.monotonic() - started, 2))


@handles
def set_key(service: Service, request: SetKey) -> Literal["provider", "secret"]:
    kind, value = _kind_of_key(service, request.name), request.value.strip()
    if not value or len(value) > _MAX_KEY_LENGTH or "\0" in value:
        raise Problem("The key is empty, too long or not text.", "Copy it again.", field="key")
    if kind == "provider" and not re.fullmatch(r"[!-~]+", value):
        raise Problem("The key has spaces or unusual characters.", "Copy it again, alone.", field="key")
    keys.ask(keys.KeyringRequest("set", keys.account(service.desk.home, kind, request.name), value))
    service.desk.keys.add(value)
    if kind == "provider":
        _store(service, request.name, keyring=True, key_env=None)
    return kind


@handles
def remove_key(service: Service, request: RemoveKey) -> None:
    kind = _kind_of_key(service, request.name)
    keys.ask(keys.KeyringRequest("remove", keys.account(service.desk.home, kind, request.name)))
    if request.name in service.desk.settings.config.read().providers:
        _store(service, request.name, keyring=False)


def _kind_of_key(service: Service, name: str) -> keys.KeyKind:
    providers = [*service.desk.settings.config.read().providers, *PRESETS]
    if name in providers:
        return "provider"
    if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        return "secret"
    remedy = "Add the provider first. A secret for jobs is named in capitals, like API_TOKEN."
    # Not quoted back: people paste the key itself here.
    raise Problem("That name is neither a provider nor a secret.", did_you_mean(name, providers) or remedy)


def _store(service: Service, name: str, **changes: object) -> None:
    config = service.desk.settings.config
    with service.desk.lock:
        settings = replace(config.read().providers.get(name, ProviderSettings()), **changes)
        describe_provider(name, settings)
        config.change(
            {("providers", name, key): value or None for key, value in asdict(settings).items() if key != "prices"}
        )
    _settings_changed(service)


def _settings_changed(service: Service) -> None:
    service.desk.keys.look_again()
    if service.engine:
        service.engine.runner.workers.discard_all()
    with service.desk.lock:
        service.unblock_agents(service.desk.catalog.entries())
    service.desk.changes.publish(Changed(status=True))


def _info(service: Service, name: str) -> ProviderInfo:
    return ProviderInfo(**asdict(service.desk.settings.provider(name)))
