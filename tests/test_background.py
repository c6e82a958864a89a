"""Jobs in a process of their own."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from workbench import wait_for_job

from gensim_hmt import HMTError, InputError
from gensim_hmt.service.background import BackgroundWorker, run_apart

SERVER = """
import os, time
from gensim_hmt.service.background import BackgroundWorker

def work(announce):
    print(os.getpid(), flush=True)
    time.sleep(120)

BackgroundWorker().start(work, print)
try:
    time.sleep(120)
except KeyboardInterrupt:
    pass
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_steps_arrive_in_order_from_another_process():
    steps = []
    run_apart(lambda announce: (announce("Reading"), announce(str(os.getpid()))), steps.append)
    assert steps[0] == "Reading"
    assert int(steps[1]) != os.getpid()
    assert has_ended(int(steps[1]))


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda _: os.listdir("no such folder"), "No such file"),  # noqa: PTH208
        (lambda _: 1 / 0, "failed: ZeroDivisionError"),
        (lambda _: os._exit(9), "killed, perhaps for lack of memory"),
    ],
)
def test_a_failure_is_told(work, message):
    with pytest.raises(HMTError, match=message):
        run_apart(work, print)


def test_an_interrupted_wait_ends_the_job():
    def interrupt(pid):
        raise KeyboardInterrupt(int(pid))

    with pytest.raises(KeyboardInterrupt) as caught:
        run_apart(lambda announce: (announce(str(os.getpid())), time.sleep(120)), interrupt)
    assert has_ended(caught.value.args[0])


def test_a_worker_takes_one_job_at_a_time_and_forgets_an_old_error():
    worker, done = BackgroundWorker(), []
    worker.start(lambda _: 1 / 0, lambda: done.append(1))
    with pytest.raises(InputError, match="Wait"):
        worker.start(print, print)
    assert "ZeroDivisionError" in wait_for_job(lambda: vars(worker))["error"]
    worker.start(lambda announce: announce("Reading"), lambda: done.append(worker.step))
    assert not wait_for_job(lambda: vars(worker))["error"]
    assert done == ["Reading"]


@pytest.mark.skipif(sys.platform == "win32", reason="Needs process groups.")
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_a_job_ends_quietly_with_its_server(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as server:
        pid = int(server.stdout.readline())
        if ending == "kill":
            server.kill()
        else:
            os.killpg(server.pid, signal.SIGINT)
        # The job holds these pipes too, so they close only once it is ending.
        assert server.communicate(timeout=60) == ("", "")
    deadline = time.monotonic() + 10
    while not has_ended(pid):
        assert time.monotonic() < deadline
        time.sleep(0.05)
