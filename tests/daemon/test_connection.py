"""One connection carries many requests, and each can be cancelled."""

import signal
import subprocess

import pytest

from nightdesk.protocol import wire
from nightdesk.protocol.client import Client
from nightdesk.protocol.daemon import Subscribe
from nightdesk.protocol.jobs import ListJobs
from nightdesk.protocol.runs import AwaitRun, GetRun, RunJob
from tests.support.lab import eventually


@pytest.fixture
def held_run(live):
    run = live.call(RunJob(live.create(command="echo began; touch began; until [ -e go ]; do sleep 0.05; done")))
    eventually((live.profile.workspace / "began").exists)
    return run.id


def thread_ids(lab):
    return {thread.id for thread in lab.daemon.threads()}


def test_a_request_that_waits_holds_up_no_other(live, held_run):
    with Client(live.home) as client:
        client.send(waiting := client.new_id(), AwaitRun(held_run))
        assert client.call(GetRun(held_run), 10).status == "running"
        (live.profile.workspace / "go").touch()
        assert client.receive(10).id == waiting


def test_a_cancel_calls_off_only_its_own_request(live, held_run):
    with Client(live.home) as client:
        client.send(kept := client.new_id(), AwaitRun(held_run))
        client.send(dropped := client.new_id(), AwaitRun(held_run))
        client.cancel(dropped)
        response = client.receive(10)
        assert response.id == dropped
        assert response.error.code == wire.CANCELLED
        (live.profile.workspace / "go").touch()
        response = client.receive(10)
        assert response.id == kept
        assert response.error is None


def test_a_subscription_shares_its_connection_and_can_be_cancelled(live):
    with Client(live.home) as client:
        client.call(ListJobs())
        before = thread_ids(live)
        client.send(subscription := client.new_id(), Subscribe())
        client.receive(10)
        live.create("Hi", kind="reminder")
        (job,) = client.call(ListJobs())
        assert eventually(lambda: client.next_change().jobs) == {job.uid}
        client.cancel(subscription)
        eventually(lambda: thread_ids(live) <= before)


def test_ctrl_c_while_following_a_held_run_leaks_no_thread(live, held_run):
    before = thread_ids(live)
    command = [live.program, "output", str(held_run), "--follow"]
    with subprocess.Popen(command, env=live.env, stdout=subprocess.PIPE) as follower:
        follower.stdout.readline()
        eventually(lambda: len(thread_ids(live) - before) >= 2)  # its connection's, and its request's
        follower.send_signal(signal.SIGINT)
    assert follower.returncode == 130
    eventually(lambda: thread_ids(live) <= before)
