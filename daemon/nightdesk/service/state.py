"""What a request's handler has to work with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from nightdesk.jobs.entry import Entry
from nightdesk.protocol.client import NotRunning
from nightdesk.protocol.job_keys import Kind
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.sandbox.reach import Sandbox

if TYPE_CHECKING:
    from nightdesk.daemon.engine import Engine


@dataclass(frozen=True)
class Service:
    desk: Desk
    engine: "Engine | None" = None

    def live(self) -> "Engine":
        if self.engine is None:
            raise NotRunning
        return self.engine

    def sandbox(self) -> Sandbox:
        return self.engine.runner.sandbox if self.engine else system_sandbox()

    def find(self, job: str, profile: str | None) -> Entry:
        with self.desk.lock:
            return self.desk.catalog.find(job, profile)

    def profile_filter(self, name: str | None) -> str | None:
        """Refuses an unknown profile. None stands for all of them, not for the default one."""
        return name and self.desk.settings.profile(name).name

    def active_run(self, entry: Entry) -> ActiveRun | None:
        return self.engine.runner.of_job(entry.uid) if self.engine else None

    def unblock_agents(self, entries: list[Entry]) -> None:
        """After a change to models or keys. Each one's next run says whether it is still blocked."""
        with self.desk.database.transaction():
            for entry in entries:
                if entry.state.alerted and entry.job and entry.job.kind is Kind.AGENT and not self.active_run(entry):
                    self.desk.alert(entry, None)

    def active_runs(self) -> list[ActiveRun]:
        return self.engine.runner.active() if self.engine else []


Handler = TypeVar("Handler", bound=Callable[[Service, Any], Any])
HANDLERS: dict[type, Callable[[Service, Any], Any]] = {}


def handles(handler: Handler) -> Handler:
    """Registers a function for the request type that it takes."""
    HANDLERS[handler.__annotations__["request"]] = handler
    return handler
