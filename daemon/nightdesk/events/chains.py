"""Jobs that start after other jobs."""

from nightdesk.agent.prompt import shortened
from nightdesk.events.stored import MOST_WAITING, Events
from nightdesk.history.outcome import Outcome
from nightdesk.inbox.job_alerts import JobAlerts
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.events import EventState
from nightdesk.protocol.job_keys import AfterOn
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Status, Trigger

OUTPUT_CHARACTERS = 256_000
JobName = tuple[str, str]
"""A job's profile and id."""


def leaders(profile: str, after: tuple[str, ...]) -> list[JobName]:
    return [(owner or profile, job_id) for owner, _, job_id in (name.rpartition("/") for name in after)]


class Chains:
    def __init__(self, catalog: Catalog, events: Events, alerts: JobAlerts) -> None:
        self._catalog, self._events, self._alerts = catalog, events, alerts
        self._followers: set[Entry] = set()
        catalog.reloaded.connect(self._note_follower)

    def check(self, profile: Profile, job_id: str, after: tuple[str, ...]) -> None:
        """Refuses a link that leads nowhere, or round in a circle."""
        for name, (owner, leader) in zip(after, leaders(profile.name, after), strict=True):
            if (owner, leader) == (profile.name, job_id):
                continue
            try:
                found = self._catalog.find(leader, owner)
            except Problem as error:
                raise error.about("after") from None
            if found.id != leader:
                raise Problem(f'"{name}" is a name.', f'Use its id: "{found.id}".', field="after")
        if after:
            self._catalog.entries()  # with no daemon, the other jobs may not have been read yet
        self._refuse_cycle((profile.name, job_id), after)

    def pass_on(self, entry: Entry, run: int, outcome: Outcome) -> None:
        """In the transaction that ends the run, so that a crash neither loses the event nor doubles it."""
        ending = AfterOn.COMPLETED if outcome.status is Status.COMPLETED else AfterOn.FAILED
        if entry.job and entry.job.dry_run and ending is AfterOn.COMPLETED:
            return  # it has done nothing yet that others could build on
        for follower in list(self._followers):
            follows = (entry.profile.name, entry.id) in leaders(follower.profile.name, follower.state.after)
            if follows and follower.state.after_on in (ending, AfterOn.ANY):
                self._tell(follower, _event_data(entry, run, outcome))

    def _tell(self, follower: Entry, data: dict[str, str]) -> None:
        try:
            self._refuse_cycle((follower.profile.name, follower.id), follower.state.after)  # files are written by hand
        except Problem as problem:
            self._alerts.raise_once(follower, str(problem))
            return
        wanted = follower.state.enabled and self._events.waiting(follower.uid) < MOST_WAITING
        self._events.add(follower, Trigger.AFTER, data, state=None if wanted else EventState.SET_ASIDE)

    def _refuse_cycle(self, start: JobName, after: tuple[str, ...]) -> None:
        ways, seen = [[start, leader] for leader in leaders(start[0], after)], set[JobName]()
        for way in ways:
            if way[-1] == start:
                circle = " after ".join(name for _, name in way)
                raise Problem(f"That would go round for ever: {circle}.", "Take one of the links out.", field="after")
            if way[-1] not in seen and (entry := self._catalog.as_last_read(*way[-1])) and entry.stamp is not None:
                seen.add(way[-1])
                ways += [[*way, leader] for leader in leaders(way[-1][0], entry.state.after)]

    def _note_follower(self, entry: Entry) -> None:
        """The events of one that is only away wait for it."""
        self._followers.discard(entry)
        if entry.state.after and (entry.stamp is not None or entry.only_away):
            self._followers.add(entry)


def _event_data(entry: Entry, run: int, outcome: Outcome) -> dict[str, str]:
    data = {"job": entry.reference, "status": str(outcome.status), "run": str(run)}
    if outcome.error:
        data["error"] = outcome.error
    return data | {"output": shortened(outcome.text, OUTPUT_CHARACTERS)}
