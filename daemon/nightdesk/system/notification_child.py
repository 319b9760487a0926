"""Shows the notice on stdin, prints what the user chose, and ends with its parent."""

import asyncio
import html
import os
import sys

import msgspec
from desktop_notifier import Button, DesktopNotifier, Icon

from nightdesk.system.notifications import SHOWN, Choice, Notice
from nightdesk_assets import icon_path


async def show(notice: Notice) -> None:
    buttons = {Choice.SNOOZE: "Snooze 10 min", Choice.DONE: "Done"} if notice.reminder else {}
    notifier = DesktopNotifier("Nightdesk", Icon(path=icon_path("app")))
    notifier.on_clicked = lambda _: _leave(Choice.OPEN)
    notifier.on_button_pressed = lambda _, choice: _leave(choice)
    notifier.on_dismissed = lambda _: _leave("")
    await notifier.send(
        notice.title,
        # Linux's notification servers read the body as markup.
        html.escape(notice.body, quote=False) if sys.platform == "linux" else notice.body,
        buttons=[Button(title, identifier=choice.value) for choice, title in buttons.items()],
    )
    # The library only logs a failure.
    if not await notifier.get_current_notifications():
        _leave("")
    os.write(1, SHOWN)
    await asyncio.to_thread(sys.stdin.buffer.read)


def _leave(choice: str) -> None:
    os.write(1, f"{choice}\n".encode())
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(show(msgspec.json.decode(sys.stdin.buffer.readline(), type=Notice)))
