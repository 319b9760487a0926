"""Which model a job uses, and its key."""

import os

from nightdesk.agent.protocol import ModelChoice
from nightdesk.errors import UserError
from nightdesk.jobs.job import Job
from nightdesk.profiles.providers import Provider
from nightdesk.profiles.settings import Profile, Settings
from nightdesk.system import keys
from nightdesk.system.paths import Home


def model_names(job: Job, profile: Profile) -> tuple[str | None, str | None]:
    """The provider and the model. The profile's model belongs to the profile's provider."""
    default = profile.file.read()
    provider = job.provider or default.provider
    return provider, job.model or (default.model if provider == default.provider else None)


def choose_model(job: Job, profile: Profile, settings: Settings) -> ModelChoice:
    provider, model = model_names(job, profile)
    if not provider or not model:
        command = f"nightdesk profile edit {profile.name} --provider NAME --model MODEL"
        remedy = "Name its model too." if job.provider else f"Connect one in Settings, or run: {command}"
        raise UserError("No model is set for this job.", remedy, field="model")
    return model_choice(settings, provider, model)


def model_choice(settings: Settings, provider_name: str, model: str) -> ModelChoice:
    provider = settings.provider(provider_name)
    if provider.key == "missing":
        raise provider.missing_key()
    return ModelChoice(provider, model)


def read_key(home: Home, provider: Provider) -> str:
    """Empty for a server that needs none. May take a moment: it asks the keyring."""
    if provider.key == "none":
        return ""
    if provider.key_env:
        key = os.environ.get(provider.key_env)
    else:
        key = keys.ask(keys.Ask("get", keys.account(home, "provider", provider.name)))
    if not key or not key.strip():
        raise provider.missing_key()
    return key.strip()


def read_secret(home: Home, name: str) -> str:
    value = keys.ask(keys.Ask("get", keys.account(home, "secret", name)))
    if value is None:
        remedy = f"Store it in Settings, or run: nightdesk key set {name}"
        raise UserError(f"The keyring has no secret {name}.", remedy, field="secrets")
    return value
