"""Tools that the daemon answers. The worker needs only their shapes, and their docstrings go to the model."""

from typing import Literal

Settings = dict[str, str | bool | int | list[str]]


def memory(action: Literal["add", "replace", "remove", "note"], text: str, old: str = "") -> None:
    """Remember a lasting fact, or note a passing one. To replace, give words of the old entry."""


def create_job(name: str, schedule: str, text: str, reminder: bool = False) -> None:
    """Schedule a job like this one, or a reminder. schedule is like "in 3h" or "every day at 9am"."""


def schedule_job(
    name: str,
    schedule: str,
    text: str,
    kind: Literal["agent", "reminder", "script"] = "agent",
    settings: Settings | None = None,
) -> None:
    """Create a job. schedule is the user's own timing, like "in 3 minutes" or "every weekday at 9am": never work out
    a time yourself. text is an agent's whole task, a reminder's words or a script's shell commands. settings holds
    rarely needed keys, like until, repeat, timezone, web or read."""


def update_job(job: str, text: str | None = None, settings: Settings | None = None) -> None:
    """Change a job's text, or keys like name and schedule."""


def list_jobs() -> None:
    """List the jobs, with their ids."""


def manage_job(action: Literal["pause", "resume", "run", "remove", "show", "result"], job: str) -> None:
    """Act on a job. show gives its definition, and result its latest result or error."""


def suggest_soul(text: str) -> None:
    """Suggest a whole new text for your soul. The user decides."""
