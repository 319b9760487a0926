"""What a client does about the daemon on its own computer, where no request can do it."""

from pathlib import Path
from typing import NoReturn

from nightdesk.protocol.client import Client, NotRunning
from nightdesk.protocol.daemon import Owner
from nightdesk.protocol.launch import start_daemon
from nightdesk.system.installation import was_replaced
from nightdesk.system.paths import Home
from nightdesk.system.processes import app_command, become


class LocalDaemon:
    """The daemon of one data folder, whether it runs or not."""

    def __init__(self, folder: Path | None = None) -> None:
        self._home = Home(folder.resolve()) if folder else Home.locate()
        self.folder = self._home.root
        """A daemon that starts or stops changes what is in it."""

    def create_folder(self) -> None:
        """Raises Problem."""
        self._home.create()

    def connect(self, *, or_start_for: Owner | None = None) -> Client:
        try:
            return Client(self._home)
        except NotRunning:
            if or_start_for is None:
                raise
        start_daemon(self._home, or_start_for)
        return Client(self._home)

    def stop(self) -> None:
        """Of whatever version it is, once its running jobs have finished."""
        with Client(self._home, any_version=True) as client:
            client.stop_daemon(wait_for_runs=True)

    def has_crashed(self) -> bool:
        """To be asked when the connection has ended: a daemon that stops in good order removes its endpoint."""
        return self._home.endpoint.exists()

    def was_upgraded(self) -> bool:
        """Another Nightdesk has been installed since this process started."""
        return was_replaced()

    def become_its_app(self, *, in_tray: bool) -> NoReturn:
        """Replaces this process with the app that is installed now."""
        arguments = ["--home", str(self.folder)]
        if in_tray:
            arguments.append("--tray")
        become(app_command(*arguments))
