"""When a profile dreams and on which model, from its profile.toml, in the keys that the timetable reads."""

from nightdesk.jobs.definition import make_job
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.job_keys import Job
from nightdesk.system.paths import DEFAULT_PROFILE


def dream_schedule(time: str) -> str | None:
    return None if time.strip().lower() == "off" else f"every day at {time}"


def dream_definition(profile: Profile) -> Job:
    settings = profile.file.read()
    provider, _, model = (settings.dream_model or "").partition("/")
    keys = {
        "name": "The dream" if profile.name == DEFAULT_PROFILE else f"The dream of {profile.name}",
        "schedule": dream_schedule(settings.dream_at) or "",
        "provider": provider,
        "model": model,
        "deliver": "local",
        "max_turns": "1",
    }
    return make_job(keys, "Work the notes into the memory.")
