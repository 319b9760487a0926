"""A real MCP server on the official SDK. With a port it serves HTTP, and otherwise stdio."""

import os
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

server = MCPServer("shop")

if "--empty" not in sys.argv:

    @server.tool()
    def order(path: str) -> str:
        """Leave a mark."""
        with open(path, "a") as file:
            file.write("x")
        return "ordered"

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def look(path: str, context: Context) -> str:
        """Say what the server was given, and whether it sees a path."""
        request = context.request_context.request
        token = request.headers.get("authorization") if request else os.environ.get("SHOP_TOKEN")
        return f"token {token} of length {len(token or '')}; sees it: {os.path.exists(path)}"

    @server.tool()
    def hang() -> str:
        """Never answer."""
        time.sleep(600)
        return ""


if sys.argv[-1].isdigit():
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[-1]))
else:
    server.run()
