"""One call to a model outside any run: to test a provider, list its models, or reword a schedule."""

import threading
from typing import NamedTuple

from nightdesk.agent.protocol import Access, ModelChoice, Order, Progress, Reserve, Spent
from nightdesk.agent.workers import Worker
from nightdesk.api.service.state import Service
from nightdesk.errors import UserError
from nightdesk.runs.model_access import read_key
from nightdesk.runs.spending import NOTHING, Account, today

_TRIAL_SECONDS = 90


class Reply(NamedTuple):
    text: str
    spent: Spent


def ask_model(service: Service, profile: str, choice: ModelChoice, order: Order) -> Reply:
    """What it costs is charged to `profile`."""
    worker = Worker(Access(choice, read_key(service.desk.home, choice.provider)))
    spent, account, gave_up = NOTHING, Account(profile, today()), threading.Event()

    def give_up() -> None:
        gave_up.set()
        worker.kill()

    def hear(news: Progress) -> None:
        nonlocal spent
        total = news.once_sent if isinstance(news, Reserve) else news
        if isinstance(total, Spent):
            service.desk.spending.add(account, spent, total)
            spent = total

    timer = threading.Timer(_TRIAL_SECONDS, give_up)
    timer.daemon = True
    timer.start()
    try:
        finished = worker.carry_out(order, hear)
    finally:
        timer.cancel()
    if gave_up.is_set():
        raise UserError(f'"{choice.provider.name}" gave no answer in {_TRIAL_SECONDS} seconds.', "Check its URL.")
    if finished.error:
        raise UserError(finished.error)
    return Reply(finished.text, spent)
