"""Runs a command in the sandbox."""

import re
from dataclasses import replace

from nightdesk.agent.prompt import RESULT_HEAD_BYTES, RESULT_TAIL_BYTES
from nightdesk.profiles.policy import NET, READ, SHELL, WRITE, Verdict
from nightdesk.protocol.problems import Problem
from nightdesk.system.capture import Capture
from nightdesk.system.processes import shell_command
from nightdesk.system.text import decode
from nightdesk.tools.actions import Offer
from nightdesk.tools.tool import Arguments, Tool, ToolCall, ToolRun, on_one_line

_ENDS_IN_A_SEARCH = re.compile(r"""(^|[|;&\n])\s*(git\s+)?([ef]?grep|rg|pgrep)\s([^|;&\n'"]|'[^']*'|"[^"]*")*$""")


class ShellArguments(Arguments, frozen=True):
    command: str


class ShellTool(Tool[ShellArguments]):
    """Run a shell command in the folder. Temporary files last between calls only in $TMPDIR."""

    name, arguments = "shell", ShellArguments
    category = SHELL

    def is_offered(self, run: ToolRun) -> bool:
        return run.confinement is not None

    def examine(self, call: ToolCall[ShellArguments], run: ToolRun) -> None:
        call.words, call.detail = "Run a command", call.arguments.command
        # What the shell changes or sends can't be told apart, so the whole command is reported.
        touches = [WRITE, READ, NET] if run.access.network else [WRITE, READ]
        if call.verdict is Verdict.ALLOW and Verdict.NOTIFY in map(run.access.policy.verdict, touches):
            call.verdict = Verdict.NOTIFY

    def standing_approval(self, call: ToolCall[ShellArguments]) -> Offer:
        return Offer({"approved": f"shell {on_one_line(call.arguments.command)}"}, "run exactly this command")

    def act(self, call: ToolCall[ShellArguments], run: ToolRun) -> str:
        command, stdout = call.arguments.command, Capture(RESULT_HEAD_BYTES, RESULT_TAIL_BYTES, run.redactor)
        reach = run.sandboxed.reach(run.access.shell_grants(), network=run.access.network, scratch=run.scratch)
        run.writes.may_be_any = True
        with run.kit.guards.during_call(run.id, run.subject.name, reach.write, run.notes):
            ended = run.sandboxed.run(shell_command(command), replace(reach, tells_of_leftovers=True), stdout)
        complaint = ended.overrun or ended.stderr
        text = "\n".join(filter(None, (decode(stdout.data()), complaint and f"stderr: {complaint}")))
        if ended.code == 1 and not text and _ENDS_IN_A_SEARCH.search(command.strip()):
            return "(no match)"
        if ended.code:
            raise Problem(f"Exit code {ended.code}\n{text}")
        return text or "(no output)"


TOOL = ShellTool()
