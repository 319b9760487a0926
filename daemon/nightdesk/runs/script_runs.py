"""The kind of run that executes a script or a command."""

from dataclasses import dataclass

from nightdesk.history.outcome import Outcome
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.job_keys import Job
from nightdesk.runs.active_run import ActiveRun
from nightdesk.runs.delivery import Delivery
from nightdesk.runs.job_runs import JobRuns
from nightdesk.runs.preflight import Preflight
from nightdesk.runs.script_process import Script, Scripts


@dataclass(frozen=True)
class ScriptPlan:
    script: Script
    model: None = None


class ScriptRuns(JobRuns):
    def __init__(self, catalog: Catalog, delivery: Delivery, preflight: Preflight, scripts: Scripts) -> None:
        super().__init__(catalog, delivery)
        self._preflight, self._scripts = preflight, scripts

    def plan(self, run: ActiveRun[Entry], job: Job) -> ScriptPlan:
        needs = self._preflight.needs(run, job, run.subject.folder)
        self._preflight.check_sandbox(job)
        confinement = self._preflight.confine(run, job, needs)
        script, _ = self._scripts.prepare(run.subject, job, needs, confinement)
        assert script
        return ScriptPlan(script)

    def execute(self, run: ActiveRun[Entry], plan: ScriptPlan) -> Outcome:
        return self._scripts.run(run, plan.script)
