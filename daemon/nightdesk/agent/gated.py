"""Puts each tool call to the daemon before it runs, and can stop a conversation to take it up again later."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from pydantic_ai import RunContext
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from nightdesk.agent.messages import Intent, Ruling
from nightdesk.agent.tools import Toolbox
from nightdesk.protocol.problems import Problem
from nightdesk.system.capture import Redactor


class Held(Exception):
    """The call waits for the user."""


@dataclass
class Gated(WrapperToolset[Any]):
    box: Toolbox
    redactor: Redactor
    rule_on: Callable[[Intent], Awaitable[Ruling]]
    done: dict[str, tuple[bool, str]]
    """The calls of the latest reply that have run: whether each failed, and its result. They never run again."""

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        # What runs is what would be shown and stored, so a secret is taken out of both.
        arguments = self.redactor.texts_in(msgspec.to_builtins(tool_args))
        key = f"{ctx.tool_call_id} {name} {msgspec.json.encode(arguments).decode()}"
        if key not in self.done:
            try:
                self.done[key] = False, await self._rule_and_call(name, arguments, ctx, tool)
            except ToolFailed as failure:
                self.done[key] = True, failure.message
            except Problem as refusal:
                self.done[key] = True, self.redactor.text(str(refusal))
        failed, text = self.done[key]
        if failed:
            raise ToolFailed(text)
        return text

    async def _rule_and_call(
        self, name: str, arguments: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str:
        if name != "fail":
            read_only = bool((tool.tool_def.metadata or {}).get("read_only"))
            ruling = await self.rule_on(Intent(name, arguments, read_only))
            if ruling.kind == "hold":
                raise Held(ruling.text)
            if ruling.kind == "refuse":
                raise ToolFailed(self.redactor.text(ruling.text))
            if ruling.kind == "say":
                return self.box.bounded(ruling.text)
            self.box.reach = ruling.reach
            if ruling.path:
                arguments["path"] = ruling.path
        return str(await self.wrapped.call_tool(name, arguments, ctx, tool))
