"""Retries, waiting, incidents and the doctor."""

import socket
import time

import pytest
from jeepney import HeaderFields, MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

from nightdesk.inbox.announcer import Announcer
from nightdesk.inbox.incidents import signature
from nightdesk.protocol.daemon import EditPreferences
from nightdesk.protocol.health import AcknowledgeIncident, Diagnose, ListIncidents
from nightdesk.protocol.inbox import ItemKind, ListInbox
from nightdesk.protocol.jobs import CreateJob, Draft, TryDraft
from nightdesk.protocol.providers import AddProvider
from nightdesk.protocol.runs import GetTranscript, RunJob, Trigger
from nightdesk.runs.delivery import report_failure
from nightdesk.runs.queues import Lane
from nightdesk.schedules.durations import MINUTE
from nightdesk.system.clock import now
from tests.support.lab import eventually
from tests.support.model_server import Call, ModelServer, Refuse, Say
from tests.support.simulation import instant


def test_a_passing_fault_is_retried_on_record_without_repeating_a_tool(live, model):
    live.use_model(model)
    asked = []

    def timed(reply):
        return lambda _: asked.append(time.monotonic()) or reply

    busy = Refuse(429, "slow down", {"Retry-After": "2"})
    model.script = [Call("shell", command="echo x >> effect"), timed(busy), timed(Refuse(503)), Say("Done")]
    run, output = live.run(live.create("Work"))
    assert (output, run.retries, len(model.seen)) == ("Done", 2, 4) and asked[1] - asked[0] >= 2
    assert (live.profile.workspace / "effect").read_text() == "x\n"
    attempts = [step.text for step in live.call(GetTranscript(run.id)) if step.kind == "retry"]
    assert "429: slow down" in attempts[0] and "503" in attempts[1]


def test_a_retry_never_passes_the_next_slot(live, model):
    live.use_model(model)
    model.script = [Refuse(429, "slow down", {"Retry-After": "15"})]
    run, _ = live.run(live.create("Work", schedule="every 14s"))
    assert (run.status, run.retries, len(model.seen)) == ("failed", 0, 1) and "slow down" in run.error


def test_with_no_network_yet_the_run_waits_and_nobody_is_alerted(live):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        live.call(AddProvider("mock", f"http://127.0.0.1:{port}/v1"))
        job = live.create("Work", provider="mock", model="m", schedule="in 1s")
        eventually(lambda: [run for run in live.runs(job) if run.retries], 60)
    with ModelServer(port):
        assert live.finished(job, 60).status == "completed"
    assert [item.kind for item in live.inbox()] == ["result"]


def test_a_locked_keyring_is_waited_for_through_a_restart(keyring, live, model):
    live.use_model(model)
    live.cli("key", "set", "mock", stdin="sk-the-key")
    keyring.lock_keyring()
    job = live.create("Work")
    run, _ = live.run(job)
    assert run.status == "waiting" and run.note.startswith("Waiting for the keyring")
    assert [finding["id"] for finding in live.json("doctor", code=1)] == ["keyring_locked"]
    live.cli("daemon", "restart")
    keyring.unlock_keyring()
    assert live.finished(job, 60).status == "completed" and len(live.runs(job)) == len(model.seen) == 1
    assert [(item.kind, item.read) for item in live.inbox()] == [("result", False), ("alert", True)]


def test_a_failed_one_shot_is_ended_and_stays_visible(live):
    job = live.create(command="echo 3 backups missing; exit 1", schedule="in 1s")
    live.finished(job)
    assert [(job["state"], job["last_status"]) for job in live.json("list")] == [("finished", "failed")]
    assert len(live.json("inbox", "--search", "backups")) == 1


def test_a_one_shot_waits_for_a_run_by_hand(live):
    job = live.create(command="until [ -e go ]; do sleep 0.05; done", schedule="in 1s")
    live.call(RunJob(job))
    time.sleep(2.2)
    (live.profile.workspace / "go").touch()
    eventually(
        lambda: (
            [(run.trigger, run.status) for run in live.runs(job)]
            == [("schedule", "completed"), ("manual", "completed")]
        )
    )


def test_manual_run_false_refuses_run_now_and_test_now(live):
    job = live.create(command="true", manual_run="false")
    assert "can't be started by hand" in live.cli("run", job, code=1).stderr
    with pytest.raises(Exception, match="by hand"):
        live.call(TryDraft(Draft({"command": "true"}, "", job)))
    assert live.runs() == []


def test_late_runs_are_paced_and_those_on_time_go_first(monkeypatch):
    class Run:
        def __init__(self, late):
            self.late = late

    seconds = [100.0]
    monkeypatch.setattr(time, "monotonic", lambda: seconds[0])
    lane, runs = Lane(pace=3), [Run(True), Run(True), Run(False)]
    for run in runs:
        lane.add(run)
    assert [lane.take() for _ in range(3)] == [runs[2], runs[0], None] and lane.held_for() == 3
    seconds[0] += 3
    assert lane.take() is runs[1]


def test_a_backlog_after_a_start_all_runs(live):
    jobs = [live.create(command="echo hi", schedule="in 2s") for _ in range(5)]
    live.cli("daemon", "stop")
    time.sleep(3)
    live.start()
    assert {(live.finished(job).status, live.finished(job).late) for job in jobs} == {("completed", True)}


def test_the_computer_is_kept_awake_while_a_job_runs(session, lab):
    with open_dbus_connection(lab.env["DBUS_SESSION_BUS_ADDRESS"]) as desktop:
        desktop.send_and_get_reply(message_bus.RequestName("org.gnome.SessionManager"))

        def next_call():
            while (message := desktop.receive(timeout=30)).header.message_type is not MessageType.method_call:
                pass
            name = message.header.fields[HeaderFields.member]
            desktop.send(new_method_return(message, "u", (1,)) if name == "Inhibit" else new_method_return(message))
            return name

        daemon = lab.start()
        lab.call(RunJob(lab.create(command="until [ -e go ]; do sleep 0.05; done")))
        assert next_call() == "Inhibit"
        (lab.profile.workspace / "go").touch()
        assert next_call() == "Uninhibit" and eventually(lambda: not daemon.children())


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
    entry = sim.desk.catalog.find("job", None)

    def fail(error, minutes_later):
        sim.set_clock(now() + minutes_later * MINUTE)
        report_failure(sim.desk, entry, sim.desk.ledger.claim(entry.uid, Trigger.MANUAL, now()), "failed", error)
        return len(sim.ask(ListInbox()))

    assert [fail(f"exit: busy {n}", 25) for n in range(5)] == [1, 1, 1, 2, 2]
    sim.ask(AcknowledgeIncident(sim.ask(ListIncidents())[0].id))
    assert fail("exit: busy 9", 600) == 2 and fail("exit: gone", 1) == 3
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
    announcer = Announcer(sim.desk, shown.append, lambda: False)

    def arrive(count):
        for number in range(count):
            sim.desk.inbox.add(ItemKind.REMINDER, f"Item {number}", "Hi")
        sim.set_clock(announcer.tick())
        announcer.tick()

    arrive(1)
    arrive(5)
    assert [(notice.title, notice.reminder) for notice in shown] == [("Item 0", True), ("5 new in your inbox", False)]
    sim.ask(EditPreferences(quiet_hours="10pm to 7am"))
    sim.set_clock("2037-01-07T23:00+01:00")
    sim.desk.inbox.add(ItemKind.RESULT, "Night", "Hi")
    assert announcer.tick() == instant("2037-01-08T07:00+01:00") and len(shown) == 2
    assert sim.ask(ListInbox())[0].title == "Night"
    sim.set_clock("2037-01-08T07:00+01:00")
    announcer.tick()
    assert shown[2].title == "Night"


def test_the_doctor_finds_each_problem_with_its_remedy_and_changes_nothing(session, live, time_machine):
    assert live.cli("doctor").stdout == "All is well.\n"
    live.run(live.create(name="failing", command="exit 1"))
    eventually(lambda: "delivery_failed" in live.cli("doctor", "--json", code=1).stdout)
    live.write_job("broken", "---\nshedule: 1h\n---\nHi")
    live.write_job("no-script", "---\nscript: gone.sh\n---\n")
    live.write_job("no-folder", "---\ncommand: ls\nworkdir: /no/such\n---\n")
    live.write_job("no-model", "---\n---\nHi")
    live.write_job("no-key", "---\nprovider: openai\nmodel: m\n---\nHi")
    live.write_job("never", "---\nkind: reminder\nschedule: 0 3 * * *\nactive_hours: 9am-5pm\n---\nHi")
    live.cli("provider", "add", "openai")
    live.cli("daemon", "stop")
    before = live.home.database.read_bytes()
    live.env["PATH"] = str(live.program.parent)
    findings = live.json("doctor", code=1)
    assert {(finding["id"], finding["job"]) for finding in findings} == {
        ("daemon_down", None), ("no_sandbox", None), ("delivery_failed", None), ("last_run_failed", "failing"),
        ("broken_file", "broken"), ("script", "no-script"), ("workdir", "no-folder"), ("model", "no-model"),
        ("key", "no-key"), ("no_next_run", "never"),
    }  # fmt: skip
    assert all(finding["remedy"] for finding in findings) and live.home.database.read_bytes() == before


def test_the_doctor_sees_a_run_that_is_overdue(sim):
    sim.ask(CreateJob({"kind": "reminder", "schedule": "every day at 9"}, "Hi"))
    for time_now, expected in (("09:14", []), ("09:16", ["overdue"])):
        sim.set_clock(f"2037-01-07T{time_now}+01:00")
        assert [finding.id for finding in sim.ask(Diagnose()) if finding.job] == expected
