import json
import signal
import subprocess

import pytest

from tests.runtime.conftest import wait_for, wait_for_task

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def served(project, start):
    """A scheduler's process and address."""
    record = project.folder / "scheduler.json"
    process = start(
        "distributed.cli.dask_scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", record
    )
    wait_for(lambda: record.exists() and record.read_text().strip().endswith("}"), process)
    return process, json.loads(record.read_text())["address"]


@pytest.fixture
def scheduler(served):
    return served[1]


@pytest.fixture
def add_worker(scheduler, start):
    options = ("--nthreads", 1, "--no-nanny")
    return lambda: start("distributed.cli.dask_worker", scheduler, *LOOPBACK, *options)


def test_workers_may_come_late_and_die(project, cohort, start, scheduler, add_worker):
    config = cohort(max_variables=2, max_rules=2, permutations=99)
    project.run("mine-rules", config, "--out", "results/local")

    run = start(
        "relspace_cli", "mine-rules", config, "--scheduler", scheduler, stderr=subprocess.PIPE
    )
    assert any("no workers yet" in line for line in run.stderr)
    first = add_worker()
    wait_for_task(run, "Shuffling", project.folder / "results/study/.mine-rules.checkpoint")
    first.kill()  # it held the only copy of the data
    add_worker()
    add_worker()
    assert run.wait(timeout=240) == 0, run.stderr.read()
    assert project.result("rules.json") == project.result("rules.json", "local")


def test_a_malformed_address_is_a_clear_error(project, cohort):
    done = project.run("mine-rules", cohort(), "--scheduler", "post://127.0.0.1", code=2)
    assert "tcp://HOST:PORT" in done.stderr


def test_folds_and_shuffles_give_the_local_result(project, panel, scheduler, add_worker):
    add_worker()
    config = panel(permutations=5, folds=3, baselines=False)
    project.run("relational-classify", config, "--out", "results/local")
    project.run("relational-classify", config, "--scheduler", scheduler)
    assert project.result("classification.json") == project.result("classification.json", "local")


def waiting_run(start, config, scheduler):
    """A run that has handed out its first tasks to a cluster without workers."""
    run = start(
        "relspace_cli", "select-antigens", config, "--scheduler", scheduler, stderr=subprocess.PIPE
    )
    assert any("no workers yet" in line for line in run.stderr)
    assert any("Shuffled" in line for line in run.stderr)
    return run


def test_a_signal_ends_a_run_that_waits_for_workers(project, panel, start, scheduler):
    run = waiting_run(start, panel(), scheduler)
    run.terminate()
    assert run.wait(timeout=60) == 128 + signal.SIGTERM
    assert "Traceback" not in run.stderr.read()
    assert project.result("antigens.partial.json")["complete"] is False


def test_a_lost_scheduler_is_a_clear_error(panel, start, served, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "3s")  # its tries to reconnect
    process, address = served
    run = waiting_run(start, panel(), address)
    process.kill()
    assert run.wait(timeout=120) == 2
    message = run.stderr.read()
    assert message.count("\n") == 1, message
    assert "the scheduler was lost" in message
    assert "--resume" in message
