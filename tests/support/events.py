"""Events, as the daemon lists them and as a run's script gets them."""

import json

from nightdesk.protocol.events import ListEvents, ListSources
from nightdesk.protocol.runs import GetOutput
from tests.support.lab import eventually

SHOW = 'cat "$NIGHTDESK_EVENTS"'


def events(lab, job=None):
    return lab.call(ListEvents(job, limit=100_000))[::-1]


def delivered(lab, job, runs):
    """The events of each run, as its script saw them."""
    done = eventually(lambda: len(found := [run for run in lab.runs(job) if run.finished_at]) >= runs and found)
    return [json.loads(lab.call(GetOutput(run.id)).text) for run in reversed(done)]


def problems(lab):
    return {source.job: source.problem for source in lab.call(ListSources())}
