import threading
import time
import warnings

import pytest

from relspace_cli.runtime.tasks import Runner


def square(started, item):
    started.append(item)
    time.sleep(0.001 * (item % 3))  # so that tasks end out of order
    if item < 0:
        raise ZeroDivisionError(item)
    return item * item


@pytest.mark.parametrize(("jobs", "processes"), [(1, False), (2, False), (7, False), (2, True)])
@pytest.mark.parametrize("count", [0, 1, 40])
def test_results_come_in_order(jobs, processes, count):
    results = Runner(jobs).map(square, [], range(count), processes=processes)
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


@pytest.mark.parametrize("processes", [False, True])
def test_a_fault_in_a_task_is_raised(processes):
    started = []
    with pytest.raises(ZeroDivisionError):
        Runner(2).map(square, started, [1, 2, -1, *range(5000)], processes=processes)
    assert len(started) < 5000


@pytest.mark.parametrize("processes", [False, True])
def test_results_may_be_left_unread(processes):
    runner, started = Runner(2), []
    with warnings.catch_warnings(action="error"):
        results = runner.stream(square, started, range(5000), processes=processes)
        assert [next(results), next(results), next(results)] == [0, 1, 4]
        results.close()
    count = len(started)
    assert runner.map(square, [], [3, 4], processes=processes) == [9, 16]
    assert count == len(started) < 5000
