"""Where things are in the data folder."""

import os
from pathlib import Path

HOME_VARIABLE = "NIGHTDESK_HOME"
DEFAULT_PROFILE = "default"
JOB_FILE = "CRON.md"
DREAM_ID, CHAT_PREFIX = "_dream", "_chat-"
"""The ids of built-in jobs. No folder with such a name is ever a job."""


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config = root / "config.toml"
        self.database = root / "state.db"
        self.lock = root / "owner.lock"
        self.endpoint = root / "daemon.json"
        self.logs = root / "logs"
        self.log = self.logs / "daemon.log"
        self.backups = root / "backups"
        self.scratch = root / "tmp"
        self.trash = root / "trash"
        self.profiles = root / "profiles"

    @classmethod
    def locate(cls) -> "Home":
        chosen = os.environ.get(HOME_VARIABLE)
        return cls(Path(chosen).expanduser().resolve() if chosen else default_root())

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.chmod(0o700)
        self.logs.mkdir(exist_ok=True)

    def profile(self, name: str) -> "ProfileFolder":
        return ProfileFolder(self.profiles / name)

    def profile_names(self) -> list[str]:
        return sorted({DEFAULT_PROFILE, *visible_folders(self.profiles)})


class ProfileFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings = root / "profile.toml"
        self.soul = root / "SOUL.md"
        self.memory = root / "MEMORY.md"
        self.notes = root / "notes"
        self.scripts = root / "scripts"
        self.policies = root / "policies"
        self.skills = root / "skills"
        self.workspace = root / "workspace"
        self.cron = root / "cron"
        self.jobs = self.cron / "jobs"
        self.output = self.cron / "output"


def default_root() -> Path:
    from platformdirs import user_data_path

    return user_data_path("nightdesk", appauthor=False).resolve()


def visible_folders(parent: Path) -> list[str]:
    try:
        with os.scandir(parent) as entries:
            return sorted(entry.name for entry in entries if entry.name[0] not in "_." and entry.is_dir())
    except (FileNotFoundError, NotADirectoryError):
        return []
