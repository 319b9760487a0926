"""A profile's dream and its chats. They run as jobs do, but profile.toml defines them, and no list shows them."""

from nightdesk.jobs.definition import make_job
from nightdesk.profiles.settings import Profile, ProfileSettings
from nightdesk.protocol.job_fields import Typed, as_typed
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.problems import Problem
from nightdesk.system.paths import CHAT_PREFIX, DEFAULT_PROFILE, DREAM_ID

CHAT_KEYS = (
    "read", "write", "web", "hosts", "network", "policy", "approved", "skills", "mcp", "delegate",
    "reasoning_effort", "max_turns", "max_tokens", "max_cost", "timeout",
)  # fmt: skip


def is_built_in(job_id: str) -> bool:
    return job_id == DREAM_ID or job_id.startswith(CHAT_PREFIX)


def built_in_job(profile: Profile, job_id: str) -> Job:
    settings = profile.file.read()
    return make_job(_dream(profile, settings) if job_id == DREAM_ID else _chat(settings), "…")


def dream_schedule(time: str) -> str | None:
    return None if time.strip().lower() == "off" else f"every day at {time}"


def _dream(profile: Profile, settings: ProfileSettings) -> dict[str, Typed]:
    provider, _, model = (settings.dream_model or "").partition("/")
    return {
        "name": "The dream" if profile.name == DEFAULT_PROFILE else f"The dream of {profile.name}",
        "schedule": dream_schedule(settings.dream_at) or "",
        "provider": provider,
        "model": model,
        "mode": "auto",
        "workdir": ".",
        "deliver": "local",
        "max_turns": "1",
    }


def _chat(settings: ProfileSettings) -> dict[str, Typed]:
    if unknown := settings.chat.keys() - CHAT_KEYS:
        key = min(unknown)
        raise Problem(f'profile.toml: "{key}" does not apply to chat.', f"Use {', '.join(CHAT_KEYS)}.")
    given = {key: as_typed(value) for key, value in settings.chat.items()}
    # A page's address can carry off what the bot has read, so each new site asks.
    rules = given.get("policy", {})
    if isinstance(rules, dict) and not ("hosts" in given or "net" in rules):
        given["policy"] = {"fetch": "ask"} | rules
    model = {"provider": settings.provider or "", "model": settings.model or ""}
    return {"name": "Chat", "web": "true", "on_gated": "hold"} | (model if all(model.values()) else {}) | given
