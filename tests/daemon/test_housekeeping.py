from nightdesk.history.outcome import Outcome
from nightdesk.protocol.daemon import EditPreferences
from nightdesk.protocol.jobs import CreateJob
from nightdesk.protocol.runs import Status, Trigger
from nightdesk.system.clock import now


def test_an_output_that_cannot_be_deleted_stops_neither_the_cleaning_nor_the_backup(sim):
    sim.ask(EditPreferences(keep_runs=1))
    sim.ask(CreateJob({"name": "job", "command": "true"}))
    stores = sim.stores
    entry = stores.catalog.find("job", None)
    (entry.output_folder / "stuck.md").mkdir(parents=True)
    for name in ("old.md", "new.md"):
        (entry.output_folder / name).touch()
    for name in ("stuck.md", "old.md", "new.md"):
        stores.ledger.finish(
            stores.ledger.claim(entry.uid, Trigger.MANUAL, now()), Outcome(Status.COMPLETED, file=name)
        )
    chores = sim.housekeeping()
    chores.tick()
    assert sorted(path.name for path in entry.output_folder.iterdir()) == ["new.md", "stuck.md"]
    assert len(sim.rows("job")) == 2
    assert stores.backups.newest_first()
