"""What the doctor finds."""

from nightdesk.protocol.health import Diagnose
from nightdesk.protocol.jobs import CreateJob
from tests.support.lab import eventually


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
    assert all(finding["remedy"] for finding in findings)
    assert live.home.database.read_bytes() == before


def test_the_doctor_sees_a_run_that_is_overdue(sim):
    sim.ask(CreateJob({"kind": "reminder", "schedule": "every day at 9"}, "Hi"))
    for time_now, expected in (("09:14", []), ("09:16", ["overdue"])):
        sim.set_clock(f"2037-01-07T{time_now}+01:00")
        assert [finding.id for finding in sim.ask(Diagnose()) if finding.job] == expected
