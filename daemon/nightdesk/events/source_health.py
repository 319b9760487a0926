"""Which sources a job has, in words, and what is wrong with each."""

from nightdesk.events.chains import check_chain
from nightdesk.events.sources import SOURCE_WORDS, TRIPS_AT
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import AfterOn, Job
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Trigger
from nightdesk.runs.desk import Desk

_ENDS = {AfterOn.COMPLETED: "completes", AfterOn.FAILED: "fails", AfterOn.ANY: "ends"}


def describe_sources(job: Job | None) -> dict[Trigger, str]:
    words: dict[Trigger, str] = {}
    if job is None:
        return words
    if job.webhook:
        words[Trigger.WEBHOOK] = "on a webhook"
    if job.watch:
        words[Trigger.WATCH] = f"when a file changes in {' or '.join(job.watch)}"
    if job.feed:
        words[Trigger.FEED] = f"when {job.feed} has a new item"
    if job.after:
        words[Trigger.AFTER] = f"when {' or '.join(job.after)} {_ENDS[job.after_on]}"
    return words


def source_problem(desk: Desk, entry: Entry, source: Trigger) -> str | None:
    state = desk.sources.get(entry.uid, source)
    if source is Trigger.WEBHOOK and not desk.settings.config_or_defaults().webhook.token_hash:
        return "The webhook is turned off."
    if source is Trigger.AFTER:
        try:
            check_chain(desk, entry.profile, entry.id, entry.state.after)
        except Problem as error:
            return error.cause
    if state.reading.error:
        return f"Its {SOURCE_WORDS[source]} can't be read. {state.reading.error}"
    if state.running.failures >= TRIPS_AT:
        return (
            f"The runs that its {SOURCE_WORDS[source]} starts don't complete, so its events wait. {state.running.error}"
        )
    return None
