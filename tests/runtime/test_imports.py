"""A library that one task is still importing looks broken to another task that uses it."""

import subprocess
import sys

from tests.evidence.tables import cohort_table

WATCHED = """
import sys, threading
from relspace_cli.cli import main

def watch(event, arguments):
    if event == "import" and threading.current_thread() is not threading.main_thread():
        print("late:", arguments[0], file=sys.stderr)

sys.addaudithook(watch)
main()
"""


def test_screening_loads_its_libraries_before_its_tasks_start(project):
    cohort_table(people=60).to_csv(project.folder / "t.csv", index=False)
    config = project.configure(
        data={"path": "t.csv", "outcome": "sick", "subject": "person"},
        screen={"signal_intensity": False, "permutations": 19},
    )
    command = [sys.executable, "-c", WATCHED, "screen-variables", config, "--jobs", "2"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True)
    assert not {"late: pandas", "late: sklearn", "late: statsmodels"} & {*done.stderr.splitlines()}
