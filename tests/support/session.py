"""A private desktop session: a session bus, and on it a real keyring or a real X server with a tray."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing

from jeepney import DBusAddress, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection

from tests.support.lab import eventually

# No service folders, so the bus starts nothing by itself.
_BUS = """<busconfig><type>session</type><listen>unix:path={path}</listen>
<policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>
</policy></busconfig>"""


class DesktopSession(ExitStack):
    def __init__(self, env):
        """Adds the session's variables to `env`."""
        super().__init__()
        self.env = env
        runtime = tempfile.mkdtemp(prefix="session-")
        self.callback(shutil.rmtree, runtime, ignore_errors=True)
        with open(f"{runtime}/bus.conf", "w") as config:
            config.write(_BUS.format(path=f"{runtime}/bus"))
        env["XDG_RUNTIME_DIR"] = runtime
        bus = self.start("dbus-daemon", f"--config-file={runtime}/bus.conf", "--print-address", stdout=subprocess.PIPE)
        env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().decode().strip()

    def start(self, *command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options):
        process = self.enter_context(subprocess.Popen(command, env=self.env, stdout=stdout, stderr=stderr, **options))
        self.callback(process.terminate)
        return process

    def run(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=20).stdout

    def send(self, message):
        with closing(open_dbus_connection(self.env["DBUS_SESSION_BUS_ADDRESS"])) as bus:
            return bus.send_and_get_reply(message).body

    def wait_for(self, name):
        eventually(lambda: self.send(message_bus.NameHasOwner(name))[0])

    def start_keyring(self):
        command = ("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
        self.keyring = self.start(*command, stdin=subprocess.PIPE)
        self.keyring.stdin.write(b"password")
        self.keyring.stdin.close()
        self.wait_for("org.freedesktop.secrets")

    def lock_keyring(self):
        service = DBusAddress("/org/freedesktop/secrets", "org.freedesktop.secrets", "org.freedesktop.Secret.Service")
        self.send(new_method_call(service, "Lock", "ao", (["/org/freedesktop/secrets/collection/login"],)))

    def unlock_keyring(self):
        self.keyring.terminate()
        self.keyring.wait()
        eventually(lambda: not self.send(message_bus.NameHasOwner("org.freedesktop.secrets"))[0])
        self.start_keyring()

    def start_display(self, size="1280x800"):
        reader, writer = os.pipe()
        self.start("Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-noreset", pass_fds=[writer])
        os.close(writer)
        with open(reader) as number:
            self.env["DISPLAY"] = f":{number.readline().strip()}"
        self.start("openbox")
        eventually(lambda: self.run("xdotool", "get_num_desktops"))

    def start_tray(self):
        """A panel that holds only the tray, so its one icon is in the screen's top left corner."""
        path = f"{self.env['XDG_RUNTIME_DIR']}/tint2rc"
        with open(path, "w") as config:
            config.write(
                "panel_items = S\npanel_size = 100% 32\npanel_position = top left horizontal\n"
                "panel_padding = 0 0 0\nsystray_padding = 4 4 0\nsystray_icon_size = 24\n"
            )
        self.start("tint2", "-c", path)
        eventually(lambda: self.run("xdotool", "search", "--onlyvisible", "--class", "tint2"))

    def start_notifications(self):
        """Returns a function that gives all that the notification server has shown."""
        path = f"{self.env['XDG_RUNTIME_DIR']}/notifications"
        with open(path, "w") as log:
            self.notification_server = self.start("stdbuf", "-oL", "dunst", "-print", stdout=log)
        self.wait_for("org.freedesktop.Notifications")

        def shown():
            with open(path) as log:
                return log.read()

        return shown
