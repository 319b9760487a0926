"""Puts together what carries out runs and answers requests. Nothing here starts a thread."""

from collections.abc import Mapping
from typing import Any

from nightdesk.agent.workers import Workers
from nightdesk.chat.chat_runs import ChatRuns
from nightdesk.daemon.stores import Stores
from nightdesk.dreams.dream_runs import DreamRuns
from nightdesk.events.source_health import SourceHealth
from nightdesk.models.accounting import Accounting
from nightdesk.models.connection import ModelChooser
from nightdesk.protocol.job_keys import Kind
from nightdesk.runs.agent_runs import AgentPlanner, AgentRuns
from nightdesk.runs.briefing import TaskWriter
from nightdesk.runs.conversations import Conversations
from nightdesk.runs.delivery import Delivery
from nightdesk.runs.ending import Ending
from nightdesk.runs.equipment import Outfitter
from nightdesk.runs.gate import Gate
from nightdesk.runs.kinds import Kinds
from nightdesk.runs.pipeline import Pipeline
from nightdesk.runs.preflight import Preflight
from nightdesk.runs.queue import RunQueue
from nightdesk.runs.recovery import Recovery
from nightdesk.runs.reminder_runs import ReminderRuns
from nightdesk.runs.resources import Resources
from nightdesk.runs.script_process import Scripts
from nightdesk.runs.script_runs import ScriptRuns
from nightdesk.runs.starting import Starting
from nightdesk.runs.warming import Warming
from nightdesk.runs.worktrees import Worktrees
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.service.chat_jobs import ChatJobs
from nightdesk.service.dispatch import Service
from nightdesk.service.doctor import Doctor
from nightdesk.service.job_checks import JobChecks
from nightdesk.service.job_doctor import JobDoctor
from nightdesk.service.job_editor import JobEditor
from nightdesk.service.job_removal import JobRemoval
from nightdesk.service.job_views import JobViews
from nightdesk.service.model_changes import ModelChanges
from nightdesk.service.status import StatusReport
from nightdesk.tools.mcp_servers import McpServers
from nightdesk.tools.reports import ActionReports
from nightdesk.tools.tool import Toolkit
from nightdesk.workspace.guarded_files import Guards


class Assembly:
    def __init__(self, stores: Stores) -> None:
        self.stores = stores
        settings, catalog = stores.settings, stores.catalog
        self.sandbox = system_sandbox()
        self.workers = Workers()
        self.warming = Warming(settings, self.workers)
        self.queue = queue = RunQueue(stores.database, stores.ledger, stores.events)

        self._checks = JobChecks(settings, catalog, stores.chains)
        self._views = JobViews(settings, catalog, stores.ledger, stores.timetable, queue, stores.changes)
        self._editor = JobEditor(catalog, stores.new_jobs, self._checks, stores.timetable, stores.alerts)
        self._removal = JobRemoval(catalog, stores.trash, stores.timetable, queue, self._views)
        self._chat_jobs = ChatJobs(
            catalog, stores.ledger, queue, self._checks, self._editor, self._removal, self._views
        )

        guards = Guards(stores.home, stores.inbox)
        servers = McpServers(settings, catalog, stores.keys, self.sandbox)
        self.kit = Toolkit(settings, catalog, stores.new_jobs, stores.notepads, stores.proposals, guards, servers)
        worktrees = Worktrees(stores.home, stores.branches, self.sandbox)
        resources = Resources(stores.home, stores.notepads, stores.events, guards, worktrees)
        self.kinds = kinds = self._kinds_of_run(resources)
        starting = Starting(stores.database, stores.ledger, stores.actions, stores.timetable, stores.alerts)
        ending = Ending(stores.database, stores.records, queue, kinds, resources, stores.keys)
        self.pipeline = Pipeline(kinds, starting, ending)
        self.recovery = Recovery(settings, stores.ledger, stores.actions, kinds, resources, queue, ending)

    def service(self, of_the_daemon: Mapping[Any, object] | None = None) -> Service:
        stores = self.stores
        settings, database, catalog, timetable = stores.settings, stores.database, stores.catalog, stores.timetable
        health = SourceHealth(stores.sources, stores.chains, settings)
        job_doctor = JobDoctor(
            settings, catalog, stores.ledger, stores.incidents, timetable, stores.monitors, health, stores.budgets
        )
        parts = [
            *vars(stores).values(),
            *vars(self).values(),
            health,
            Doctor(settings, database, catalog, self.sandbox, job_doctor),
            ModelChanges(catalog, stores.keys, self.workers, self.queue, stores.alerts, stores.changes),
            StatusReport(
                settings,
                database,
                catalog,
                timetable,
                self.queue,
                stores.inbox,
                stores.actions,
                stores.proposals,
                self.sandbox,
            ),
        ]
        return Service({**{type(part): part for part in parts}, **(of_the_daemon or {})})

    def _kinds_of_run(self, resources: Resources) -> Kinds:
        stores = self.stores
        settings, catalog, ledger = stores.settings, stores.catalog, stores.ledger
        delivery = Delivery(stores.inbox, stores.incidents, stores.alerts, stores.chains, stores.timetable)
        preflight = Preflight(settings, catalog, stores.keys, self.sandbox, resources)
        scripts = Scripts(ledger, self.kit.guards)
        outfitter = Outfitter(preflight, self.kit, stores.actions)
        books = Accounting(stores.database, ledger, stores.spending, stores.budgets)
        conversations = Conversations(
            ModelChooser(settings, stores.keys, self.workers), self.workers, books, stores.keys
        )
        agents = AgentRuns(
            catalog,
            delivery,
            AgentPlanner(preflight, conversations, outfitter, scripts, stores.events),
            Gate(scripts, stores.monitors),
            TaskWriter(ledger, stores.notepads),
            conversations,
            stores.timetable,
            ActionReports(stores.actions, stores.inbox),
        )
        return Kinds(
            {
                Kind.REMINDER: ReminderRuns(catalog, delivery, stores.events, stores.inbox),
                Kind.SCRIPT: ScriptRuns(catalog, delivery, preflight, scripts),
                Kind.AGENT: agents,
            },
            chat=ChatRuns(
                stores.database,
                stores.changes,
                stores.chats,
                ledger,
                preflight,
                outfitter,
                conversations,
                self._chat_jobs,
            ),
            dream=DreamRuns(catalog, delivery, conversations, stores.dreams, stores.chats, stores.proposals),
        )
