import pytest

from nightdesk.protocol.daemon import PauseAll, ResumeAll
from nightdesk.protocol.health import ExplainTime
from nightdesk.protocol.inbox import ListInbox
from nightdesk.protocol.jobs import (
    CreateJob,
    EditJob,
    GetAgenda,
    ListJobs,
    PauseJob,
    PreviewSchedule,
    RemoveJob,
    RestoreJob,
    ResumeJob,
    ShowJob,
)
from nightdesk.protocol.problems import Problem
from nightdesk.schedules.durations import DAY, HOUR, MINUTE
from nightdesk.schedules.zones import to_millis
from nightdesk.system.clock import now
from tests.support.simulation import instant


def make(sim, schedule, **settings):
    return sim.ask(CreateJob({"name": "job", "kind": "reminder", "schedule": schedule} | settings, "Hi"))


def at(time, day=7):
    return f"2037-01-{day:02}T{time}+01:00"


def why(sim, time):
    return sim.ask(ExplainTime("job", time)).answer


def test_a_slot_still_runs_after_a_listing_and_a_late_timer(sim):
    make(sim, "every day at 9")
    sim.set_clock(at("09:00:00.014"))
    assert sim.ask(ListJobs())[0].next_run_at.hour == 9
    sim.tick()
    assert sim.story() == ["Wed 09:00 completed"]


def test_intervals_count_from_a_stored_anchor(sim):
    make(sim, "every 12h")
    for restart in ("11:00", "15:30", "19:59"):
        sim.start(at(restart))
    sim.live_until(at("21:00", 8), lateness=5000)
    assert sim.story() == ["Wed 20:00 completed", "Thu 08:00 completed", "Thu 20:00 completed"]
    assert {row.scheduled_at.second for row in sim.rows()} == {0}


@pytest.mark.parametrize("settings", [{}, {"jitter": "30m"}])
def test_a_job_that_was_slept_over_runs_once_at_once_and_late(sim, settings):
    make(sim, "every day at 9", **settings)
    sim.jump(at("11:00"))
    assert sim.story() == ["Wed 09:00 completed late"]
    assert "It ran late, at 11:00" in why(sim, "9")


@pytest.mark.parametrize("schedule", ["every 1m", "* * * * *"])
def test_a_week_off_is_one_row_and_one_run_and_the_job_goes_on(sim, schedule):
    make(sim, schedule)
    sim.start(at("08:00:30", 14))
    sim.live_until(at("08:01", 14))
    assert sim.story() == ["Wed 08:01 missed x10079", "Wed 08:00 completed late", "Wed 08:01 completed"]
    assert "Nightdesk was not running" in why(sim, "Saturday 9am")


def test_misfire_skip_records_the_miss(sim):
    make(sim, "every hour on the hour", misfire="skip")
    sim.jump(at("11:30"))
    sim.live_until(at("12:00"))
    assert sim.story() == ["Wed 09:00 missed x3", "Wed 12:00 completed"]
    assert "asleep" in why(sim, "10:00")
    assert "not due then" in why(sim, "10:30")


def test_nothing_fires_early_or_twice_around_a_restart_and_a_clock_set_back(sim):
    make(sim, "0 21 * * *", timezone="America/Sao_Paulo")
    sim.start("2037-01-07T17:12-03:00")
    assert sim.rows() == []
    sim.live_until("2037-01-07T21:30-03:00")
    sim.jump("2037-01-07T20:30-03:00")
    sim.start()
    sim.live_until("2037-01-07T23:00-03:00")
    assert [to_millis(row.scheduled_at) for row in sim.rows()] == [instant("2037-01-07T21:00-03:00")]


@pytest.mark.parametrize("schedule", ["every day at 9", "every 1d"])
def test_a_clock_that_was_years_ahead_does_not_silence_a_job(sim, schedule):
    sim.jump("2040-01-07T08:00+01:00")
    make(sim, schedule)
    sim.jump(at("08:00"))
    sim.live_until(at("08:30", 9))
    assert [row.status for row in sim.rows()] == ["completed"] * 2


def test_a_boot_in_1970_neither_repeats_nor_invents_runs(sim):
    make(sim, "every day at 9")
    sim.live_until(at("10:00"))
    sim.start("1970-01-02T01:00+00:00")
    sim.jump(at("10:05"))
    sim.live_until(at("09:00", 8))
    assert sim.story() == ["Wed 09:00 completed", "Thu 09:00 completed"]


def test_jobs_without_a_timezone_follow_the_laptop(sim):
    make(sim, "every day at 9")
    make(sim, "every day at 9", name="pinned", timezone="Europe/Berlin")
    sim.live_until(at("16:00"))
    sim.set_zone("America/New_York")
    sim.live_until("2037-01-09T08:00-05:00")
    assert sim.story("job") == ["Wed 03:00 completed", "Thu 09:00 completed"]
    assert [story[4:9] for story in sim.story("pinned")] == ["03:00"] * 3
    sim.set_zone("Europe/Berlin")
    sim.tick()
    assert sim.story("job")[2:] == ["Fri 09:00 completed late"]


def test_a_one_shot_in_the_past_is_refused_and_one_due_while_off_is_late(sim):
    with pytest.raises(Problem, match="in the past"):
        make(sim, "today at 7am")
    make(sim, "in 2s")
    sim.start(at("08:00:05"))
    sim.start(at("12:00"))
    assert sim.story() == ["Wed 08:00 completed late"]
    assert sim.ask(ListJobs())[0].state == "finished"


def test_a_hand_written_relative_time_counts_from_when_it_was_first_seen(sim):
    sim.lab.write_job("job", "---\nkind: reminder\nschedule: in 30m\n---\nHi")
    sim.start(at("08:10"))
    sim.start(at("08:35"))
    sim.live_until(at("10:00"))
    assert sim.story() == ["Wed 08:40 completed"]
    assert sim.ask(EditJob("job", {"schedule": "in 30m"})).state == "scheduled"


def test_label_preview_and_firing_all_say_sunday(sim):
    job, preview = make(sim, "0 9 * * 0"), sim.ask(PreviewSchedule("0 9 * * 0"))
    sim.live_until(at("00:00", 12))
    assert job.schedule_words == preview.description == "Every Sunday at 09:00"
    assert sim.story() == ["Sun 09:00 completed"]
    assert sim.rows()[0].scheduled_at == preview.times[0] == job.next_run_at


@pytest.mark.parametrize("how", ["file", "timed", "all", "trash"])
def test_a_pause_is_never_caught_up_but_a_one_shot_is_delivered_late(sim, how):
    make(sim, "every hour on the hour")
    make(sim, "at 10:15", name="once")
    pause, resume = {
        "file": (PauseJob, ResumeJob),
        "timed": (lambda job: PauseJob(job, duration="4h30m"), ShowJob),
        "all": (lambda _: PauseAll(), lambda _: ResumeAll()),
        "trash": (RemoveJob, RestoreJob),
    }[how]
    for request, until in ((pause, "12:30"), (resume, "13:00")):
        for job in ("job", "once"):
            sim.ask(request(job))
        sim.live_until(at(until))
    assert sim.story("job") == ["Wed 13:00 completed"]
    assert sim.story("once") == ["Wed 10:15 completed late"]
    assert why(sim, "11am").endswith("The job was paused.")


def test_repeat_and_until_end_a_job_and_raising_them_goes_on_from_now(sim):
    make(sim, "every 1h", repeat="2")
    ending = make(sim, "every day at 9", name="ending", until="tomorrow")
    assert ending.settings["until"] == "2037-01-08T23:59:59+01:00"
    assert "until Thursday 8 January" in ending.schedule_words
    assert [len(day.slots) for day in sim.ask(GetAgenda())] == [3, 1, 0, 0, 0, 0, 0]
    sim.live_until(at("08:30", 12))
    assert (len(sim.rows("job")), len(sim.rows("ending"))) == (2, 2)
    assert [(job.state, job.next_run_at) for job in sim.ask(ListJobs())] == [("finished", None)] * 2
    assert "as many times" in why(sim, "yesterday 9am")
    sim.ask(EditJob("job", {"repeat": "3"}))
    sim.live_until(at("15:00", 12))
    assert sim.story("job")[2:] == ["Mon 09:00 completed"]


def test_times_outside_the_active_hours_are_on_record_and_nothing_is_caught_up_there(sim):
    job = make(sim, "every hour on the hour", active_hours="10:00-12:00")
    assert job.next_run_at.hour == 10
    sim.live_until(at("10:30"))
    sim.jump(at("12:30"))
    sim.live_until(at("10:00", 8))
    assert sim.story() == [
        "Wed 09:00 inactive",
        "Wed 10:00 completed",
        "Wed 11:00 missed",
        "Wed 12:00 inactive x22",
        "Thu 10:00 completed",
    ]
    assert "active hours" in why(sim, "3am")


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"active_hours": "10:00-12:00"}, "active_hours"),
        ({"until": "2036-01-01"}, "until"),
        ({"until": "soon"}, "until"),
    ],
)
def test_limits_that_leave_no_run_are_refused(sim, settings, field):
    with pytest.raises(Problem) as refusal:
        make(sim, "every day at 9", **settings)
    assert refusal.value.field == field


def test_jitter_spreads_runs_and_is_the_same_after_a_restart(sim):
    first = make(sim, "every 1h", jitter="10m").next_run_at
    sim.start()
    assert sim.ask(ShowJob("job")).next_run_at == first
    sim.live_until(now() + DAY + HOUR // 2)
    delays = [to_millis(row.started_at) - to_millis(row.scheduled_at) for row in sim.rows()]
    assert len(set(delays)) == 24
    assert 0 <= min(delays) < max(delays) < 10 * MINUTE
    assert not any(row.late for row in sim.rows())


def test_a_renamed_folder_is_the_same_job(sim):
    make(sim, "in 1m")
    sim.live_until(at("09:00"))
    (sim.lab.profile.jobs / "job").rename(sim.lab.profile.jobs / "renamed")
    sim.start()
    assert sim.story("renamed") == ["Wed 08:01 completed"]


def test_a_one_shot_that_was_due_while_its_file_was_broken_is_reported_when_it_is_mended(sim):
    path = sim.lab.profile.jobs / make(sim, "in 1m").id / "CRON.md"
    good = path.read_text()
    path.write_text(good.replace("kind", "knid"))
    sim.live_until(at("09:00"))
    path.write_text(good)
    sim.start()
    assert sim.story() == ["Wed 08:01 blocked_config"]
    assert [(item.title, item.summary[-2:]) for item in sim.ask(ListInbox()) if not item.read] == [
        ("job did not run", "Hi")
    ]
