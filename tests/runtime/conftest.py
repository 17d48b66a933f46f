import subprocess
import sys
import time
from pathlib import Path

import pytest

COHORT = Path(__file__).parents[2] / "data" / "synthetic-cohort.csv"


@pytest.fixture
def cohort(project):
    """Writes a config for the demo cohort."""

    def write(**rules):
        data = {"path": str(COHORT), "outcome": "attack", "subject": "person", "cohort": "village"}
        return project.configure(data=data, split={"learn_cohort": "Riverside"}, rules=rules)

    return write


@pytest.fixture
def panel(project):
    """Writes a config for the demo panel."""

    def write(**relational):
        path = str(COHORT.with_name("synthetic-panel.csv"))
        data = {"path": path, "outcome": "group", "subject": "subject"}
        return project.configure(data=data, antigens={"select": 6}, relational=relational)

    return write


@pytest.fixture
def start(project):
    """Starts Python modules in the background, and ends them after the test."""
    started = []

    def launch(module, *arguments, **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "text": True}
        started.append(subprocess.Popen(command, cwd=project.folder, **streams | options))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()


def wait_for(condition, process):
    """Wait until something is so, while a process still runs."""
    give_up = time.monotonic() + 180
    while not condition():
        assert process.poll() is None, "the process ended first"
        assert time.monotonic() < give_up
        time.sleep(0.005)


def wait_for_task(process, stage, checkpoint):
    """Wait until a task has ended in the stage that a run names on its piped standard error."""
    assert any(stage in line for line in process.stderr)
    size = checkpoint.stat().st_size
    wait_for(lambda: checkpoint.stat().st_size > size, process)
