import os
import signal
import subprocess
import sys
import threading
import time
import warnings

import pytest

from relspace_cli.errors import UserError
from relspace_cli.runtime.tasks import Runner


def square(started, item):
    started.append(item)
    time.sleep(0.001 * (item % 3))  # so that tasks end out of order
    if item < 0:
        raise ZeroDivisionError(item)
    return item * item


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
# Whether tasks ask for processes, and whether the runner may fork them.
KINDS = [(False, False), (True, False), pytest.param(True, True, marks=on_linux)]


@pytest.mark.parametrize(("processes", "may_fork"), KINDS)
@pytest.mark.parametrize(("jobs", "count"), [(1, 40), (2, 0), (2, 1), (2, 40), (3, 40)])
def test_results_come_in_order(processes, may_fork, jobs, count):
    results = Runner(jobs, may_fork=may_fork).map(square, [], range(count), processes=processes)
    assert results == [item * item for item in range(count)]


def test_as_many_tasks_run_at_once_as_there_are_jobs():
    def meet(barrier, _item):
        barrier.wait(timeout=60)
        return threading.get_ident()

    assert len(set(Runner(5).map(meet, threading.Barrier(5), range(20)))) == 5


def test_every_task_that_started_gives_its_result_and_no_other_starts():
    started = []
    results = list(Runner(4).stream(square, started, range(500), until=lambda: len(started) > 20))
    assert 20 < len(started) <= 24
    assert results == [item * item for item in sorted(started)]


@pytest.mark.parametrize(("processes", "may_fork"), KINDS)
def test_a_fault_in_a_task_is_raised(processes, may_fork):
    started = []
    with pytest.raises(ZeroDivisionError):
        Runner(2, may_fork=may_fork).map(
            square, started, [1, 2, -1, *range(5000)], processes=processes
        )
    assert len(started) < 5000


@pytest.mark.parametrize(("processes", "may_fork"), KINDS)
def test_results_may_be_left_unread(processes, may_fork):
    runner, started = Runner(2, may_fork=may_fork), []
    with warnings.catch_warnings(action="error", category=UserWarning):
        results = runner.stream(square, started, range(5000), processes=processes)
        assert [next(results), next(results), next(results)] == [0, 1, 4]
        results.close()
    count = len(started)
    assert runner.map(square, [], [3, 4], processes=processes) == [9, 16]
    assert count == len(started) < 5000


@on_linux
def test_forked_workers_inherit_what_cannot_be_pickled():
    found = Runner(2, may_fork=True).map(
        lambda lock, item: (lock.locked(), item(), os.getpid()),
        threading.Lock(),
        [lambda: 1, lambda: 2],
        forks=True,
    )
    assert [result[:2] for result in found] == [(False, 1), (False, 2)]
    assert os.getpid() not in {result[2] for result in found}


def test_a_runner_forks_only_where_it_may():
    assert Runner(2).map(lambda *_: os.getpid(), None, range(4), forks=True) == [os.getpid()] * 4


@on_linux
def test_a_killed_worker_ends_the_stage():
    def task(_shared, item):
        if item == 3:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(UserError, match="a worker was killed"):
        Runner(2, may_fork=True).map(task, None, range(20), forks=True)


@on_linux
def test_short_work_is_finished_after_a_signal_that_ends_the_workers():
    def task(parent, item):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGTERM)
        return item

    runner = Runner(2, signal=signal.SIGTERM, may_fork=True)
    assert runner.map_here(task, os.getpid(), range(5)) == list(range(5))


def test_libraries_are_loaded_before_any_threads_start(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    runner = Runner(2, libraries=["slow_library"])
    assert runner.map(lambda name, _: name in sys.modules, "slow_library", range(2)) == [True] * 2


ORPHANING = """
import os, time
from relspace_cli.runtime.tasks import Runner

def task(_shared, _item):
    os.write(1, b"working\\n")
    time.sleep(600)

Runner(2, may_fork=True).map(task, None, range(2), forks=True)
"""


@on_linux
def test_forked_workers_end_with_their_parent():
    with subprocess.Popen([sys.executable, "-c", ORPHANING], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == parent.stdout.readline() == b"working\n"
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # the pipe closes with its last writer
