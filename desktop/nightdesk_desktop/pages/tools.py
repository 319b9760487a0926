"""The part of Settings about MCP servers and skills."""

import shlex
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QWidget

from nightdesk.api import setup_requests
from nightdesk.api.shared import FIELDS, McpServer, convert, split_command
from nightdesk.api.views import Tools
from nightdesk.errors import UserError
from nightdesk_desktop.job_actions import open_locally
from nightdesk_desktop.link import Link
from nightdesk_desktop.pages.provider_dialog import WorkingDialog
from nightdesk_desktop.theme import WIDE_GAP
from nightdesk_desktop.widgets.basics import STRETCH, Button, Elided, Label, clear, column, row
from nightdesk_desktop.widgets.dialogs import ask
from nightdesk_desktop.widgets.inputs import LineInput, input_for

_LOCAL_KEYS = ("read", "write", "env", "network")


class ServerDialog(WorkingDialog):
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, "Add an MCP server", link)
        self._name = LineInput("Name", "", "notes")
        self._where = LineInput("Address or command", "A command runs in the sandbox, with just the access below.")
        self._secrets = LineInput("Secrets", "Names of stored secrets. For an address, one: its bearer token.")
        self._local = {
            key: input_for(FIELDS[key]._replace(help="", label=FIELDS[key].label.replace(" also", "")))
            for key in _LOCAL_KEYS
        }
        self._where.edited.connect(self._show_fields)
        self.go.retitle("Add")
        read, write, env, network = self._local.values()
        named = row(column(self._secrets, STRETCH), env, gap=WIDE_GAP)
        for place in range(2):
            named.setStretch(place, 1)
        self.lay_out(
            self._name, self._where, named, row(read, write, gap=WIDE_GAP), network, self.progress, buttons=[self.go]
        )
        self.setMinimumWidth(660)
        self._show_fields()

    def proceed(self) -> None:
        where = self._where.edit.text().strip()
        try:
            secrets = convert("secrets", self._secrets.value())
            local: dict[str, Any] = {key: convert(key, field.value()) for key, field in self._local.items()}
            server = (
                McpServer(url=where, token=" ".join(secrets) or None)
                if self._is_address()
                else McpServer(tuple(split_command(where)), secrets=secrets, **local)
            )
        except (UserError, ValueError) as error:
            self.progress.say(str(error), "error")
        else:
            self.work(
                "Adding it…",
                setup_requests.SetMcpServer(self._name.edit.text().strip(), server, self.link.profile),
                lambda _: self.accept(),
            )

    def _is_address(self) -> bool:
        return self._where.edit.text().strip().startswith(("http://", "https://"))

    def _show_fields(self) -> None:
        for field in self._local.values():
            field.setEnabled(not self._is_address())


class ToolsCard(QFrame):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._link, self._rows = link, column(gap=10)
        self._tools: Tools | None = None
        folder = Button(
            "Open skills folder", lambda: open_locally(self._tools.skills_folder) if self._tools else None, role="flat"
        )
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
        self._link.load(setup_requests.ListTools(self._link.profile), self._show, self)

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

    def _remove(self, name: str) -> None:
        remove = partial(self._link.ask, setup_requests.SetMcpServer(name, None, self._link.profile))
        ask(self, f"Remove {name}?", "Jobs that need it won't run until you add it again.", {"Remove": remove})
