"""Jobs that start after other jobs."""

from typing import TYPE_CHECKING

from nightdesk.agent.prompt import shortened
from nightdesk.events.stored import MOST_WAITING
from nightdesk.history.outcome import Outcome
from nightdesk.jobs.entry import Entry
from nightdesk.profiles.settings import Profile
from nightdesk.protocol.events import EventState
from nightdesk.protocol.job_keys import AfterOn
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Status, Trigger

if TYPE_CHECKING:
    from nightdesk.runs.desk import Desk

OUTPUT_CHARACTERS = 256_000
Key = tuple[str, str]
"""A job's profile and id."""


def leaders(profile: str, after: tuple[str, ...]) -> list[Key]:
    return [(owner or profile, job_id) for owner, _, job_id in (name.rpartition("/") for name in after)]


def check_chain(desk: "Desk", profile: Profile, job_id: str, after: tuple[str, ...]) -> None:
    for name, (owner, leader) in zip(after, leaders(profile.name, after), strict=True):
        if (owner, leader) == (profile.name, job_id):
            continue
        try:
            with desk.lock:
                found = desk.catalog.find(leader, owner)
        except Problem as error:
            raise error.about("after") from None
        if found.id != leader:
            raise Problem(f'"{name}" is a name.', f'Use its id: "{found.id}".', field="after")
    refuse_cycle(desk, profile, job_id, after)


def refuse_cycle(desk: "Desk", profile: Profile, job_id: str, after: tuple[str, ...]) -> None:
    start, seen = (profile.name, job_id), set[Key]()
    ways = [[start, leader] for leader in leaders(profile.name, after)]
    for way in ways:
        if way[-1] == start:
            circle = " after ".join(name for _, name in way)
            raise Problem(f"That would go round for ever: {circle}.", "Take one of the links out.", field="after")
        if way[-1] not in seen and way[-1][0] in desk.home.profile_names():
            seen.add(way[-1])
            with desk.lock:
                entry = desk.catalog.refresh(desk.settings.profile(way[-1][0]), way[-1][1])
            ways += [[*way, leader] for leader in leaders(way[-1][0], entry.state.after if entry else ())]


def pass_on(desk: "Desk", entry: Entry, run: int, outcome: Outcome) -> None:
    """In the transaction that ends the run, so that a crash neither loses the event nor doubles it."""
    ending = AfterOn.COMPLETED if outcome.status is Status.COMPLETED else AfterOn.FAILED
    if entry.job and entry.job.dry_run and ending is AfterOn.COMPLETED:
        return  # it has done nothing yet that others could build on
    for follower in list(desk.followers):
        state = follower.state
        if state.after_on in (ending, AfterOn.ANY) and (entry.profile.name, entry.id) in leaders(
            follower.profile.name, state.after
        ):
            try:
                refuse_cycle(desk, follower.profile, follower.id, state.after)  # files are also written by hand
            except Problem as error:
                desk.alert(follower, str(error))
                continue
            data = {"job": entry.reference, "status": str(outcome.status), "run": str(run)}
            if outcome.error:
                data["error"] = outcome.error
            data["output"] = shortened(outcome.text, OUTPUT_CHARACTERS)
            wanted = state.enabled and desk.events.waiting(follower.uid) < MOST_WAITING
            desk.events.add(follower, Trigger.AFTER, data, state=None if wanted else EventState.SET_ASIDE)
