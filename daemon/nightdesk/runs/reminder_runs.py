"""The kind of run that only says its text."""

from dataclasses import dataclass

from nightdesk.events.stored import Events
from nightdesk.history.outcome import Outcome
from nightdesk.inbox.items import Inbox
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.events import Event
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.job_keys import Job
from nightdesk.protocol.runs import Status, Trigger
from nightdesk.runs.active_run import ActiveRun
from nightdesk.runs.delivery import Delivery
from nightdesk.runs.job_runs import JobRuns

_MOST_LISTED = 20


@dataclass(frozen=True)
class ReminderPlan:
    text: str
    events: list[Event]
    model: None = None


class ReminderRuns(JobRuns):
    def __init__(self, catalog: Catalog, delivery: Delivery, events: Events, inbox: Inbox) -> None:
        super().__init__(catalog, delivery)
        self._events, self._inbox = events, inbox

    def plan(self, run: ActiveRun[Entry], job: Job) -> ReminderPlan:
        return ReminderPlan(job.text.strip(), self._events.of_run(run.id))

    def execute(self, run: ActiveRun[Entry], plan: ReminderPlan) -> Outcome:
        lines = [plan.text, *(f"- {event.summary}" for event in plan.events[:_MOST_LISTED])]
        if len(plan.events) > _MOST_LISTED:
            lines.append(f"- and {len(plan.events) - _MOST_LISTED:,} more")
        return Outcome(Status.COMPLETED, "\n".join(lines) + "\n")

    def deliver(self, run: ActiveRun[Entry], outcome: Outcome) -> None:
        entry = run.subject
        if outcome.status is Status.UNKNOWN and entry.job and run.trigger is not Trigger.TEST:
            # Its inbox item is written with its end, so it is known not to have been delivered.
            self._inbox.add(ItemKind.REMINDER, entry.name, entry.job.text, entry.uid)
        else:
            self._delivery.deliver(run, outcome, ItemKind.REMINDER)
