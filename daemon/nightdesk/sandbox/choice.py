"""Picks this operating system's sandbox."""

import sys

from nightdesk.sandbox.reach import Sandbox


def system_sandbox() -> Sandbox:
    if sys.platform == "win32":
        from nightdesk.sandbox.app_container import AppContainer as BackEnd
    elif sys.platform == "darwin":
        from nightdesk.sandbox.seatbelt import Seatbelt as BackEnd
    else:
        from nightdesk.sandbox.bubblewrap import Bubblewrap as BackEnd
    return BackEnd()
