"""The tools of an MCP server, reached over HTTP or run in the sandbox."""

import json
import os
import re
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from pydantic_ai import Tool
from pydantic_ai.exceptions import ToolFailed

from nightdesk.agent.messages import ServerCall, ToolServer, decode
from nightdesk.agent.prompt import bounded
from nightdesk.profiles.policy import tool_names
from nightdesk.protocol.problems import Problem
from nightdesk.sandbox.choice import system_sandbox
from nightdesk.system import network
from nightdesk.system.capture import Capture, Redactor

_ANSWER_SECONDS = 60
_MAX_MESSAGE_BYTES = 16_000_000
_MAX_TOOLS = 100


async def tools_of(server: ToolServer, stack: AsyncExitStack, redactor: Redactor, notes: set[str]) -> list[Tool[Any]]:
    """The connection lasts as long as `stack`."""
    stderr = Capture(0, 600, redactor)
    try:
        async with AsyncExitStack() as connection:
            transport = await _http(server, connection) if server.url else _sandboxed(server, stderr)
            client = await connection.enter_async_context(Client(transport, read_timeout_seconds=_ANSWER_SECONDS))
            page = await client.list_tools()
            offered = list(page.tools)
            while page.next_cursor and len(offered) < _MAX_TOOLS:
                offered += (page := await client.list_tools(cursor=page.next_cursor)).tools
            stack.push_async_callback(_close, connection.pop_all())
    except Exception as error:  # noqa: BLE001 - the SDK's failures come in nested groups of any type
        said = stderr.text().strip().rpartition("\n")[2] or _innermost(error)
        raise Problem(f'The MCP server "{server.name}" did not start: {said}', "Check its settings.") from None
    if not offered:
        raise Problem(f'The MCP server "{server.name}" has no tools.', "Check its settings, or take it off the job.")
    if len(offered) > _MAX_TOOLS or page.next_cursor:
        notes.add(f'The model got only the first {_MAX_TOOLS} tools of "{server.name}".')
    return [_tool(server, client, tool, redactor) for tool in offered[:_MAX_TOOLS]]


def _tool(server: ToolServer, client: Client, tool: types.Tool, redactor: Redactor) -> Tool[Any]:
    async def call(**arguments: Any) -> str:
        try:
            result = await client.call_tool(tool.name, arguments, read_timeout_seconds=24 * 3600)
        except (MCPError, RuntimeError) as error:
            raise ToolFailed(bounded(str(error), redactor)) from None
        parts = [
            getattr(part, "text", None) or getattr(getattr(part, "resource", None), "text", f"[{part.type}]")
            for part in result.content
        ]
        text = bounded("\n".join(parts) or json.dumps(result.structured_content), redactor)
        if result.is_error:
            raise ToolFailed(text)
        return text

    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server.name}_{tool.name}")[:64]
    if name in tool_names():
        raise Problem(f'The MCP tool "{name}" has the name of a basic tool.', "Give the server another name.")
    marks = {"read_only": bool(tool.annotations and tool.annotations.read_only_hint)}
    return Tool.from_schema(
        call, name, tool.description, tool.input_schema, sequential=True, strict=False, metadata=marks
    )


async def _http(server: ToolServer, stack: AsyncExitStack) -> Any:
    if network.is_nearby(server.url):
        network.bypass_proxy(server.url)
    headers = {"Authorization": f"Bearer {server.token}"} if server.token else {}
    client = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None)))
    return streamable_http_client(server.url, http_client=client)


@asynccontextmanager
async def _sandboxed(server: ToolServer, stderr: Capture) -> AsyncIterator[Any]:
    """The SDK's own stdio transport starts the server itself, unconfined and able to outlive us."""
    assert server.reach
    sandbox, (its_end, our_end) = system_sandbox(), os.pipe()
    process = sandbox.start(server.command, server.reach, server.env, its_end)
    os.close(its_end)
    complaints = threading.Thread(target=stderr.drain, args=(process.stderr,), daemon=True)
    complaints.start()
    received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        assert process.stdout
        with suppress(anyio.BrokenResourceError), received:
            while line := await anyio.to_thread.run_sync(process.stdout.readline, _MAX_MESSAGE_BYTES):
                with suppress(ValueError):  # servers also print banners there
                    await received.send(SessionMessage(types.jsonrpc_message_adapter.validate_json(line)))

    async def write() -> None:
        with suppress(OSError), open(our_end, "wb") as pipe:
            async for item in to_send:
                line = item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
                await anyio.to_thread.run_sync(pipe.write, line)
                await anyio.to_thread.run_sync(pipe.flush)

    async with anyio.create_task_group() as pumps:
        pumps.start_soon(read)
        pumps.start_soon(write)
        try:
            yield incoming, outgoing
        finally:
            sandbox.kill(process)
            complaints.join()
            pumps.cancel_scope.cancel()


async def _close(connection: AsyncExitStack) -> None:
    """A server that fails to say goodbye must not cost the run its result."""
    with suppress(Exception):
        await connection.aclose()


def _innermost(error: BaseException) -> str:
    return (
        _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or type(error).__name__
    )


async def _call_once(order: ServerCall) -> None:
    async with AsyncExitStack() as stack:
        tools = {
            tool.name: tool
            for server in order.servers
            for tool in await tools_of(server, stack, Redactor(order.secrets), set())
        }
        if order.tool not in tools:
            raise Problem("No server of the profile has this tool any more.")
        call: Any = tools[order.tool].function
        await call(**order.arguments)


if __name__ == "__main__":
    try:
        anyio.run(_call_once, decode(sys.stdin.buffer.read(), ServerCall))
    except (Problem, ToolFailed) as failure:
        print(failure)
        sys.exit(1)
