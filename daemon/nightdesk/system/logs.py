"""The daemon's rotating log."""

import logging
import sys
import threading
from logging.handlers import RotatingFileHandler

from nightdesk.system.paths import Home

LOG_BYTES = 1_000_000
OLD_LOGS = 3


def start_logging(home: Home) -> None:
    handlers: list[logging.Handler] = [
        RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8")
    ]
    if sys.stderr and sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.raiseExceptions = False  # a log on a full or absent disk loses lines, and goes on afterwards
    logging.getLogger("nightdesk").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a burst of posts is no fault
    threading.excepthook = lambda crash: logging.error("A thread failed", exc_info=crash.exc_value)
