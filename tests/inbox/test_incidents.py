"""Repeated failures, and when the user is notified."""

import pytest

from nightdesk.history.outcome import Outcome
from nightdesk.inbox.announcer import Announcer
from nightdesk.inbox.incidents import signature
from nightdesk.protocol.daemon import EditPreferences
from nightdesk.protocol.health import AcknowledgeIncident, ListIncidents
from nightdesk.protocol.inbox import ItemKind, ListInbox
from nightdesk.protocol.jobs import CreateJob
from nightdesk.protocol.runs import Status, Trigger
from nightdesk.runs.delivery import Delivery
from nightdesk.schedules.durations import MINUTE
from nightdesk.system.clock import now
from tests.support.simulation import instant


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("At Mon Jan  5 09:00:01 2037 pid 12 died", "At Tue Feb 17 11:30:59 2037 pid 9921 died", True),
        ("request req_a81Xk failed at 2037-01-05T09:00:00Z", "request req_77bQ2z failed at 2037-02-01T10:00:00Z", True),
        ("no /tmp/tmpabcdefgh/x (0.5s)", "no /tmp/tmpzyxwvuts/x (12.25s)", True),
        ("disk full", "permission denied", False),
    ],
)
def test_errors_are_compared_without_times_ids_and_numbers(one, other, same):
    assert (signature(one) == signature(other)) is same


def test_a_repeat_notifies_at_most_hourly_and_an_acknowledged_one_never(sim):
    sim.ask(CreateJob({"name": "job", "kind": "reminder"}, "Hi"))
    stores = sim.stores
    entry = stores.catalog.find("job", None)
    delivery = sim.parts.get(Delivery)

    def fail(error, minutes_later):
        sim.set_clock(now() + minutes_later * MINUTE)
        delivery.report_failure(
            entry, stores.ledger.claim(entry.uid, Trigger.MANUAL, now()), Outcome(Status.FAILED, error=error)
        )
        return len(sim.ask(ListInbox()))

    assert [fail(f"exit: busy {n}", 25) for n in range(5)] == [1, 1, 1, 2, 2]
    sim.ask(AcknowledgeIncident(sim.ask(ListIncidents())[0].id))
    assert fail("exit: busy 9", 600) == 2
    assert fail("exit: gone", 1) == 3
    assert [(i.state, i.count) for i in sim.ask(ListIncidents())] == [("open", 1), ("acknowledged", 6)]


def test_a_success_shows_as_recovered_and_failures_have_their_own_route(live):
    job = live.create(command="cat needed", failure_deliver="local")
    for _ in range(2):
        live.run(job)
    (incident,) = live.json("incidents", "--state", "open")
    assert (incident["job"], incident["count"], live.inbox()) == (job, 2, [])
    assert live.json("incidents", "ack", incident["id"])["state"] == "acknowledged"
    (live.profile.workspace / "needed").write_text("here")
    live.run(job)
    assert [(i["id"], i["state"]) for i in live.json("incidents")] == [(incident["id"], "recovered")]
    assert len(live.inbox()) == 1


def test_a_burst_is_one_notice_and_quiet_hours_hold_notices_but_not_results(sim):
    shown = []
    announcer = Announcer(sim.stores.database, sim.stores.inbox, sim.stores.settings, shown.append, lambda: False)

    def arrive(count):
        for number in range(count):
            sim.stores.inbox.add(ItemKind.REMINDER, f"Item {number}", "Hi")
        sim.set_clock(announcer.tick())
        announcer.tick()

    arrive(1)
    arrive(5)
    assert [(notice.title, notice.reminder) for notice in shown] == [("Item 0", True), ("5 new in your inbox", False)]
    sim.ask(EditPreferences(quiet_hours="10pm to 7am"))
    sim.set_clock("2037-01-07T23:00+01:00")
    sim.stores.inbox.add(ItemKind.RESULT, "Night", "Hi")
    assert announcer.tick() == instant("2037-01-08T07:00+01:00")
    assert len(shown) == 2
    assert sim.ask(ListInbox())[0].title == "Night"
    sim.set_clock("2037-01-08T07:00+01:00")
    announcer.tick()
    assert shown[2].title == "Night"
