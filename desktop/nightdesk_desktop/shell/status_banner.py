"""The banner above every page. It says why jobs are not running, and offers what would help."""

from collections.abc import Callable

from nightdesk.protocol.client import ConnectionLost, NotRunning
from nightdesk.protocol.daemon import DEFAULT_PROFILE, ResumeAll
from nightdesk_desktop import words
from nightdesk_desktop.connection.link import Health, Link
from nightdesk_desktop.connection.mirror import Mirror
from nightdesk_desktop.widgets.notices import Banner
from nightdesk_desktop.widgets.ui_action import UiAction


class StatusBanner(Banner):
    def __init__(self, link: Link, mirror: Mirror, choose_profile: Callable[[str], object]) -> None:
        super().__init__()
        self._link, self._mirror, self._choose_profile = link, mirror, choose_profile

    def refresh(self) -> None:
        link, mirror, status = self._link, self._mirror, self._mirror.status
        match link.health:
            case Health.DOWN:
                why = "" if isinstance(link.trouble, NotRunning | ConnectionLost) else f" {link.trouble}"
                self.say(
                    f"The background service has stopped, so no job will run.{why}",
                    UiAction("Start it", "", link.start),
                    tone="bad",
                )
            case Health.OTHER_VERSION:
                self.say(
                    "The background service is from another version of Nightdesk.",
                    UiAction("Restart it", "", link.restart),
                )
            case Health.NOT_ANSWERING:
                self.say("The background service is not answering. Still trying…")
            case Health.CONNECTING if status:
                self.say("Starting the background service…", tone="info", icon="clock")
            case Health.UP if status and status.stopping:
                self.say("The background service is finishing its running jobs, and will then stop.")
            case Health.UP if mirror.profiles and mirror.profile is None:
                other = UiAction("Go to the default profile", "", lambda: self._choose_profile(DEFAULT_PROFILE))
                self.say(f"The profile “{link.profile}” has been renamed or removed.", other)
            case Health.UP if status and status.paused:
                until = f" until {words.mid_sentence(status.paused_until)}" if status.paused_until else ""
                resume = UiAction("Resume all", "", lambda: link.ask(ResumeAll()))
                self.say(f"All jobs are paused{until}.", resume, tone="info", icon="pause")
            case _:
                self.say(None)
