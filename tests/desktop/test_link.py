"""The app's one connection to the daemon."""

import psutil

from nightdesk.protocol.daemon import EditPreferences
from nightdesk.protocol.runs import AwaitRun, RunJob
from tests.support.lab import eventually


def test_ordinary_requests_keep_their_order(ui, lab):
    answers = []
    for days in range(1, 21):
        ui.app.link.ask(EditPreferences(keep_days=days), lambda saved: answers.append(saved.keep_days))
    ui.until(lambda: len(answers) == 20)
    assert answers == list(range(1, 21))


def test_requests_that_wait_share_the_connection_and_end_when_dropped(launch, lab):
    ui = launch(in_tray=True).ready()
    daemon = psutil.Process(ui.app.mirror.status.pid)
    run = lab.call(RunJob(lab.create(command="touch began; sleep 600")))
    eventually((lab.profile.workspace / "began").exists)
    ui.spin(0.3)
    threads, files = daemon.num_threads(), daemon.num_fds()
    for topic in range(10):
        ui.app.link.ask(AwaitRun(run.id), topic=topic, slow=True)
    ui.until(lambda: daemon.num_threads() >= threads + 10)
    assert daemon.num_fds() <= files
    for topic in range(10):
        ui.app.link.drop(topic)
    ui.until(lambda: daemon.num_threads() <= threads)
