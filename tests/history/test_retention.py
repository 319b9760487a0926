"""How long history is kept."""

from nightdesk.daemon.stores import Stores
from nightdesk.history.retention import prune_history
from nightdesk.protocol.daemon import EditPreferences
from nightdesk.protocol.inbox import MarkInbox, SnoozeItem
from nightdesk.schedules.durations import DAY
from nightdesk.system.clock import now
from tests.support.lab import eventually


def test_retention_bounds_history_but_keeps_definitions_and_unread_results(live, time_machine):
    job = live.create("Hi", kind="reminder")
    runs = [live.run(job)[0] for _ in range(6)]
    items = live.inbox()[::-1]
    live.call(MarkInbox([item.id for item in items[1:]]))
    live.call(SnoozeItem(items[1].id, "400d"))
    live.call(EditPreferences(keep_runs=2))
    eventually(lambda: live.runs(job)[::-1] == [*runs[:2], *runs[4:]])
    live.cli("daemon", "stop")

    time_machine.move_to((now() + 91 * DAY) / 1000)
    stores = Stores(live.home, owner=True)
    prune_history(stores.database, stores.settings, stores.changes)
    stores.close()
    kept = {run.output_path for run in (*runs[:2], runs[5])}
    assert {str(path) for path in (live.profile.output / job).iterdir()} == kept
    assert len(live.json("inbox", "--search", "hi")) == 3
    assert len(live.json("list")) == 1
