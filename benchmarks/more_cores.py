"""Project the gain from 16 and 64 cores, from the CPU time of each task on one.

Each stage's tasks are dealt in order to whichever core is free first. All other time, start-up
included, counts as serial. Memory bandwidth and a cluster's messages are ignored.
"""

import heapq
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import print_table

CONFIGS = Path(__file__).parents[1] / "configs"
COHORT, PANEL = CONFIGS / "demo-cohort.yaml", CONFIGS / "demo-panel.yaml"
CASES = {
    "`run`, rules": ("run", COHORT),
    "`run`, panel": ("run", PANEL),
    "`mine-rules`": ("mine-rules", COHORT),
    "`mine-rules`, one proof at 16 bins": (
        *("mine-rules", COHORT, "--set"),
        "rules={search: exact, objective: lift, bins: 16, max_rules: 1, permutations: 0}",
    ),
    "`relational-classify`": ("relational-classify", PANEL),
    "`search-codes`, exhaustive over 6 antigens": (
        *("search-codes", PANEL, "--set", "antigens.select=6", "--set"),
        "relational={search: exhaustive, folds: 0}",
    ),
}


def record(arguments: list[str]) -> None:
    """Run a command on one core, and print its CPU time and that of its tasks, stage by stage."""
    from relspace_cli.cli import main
    from relspace_cli.runtime.tasks import Runner

    stages = []

    def dispatch(_self, function, shared, items, stop, _processes, _forks):
        stages.append(stage := [])
        for item in items:
            if stop():
                return
            start = time.process_time()
            result = function(shared, item)
            stage.append(time.process_time() - start)
            yield result

    Runner._dispatch = dispatch
    sys.argv[1:] = [*arguments, "--jobs", "1"]
    try:
        main()
    finally:
        print(json.dumps([time.process_time(), stages]))


def makespan(stage: list[float], cores: int) -> float:
    free_at = [0.0] * cores
    for seconds in stage:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def project(case: str) -> tuple[str, ...]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", __spec__.name, *CASES[case], "--out", folder]
        subprocess.run(command, capture_output=True, check=True)  # it compiles what it needs
        output = subprocess.run(command, capture_output=True, check=True).stdout
    total, stages = json.loads(output.splitlines()[-1])
    tasks = [seconds for stage in stages for seconds in stage]
    serial = total - sum(tasks)
    gains = (total / (serial + sum(makespan(x, cores) for x in stages)) for cores in (16, 64))
    sizes = f"{len(tasks):,} of {1000 * statistics.median(tasks):.0f} ms"
    return case, f"{total:.1f} s", f"{serial / total:.0%}", sizes, *(f"{x:.1f}" for x in gains)


if __name__ == "__main__":
    if sys.argv[1:]:
        record(sys.argv[1:])
    else:
        header = ("Job", "One core", "Serial", "Tasks, median size", "Gain on 16", "Gain on 64")
        print_table("Projected gain from more cores", header, map(project, CASES))
