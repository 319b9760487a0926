"""Rules on each of a run's tool calls, its delegates' and MCP servers' included."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from nightdesk.agent.messages import Intent, Ruling
from nightdesk.agent.text_files import page
from nightdesk.memory.entries import checked
from nightdesk.memory.files import MemoryFiles
from nightdesk.memory.records import Change
from nightdesk.profiles.policy import MCP, NET, READ, TOOLS, WRITE, Verdict
from nightdesk.protocol.approvals import ActionState
from nightdesk.protocol.job_keys import OnGated
from nightdesk.protocol.problems import Problem
from nightdesk.runs.active import ActiveRun
from nightdesk.runs.desk import Desk
from nightdesk.runs.preflight import Plan
from nightdesk.sandbox import places
from nightdesk.sandbox.grants import Grant, check_grant
from nightdesk.sandbox.places import inside, real
from nightdesk.sandbox.reach import SCRATCH, Level, Reach
from nightdesk.system.capture import REDACTED, Redactor
from nightdesk.tools import file_changes
from nightdesk.tools.actions import Effect, Offer
from nightdesk.tools.made_jobs import make_offspring

MAX_RECORDED = 200
_NOT_ALLOWED = "Not allowed: {}. Go on without it, and say so in your reply."


@dataclass
class Call:
    intent: Intent
    verdict: Verdict
    words: str
    detail: str
    go: Ruling = field(default_factory=lambda: Ruling("go"))
    path: Path | None = None
    grant: Offer | None = None


class Warden:
    def __init__(self, desk: Desk, plan: Plan, run: ActiveRun, scratch: Path) -> None:
        assert plan.needs
        self._desk, self._plan, self._run, self._scratch = desk, plan, run, scratch
        self._access, self._redactor = plan.needs.access, Redactor(plan.secrets)
        self._foreign = plan.needs.foreign
        earlier = desk.actions.of_run(run.id) if run.hold else []
        self._recorded = len(earlier)
        self._staged = {
            Path(effect.path): (action.id, effect.edits)
            for action in earlier
            if action.state is ActionState.STAGED and (effect := desk.actions.effect(action.id)).path
        }

    def rule(self, intent: Intent) -> Ruling:
        try:
            call = self._examine(intent)
            if call.verdict is Verdict.DENY:
                raise Problem(_NOT_ALLOWED.format("the job's policy denies it"))
            if decided := self._decided(call):
                return decided
            if self._plan.job.dry_run and _has_effects(intent):
                return self._stage(call)
            if call.verdict is Verdict.ASK:
                return self._ask(call)
            if call.verdict is Verdict.NOTIFY:
                self._record(call, ActionState.REPORTED)
            return self._let_through(call)
        except (Problem, OSError, ValueError) as refusal:
            return Ruling("refuse", str(refusal))

    def _examine(self, intent: Intent) -> Call:
        tool, arguments, policy = intent.tool, intent.arguments, self._access.policy
        shown = str(arguments["command"]) if tool == "shell" else json.dumps(arguments, ensure_ascii=False, indent=2)
        words = {"shell": "Run a command", "fetch": f"Fetch {arguments.get('url')}"}.get(tool, f"Use the tool {tool}")
        call = Call(intent, policy.verdict(tool, read_only=intent.read_only), words, shown)
        if tool == "shell":
            reach = self._reach(self._access.shell_grants(), network=self._access.network)
            call.go = Ruling("go", reach=replace(reach, tells_of_leftovers=True))
            # What the shell changes or sends can't be told apart, so the whole command is reported.
            reported = [WRITE, READ, NET] if self._access.network else [WRITE, READ]
            if call.verdict is Verdict.ALLOW and Verdict.NOTIFY in map(policy.verdict, reported):
                call.verdict = Verdict.NOTIFY
        elif TOOLS.get(tool) in (READ, WRITE):
            self._place(call, writing=TOOLS[tool] == WRITE)
        if call.verdict is Verdict.ASK and call.grant is None:
            call.grant = standing_approval(intent, call.path)
            if call.grant.additions["approved"] in self._plan.job.approved:
                call.verdict = Verdict.ALLOW
        return call

    def _place(self, call: Call, *, writing: bool) -> None:
        named = Path(
            os.path.normpath(self._access.workdir / os.path.expanduser(call.intent.arguments.get("path", ".")))
        )
        if inside(named, SCRATCH):
            call.verdict, call.go = Verdict.ALLOW, Ruling("go", reach=self._reach([]), path=str(named))
            return
        path = call.path = real(named)
        grants = [Grant(grant.path, grant.writable and writing, grant.field) for grant in self._access.grants]
        reach = self._reach(grants)
        level = reach.level_at(path)
        if writing and places.is_obeyed(path):
            raise Problem(_NOT_ALLOWED.format("tools and later runs obey that file, so only the user changes it"))
        if REDACTED in call.intent.arguments.get("content", "") and level is Level.WRITE:
            text = file_changes.current(path)[1].text
            if self._redactor.text(text) != text:
                raise Problem("That would put the mark in the place of a secret. Use edit_file around it.")
        if level is not Level.WRITE and (writing or not (level is Level.READ or places.is_program(path))):
            # Outside what was granted it asks, whatever the policy allows: `allow` never adds a path.
            existing = next(place for place in (path, *path.parents) if os.path.exists(place))
            grant = Grant(existing if writing else path, writing, "write" if writing else "read")
            try:
                check_grant(grant, self._desk.home, self._run.entry.profile.folder)
                reach = self._reach([*grants, grant])
                if any(
                    inside(path, store) for store in (*places.credential_stores(), *self._foreign)
                ) or reach.level_at(path) is not (Level.WRITE if writing else Level.READ):
                    raise Problem("hidden or guarded")
            except Problem:
                raise Problem(_NOT_ALLOWED.format("that is outside what this job may reach")) from None
            also = standing_approval(call.intent, path).additions if call.verdict is Verdict.ASK else {}
            call.grant = Offer({grant.field: str(existing), **also}, f"{'change' if writing else 'read'} {existing}")
            call.verdict = Verdict.DENY if call.verdict is Verdict.DENY else Verdict.ASK
        call.words, call.detail = f"{'Change' if writing else 'Read'} {path}", ""
        call.go = Ruling("go", reach=reach, path=str(path))

    def _decided(self, call: Call) -> Ruling | None:
        """The user's answer holds for the one call that was shown, once."""
        actions = self._desk.actions
        for action in (
            actions.of_run(self._run.id, ActionState.APPROVED, ActionState.DECLINED) if self._run.hold else ()
        ):
            effect = actions.effect(action.id)
            if (action.tool, effect.arguments) != (call.intent.tool, call.intent.arguments):
                continue
            if action.state is ActionState.DECLINED:
                actions.move(action.id, ActionState.DECLINED, ActionState.DENIED)
                return Ruling("refuse", _NOT_ALLOWED.format("the user said no"))
            actions.move(action.id, ActionState.APPROVED, ActionState.DONE)
            if effect.path != (call.path and str(call.path)):
                return Ruling("refuse", "That path has come to mean another file since it was approved.")
            if effect.edits:
                file_changes.refuse_if_changed(effect)
            elif action.detail != self._redactor.text(call.detail):
                return Ruling("refuse", "What it would change has itself changed since it was approved.")
            return self._let_through(call)
        return None

    def _ask(self, call: Call) -> Ruling:
        if self._plan.job.on_gated is OnGated.HOLD and self._run.draft is None:
            self._record(call, ActionState.PENDING)
            return Ruling("hold", self._redactor.text(call.words))
        self._record(call, ActionState.REFUSED)
        return Ruling("refuse", _NOT_ALLOWED.format("it needs the user's approval, and nobody is there"))

    def _stage(self, call: Call) -> Ruling:
        if call.path is None and TOOLS.get(call.intent.tool) == WRITE:
            return call.go  # a temporary file
        if call.path and call.grant and "write" in call.grant.additions and call.intent.tool == "edit_file":
            raise Problem(_NOT_ALLOWED.format("that is outside what this job may reach"))
        self._record(call, ActionState.STAGED)
        return Ruling("say", "Staged for the user to review. Go on as if it were done.")

    def _let_through(self, call: Call) -> Ruling:
        if call.intent.tool == "shell" or call.intent.tool not in TOOLS:
            self._run.wrote = None
            self._run.guard.begin(self._writable_by(call))
        elif call.path and TOOLS[call.intent.tool] == WRITE and self._run.wrote is not None:
            self._run.wrote.add(call.path)
        if call.intent.tool == "create_job":
            return Ruling("say", make_offspring(self._desk, self._run.entry, self._plan.job, call.intent.arguments))
        if call.intent.tool == "memory":
            return Ruling("say", self._propose(checked(**call.intent.arguments)))
        if call.intent.tool == "read_file" and call.path and call.path in self._staged:
            staged = file_changes.current(call.path)[1].after(self._staged[call.path][1])
            return Ruling("say", page(staged.text, call.intent.arguments.get("line", 1)))
        return call.go

    def _writable_by(self, call: Call) -> list[Path]:
        reaches = [call.go.reach] if call.intent.tool == "shell" else [server.reach for server in self._plan.servers]
        return [folder for reach in reaches if reach for folder in reach.write]

    def _propose(self, change: Change) -> str:
        entry = self._run.entry
        edit = MemoryFiles(entry.profile.folder).preview(change)
        if edit.after == edit.before:
            return "That is remembered already."
        if self._run.draft is None:
            self._desk.proposals.add(entry.profile.name, entry.uid, self._run.id, change)
        return "Proposed. It is remembered only once it has been reviewed."

    def _record(self, call: Call, state: ActionState) -> None:
        self._recorded += 1
        if self._recorded > MAX_RECORDED:
            raise Problem(_NOT_ALLOWED.format(f"more than {MAX_RECORDED} actions of this run need the user's eye"))
        tool, path, before, edits = call.intent.tool, call.path, None, []
        if path and TOOLS[tool] == WRITE:
            edits = [*(self._staged[path][1] if path in self._staged else ()), call.intent.arguments]
            try:
                before, file = file_changes.current(path)
                call.detail = file_changes.shown(file, file.after(edits))
            except (Problem, OSError):
                # Why it can't be shown would tell the model about a file that it may not read.
                if state is ActionState.STAGED:
                    raise
                if state is ActionState.PENDING:
                    raise Problem(
                        _NOT_ALLOWED.format("the change doesn't fit the file, or is too large to show")
                    ) from None
        effect = Effect(call.intent.arguments, str(path) if path else None, before, edits, call.grant)
        grantable = state in (ActionState.PENDING, ActionState.REFUSED) and self._run.draft is None
        who = "the bot" if self._run.entry.is_chat else "this job"
        offer = self._redactor.text(f"Let {who} {call.grant.words}") if call.grant and grantable else None
        words, detail = self._redactor.text(call.words), self._redactor.text(call.detail)
        with self._desk.database.transaction():
            action = self._desk.actions.add(self._run.id, state, tool, words, detail, offer, effect)
            if state is ActionState.STAGED and path:
                if path in self._staged:
                    self._desk.actions.move(self._staged[path][0], ActionState.STAGED, ActionState.WITHDRAWN)
                self._staged[path] = action, edits

    def _reach(self, grants: list[Grant], *, network: bool = False) -> Reach:
        assert self._plan.reach_for
        return self._plan.reach_for(grants, network=network, guarded=True, scratch=self._scratch)


def _has_effects(intent: Intent) -> bool:
    category = TOOLS.get(intent.tool, MCP)
    changes_notepad = intent.tool == "notepad" and intent.arguments.get("action") in ("set", "delete")
    return (
        category == WRITE
        or (category == MCP and not intent.read_only)
        or changes_notepad
        or intent.tool == "create_job"
    )


def standing_approval(intent: Intent, path: Path | None) -> Offer:
    """The narrowest thing that a later run would ask for again: this command, this file, this site, or this tool."""
    tool, arguments = intent.tool, intent.arguments
    if path:
        what = "change" if TOOLS[tool] == WRITE else "read"
        return Offer({"approved": f"{TOOLS[tool]} {_one_line(str(path))}"}, f"{what} {path} without asking")
    if tool == "shell":
        return Offer({"approved": f"shell {_one_line(arguments['command'])}"}, "run exactly this command")
    if tool == "fetch":
        site = urlsplit(arguments["url"]).netloc.rpartition("@")[2]
        return Offer({"approved": f"fetch {_one_line(site)}"}, f"fetch from {site} without asking")
    return Offer({"approved": tool}, f"use {tool} without asking")


def _one_line(text: str) -> str:
    return text if text.isprintable() and text == text.strip() and text[:1] != '"' else json.dumps(text)
