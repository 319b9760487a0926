"""What all tools that name a file or folder share: finding it, and asking for what lies outside the job's grants."""

import os
from pathlib import Path
from typing import TypeVar

from nightdesk.profiles.policy import WRITE, Verdict
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox import places
from nightdesk.sandbox.grants import Grant, check_grant
from nightdesk.sandbox.places import inside, real
from nightdesk.sandbox.reach import SCRATCH, Level, Reach
from nightdesk.tools.actions import Offer
from nightdesk.tools.tool import Arguments, NotAllowed, Tool, ToolCall, ToolRun, on_one_line
from nightdesk.workspace.file_access import FileAccess

OUT_OF_REACH = "that is outside what this job may reach"


class PathArguments(Arguments, frozen=True):
    path: str


WithPath = TypeVar("WithPath", bound=PathArguments)


class PathTool(Tool[WithPath]):
    """`call.path` is the real path, or None for one of the run's temporary files."""

    def is_offered(self, run: ToolRun) -> bool:
        return run.confinement is not None

    def examine(self, call: ToolCall[WithPath], run: ToolRun) -> None:
        named, writing = self._named(call, run), self.category == WRITE
        if inside(named, SCRATCH):
            call.verdict, call.reach = Verdict.ALLOW, run.sandboxed.reach([], scratch=run.scratch)
            return
        path = call.path = real(run.access.located(named))
        call.lasting_path = run.access.lasting_name(path)
        call.words, call.detail = f"{self._verb.capitalize()} {path}", ""
        if writing and places.is_obeyed(path):
            raise NotAllowed("tools and later runs obey that file, so only the user changes it")
        grants = [Grant(grant.path, grant.writable and writing, grant.field) for grant in run.access.grants]
        call.reach = run.sandboxed.reach(grants, scratch=run.scratch)
        level = call.reach.level_at(path)
        may_read = level is Level.READ or places.is_program(path)
        if level is not Level.WRITE and (writing or not may_read):
            self._ask_for_more(call, run, path, grants)

    def standing_approval(self, call: ToolCall[WithPath]) -> Offer:
        approved = f"{self.category} {on_one_line(str(call.lasting_path))}"
        return Offer({"approved": approved}, f"{self._verb} {call.lasting_path} without asking")

    def files(self, call: ToolCall[WithPath], run: ToolRun) -> tuple[FileAccess, str]:
        """The way to the call's file, and its path there."""
        assert call.reach
        return FileAccess(run.sandboxed, call.reach, run.files_seen), str(call.path or self._named(call, run))

    @property
    def _verb(self) -> str:
        return "change" if self.category == WRITE else "read"

    def _named(self, call: ToolCall[WithPath], run: ToolRun) -> Path:
        return Path(os.path.normpath(run.access.workdir / os.path.expanduser(call.arguments.path)))

    def _ask_for_more(self, call: ToolCall[WithPath], run: ToolRun, path: Path, grants: list[Grant]) -> None:
        """It asks whatever the policy allows: `allow` never adds a path."""
        existing = next(place for place in (path, *path.parents) if os.path.exists(place))
        grant = Grant(existing, True, "write") if self.category == WRITE else Grant(path, False, "read")
        call.reach = _widened(run, path, grant, grants)
        also = self.standing_approval(call).additions if call.verdict is Verdict.ASK else {}
        call.offer = Offer({grant.field: str(existing), **also}, f"{self._verb} {existing}")
        if call.verdict is not Verdict.DENY:
            call.verdict = Verdict.ASK


def _widened(run: ToolRun, path: Path, grant: Grant, grants: list[Grant]) -> Reach:
    """Refuses what can't even be asked for."""
    try:
        check_grant(grant, run.kit.settings.home, run.subject.profile.folder)
        reach = run.sandboxed.reach([*grants, grant], scratch=run.scratch)
    except Problem:
        raise NotAllowed(OUT_OF_REACH) from None
    is_private = any(inside(path, place) for place in (*places.credential_stores(), *run.sandboxed.foreign))
    if is_private or reach.level_at(path) is not (Level.WRITE if grant.writable else Level.READ):
        raise NotAllowed(OUT_OF_REACH)
    return reach
