"""Providers and their keys."""

import re
import time
from typing import Literal

from msgspec.structs import asdict, replace

from nightdesk.agent.messages import ListModels, Task
from nightdesk.models.choice import model_choice
from nightdesk.models.known_keys import KnownKeys
from nightdesk.models.spending import Spending
from nightdesk.profiles.providers import ProviderSettings, describe_provider
from nightdesk.profiles.settings import Settings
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
from nightdesk.service.handlers import handles
from nightdesk.service.model_call import ask_model
from nightdesk.service.model_changes import ModelChanges
from nightdesk.system import keys
from nightdesk.system.paths import DEFAULT_PROFILE

_MAX_KEY_LENGTH = 16_000


@handles
def list_providers(request: ListProviders, settings: Settings) -> list[ProviderInfo]:
    return [_info(settings, name) for name in sorted(settings.config.read().providers)]


@handles
def add_provider(request: AddProvider, settings: Settings, model_changes: ModelChanges) -> ProviderInfo:
    name = request.name.strip().lower()
    given = {
        key: value.strip() or None for key, value in asdict(request).items() if key != "name" and value is not None
    }
    _store(settings, model_changes, name, **given)
    return _info(settings, name)


@handles
def remove_provider(request: RemoveProvider, settings: Settings, model_changes: ModelChanges) -> ProviderInfo:
    removed = _info(settings, request.name)
    if settings.config.read().providers[request.name].keyring:
        keys.ask(keys.KeyringRequest("remove", keys.account(settings.home, "provider", request.name)))
    settings.config.change({("providers", request.name): None})
    model_changes.take_effect()
    return removed


@handles
def set_price(request: SetPrice, settings: Settings, model_changes: ModelChanges) -> None:
    settings.provider(request.name)
    texts = {"input": request.input, "output": request.output}
    price = {key: convert("max_cost", text) for key, text in texts.items() if text.strip()}
    if len(price) == 1 or not request.model.strip():
        raise Problem("A price needs the model, and both an input and an output price.", "Leave both out to clear it.")
    settings.config.change({("providers", request.name, "prices", request.model.strip()): price or None})
    model_changes.take_effect()


@handles
def list_models(request: ListProviderModels, settings: Settings, spending: Spending) -> list[str]:
    choice = model_choice(settings, request.name, "")
    return ask_model(settings, spending, DEFAULT_PROFILE, choice, ListModels()).text.splitlines()


@handles
def try_provider(request: TryProvider, settings: Settings, spending: Spending) -> ProviderTest:
    """One real call: to the profile's model, or else to the only one that the server has."""
    profile = settings.profile(request.profile)
    default = profile.file.read()
    name = request.name or default.provider
    if name is None:
        raise Problem("The profile has no provider.", "Name the one to test.")
    model = request.model or (default.model if name == default.provider else None)
    if model is None:
        offered = list_models(ListProviderModels(name), settings, spending)
        if len(offered) != 1:
            remedy = f"Choose one of these as its model: {', '.join(offered[:12])}{'…' if len(offered) > 12 else ''}"
            raise Problem(f'"{name}" answers, and has {len(offered)} models.', remedy, field="model")
        model = offered[0]
    started = time.monotonic()
    task = Task("", "Reply with the one word: ready", max_turns=2, max_tokens=20_000)
    reply = ask_model(settings, spending, profile.name, model_choice(settings, name, model), task).text
    return ProviderTest(name, model, reply.strip()[:200], round(time.monotonic() - started, 2))


@handles
def set_key(
    request: SetKey, settings: Settings, known_keys: KnownKeys, model_changes: ModelChanges
) -> Literal["provider", "secret"]:
    kind, value = _kind_of_key(settings, request.name), request.value.strip()
    if not value or len(value) > _MAX_KEY_LENGTH or "\0" in value:
        raise Problem("The key is empty, too long or not text.", "Copy it again.", field="key")
    if kind == "provider" and not re.fullmatch(r"[!-~]+", value):
        raise Problem("The key has spaces or unusual characters.", "Copy it again, alone.", field="key")
    keys.ask(keys.KeyringRequest("set", keys.account(settings.home, kind, request.name), value))
    known_keys.add(value)
    if kind == "provider":
        _store(settings, model_changes, request.name, keyring=True, key_env=None)
    return kind


@handles
def remove_key(request: RemoveKey, settings: Settings, model_changes: ModelChanges) -> None:
    kind = _kind_of_key(settings, request.name)
    keys.ask(keys.KeyringRequest("remove", keys.account(settings.home, kind, request.name)))
    if request.name in settings.config.read().providers:
        _store(settings, model_changes, request.name, keyring=False)


def _kind_of_key(settings: Settings, name: str) -> keys.KeyKind:
    providers = [*settings.config.read().providers, *PRESETS]
    if name in providers:
        return "provider"
    if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        return "secret"
    remedy = "Add the provider first. A secret for jobs is named in capitals, like API_TOKEN."
    # Not quoted back: people paste the key itself here.
    raise Problem("That name is neither a provider nor a secret.", did_you_mean(name, providers) or remedy)


def _store(settings: Settings, model_changes: ModelChanges, name: str, **given: object) -> None:
    with settings.config.editing:
        stored = replace(settings.config.read().providers.get(name, ProviderSettings()), **given)
        describe_provider(name, stored)
        settings.config.change(
            {("providers", name, key): value or None for key, value in asdict(stored).items() if key != "prices"}
        )
    model_changes.take_effect()


def _info(settings: Settings, name: str) -> ProviderInfo:
    return ProviderInfo(**asdict(settings.provider(name)))
