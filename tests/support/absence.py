"""Job files, and the ways in which files go missing."""

import time
from contextlib import contextmanager

import psutil

from nightdesk.protocol.jobs import ListJobs
from tests.support.lab import eventually


def reminder(name="Note", schedule="every 1h"):
    return f"---\nname: {name}\nkind: reminder\nschedule: {schedule}\n---\nHello\n"


def names(lab):
    return [job.name for job in lab.call(ListJobs())]


def alerts(lab):
    return [item for item in lab.inbox() if item.kind == "alert"]


def completed(lab, job):
    return [run for run in lab.runs(job) if run.status == "completed"]


def linked_job(lab, what, text):
    """Makes the job "note" with a link for its "folder" or its "file". Returns the real CRON.md."""
    target = lab.user_home / "dotfiles" / "jobs" / "note" / "CRON.md"
    target.parent.mkdir(parents=True)
    target.write_text(text)
    lab.profile.jobs.mkdir(parents=True, exist_ok=True)
    if what == "folder":
        (lab.profile.jobs / "note").symlink_to(target.parent)
    else:
        (lab.profile.jobs / "note").mkdir()
        (lab.profile.jobs / "note" / "CRON.md").symlink_to(target)
    return target


@contextmanager
def away(lab, path):
    elsewhere = path.rename(lab.user_home / "elsewhere")
    try:
        yield elsewhere
        assert not path.exists(), "it was made anew"
    finally:
        if not path.exists():
            elsewhere.rename(path)


def sleeps(daemon):
    """Whether no thread of it wakes for two seconds."""

    def switches():
        return sum(sum(psutil.Process(thread.id).num_ctx_switches()) for thread in daemon.threads())

    time.sleep(1)
    before = switches()
    time.sleep(2)
    return switches() == before


def start_without_watches(lab, session):
    """A daemon in a user namespace of its own, where inotify's limit is 0."""
    steps = f"echo 0 > /proc/sys/user/max_inotify_watches && exec {lab.program} daemon run"
    session.start("unshare", "--map-root-user", "sh", "-c", steps)
    eventually(lambda: lab.json("status")["running"])
