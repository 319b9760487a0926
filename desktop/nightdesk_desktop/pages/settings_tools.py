"""The part of Settings about MCP servers and skills."""

import shlex
from functools import partial

from PySide6.QtWidgets import QFrame

from nightdesk.protocol.profiles import ListTools, SetMcpServer, Tools
from nightdesk_desktop.connection.link import Link
from nightdesk_desktop.dialogs.mcp_server import ServerDialog
from nightdesk_desktop.dialogs.question import ask
from nightdesk_desktop.theme import WIDE_GAP
from nightdesk_desktop.widgets.basics import STRETCH, Button, Elided, Label, clear, column, row
from nightdesk_desktop.widgets.files import open_locally


class ToolsCard(QFrame):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._link, self._rows = link, column(gap=10)
        self._tools: Tools | None = None
        folder = Button("Open skills folder", self._open_skills_folder, role="flat")
        add = Button("Add an MCP server…", lambda: ServerDialog(self, link).open(), "plus")
        about = Label("An AI job gets the ones that you name in its editor, under More options.", "muted", wrap=True)
        self.setLayout(
            column(
                row(Label("Tools and skills", "heading"), STRETCH, folder, add),
                about,
                self._rows,
                gap=10,
                margin=WIDE_GAP,
            )
        )

    def refresh(self) -> None:
        self._link.load(ListTools(self._link.profile), self._show, self)

    def _show(self, tools: Tools) -> None:
        if tools == self._tools:
            return
        self._tools = tools
        clear(self._rows)
        for name, server in tools.servers.items():
            text = column(
                Elided(name, "strong"),
                Elided(f"MCP server  ·  {server.url or shlex.join(server.command)}", "hint"),
                gap=2,
            )
            self._rows.addLayout(
                row(text, Button(f"Remove {name}", partial(self._remove, name), "trash", bare=True), grow=text)
            )
        for skill in tools.skills[:30]:
            self._rows.addLayout(
                column(Elided(skill.name, "strong"), Elided(f"Skill  ·  {skill.description}", "hint"), gap=2)
            )

    def _open_skills_folder(self) -> None:
        if self._tools:
            open_locally(self._tools.skills_folder)

    def _remove(self, name: str) -> None:
        remove = partial(self._link.ask, SetMcpServer(name, None, self._link.profile))
        ask(self, f"Remove {name}?", "Jobs that need it won't run until you add it again.", {"Remove": remove})
