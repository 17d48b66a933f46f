"""Project the gain from 16 cores, from the processor time of each task on one.

    python -m benchmarks.more_cores [--only JOB ...]

Each stage's tasks are dealt in order to whichever core is free first. All other time counts as
serial, start-up and Arrow's own threads included. Memory bandwidth and forking are ignored.
"""

import argparse
import heapq
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import RELSPACE, measure, print_table

CORES = 16
PROOF = (
    "rules={search: exact, objective: lift, min_lift: 1, max_levels: 1, min_size: 400, "
    "max_rules: 1, permutations: 0}"
)
COHORT = "data: {path: table.csv, outcome: attack, subject: person, cohort: village}"
ALL_LEARN = COHORT + "\nsplit: {validation_fraction: 0}"
PANEL = "data: {path: table.csv, outcome: group, subject: subject}"
# Each has the words of `simulate`, a config, and a command.
JOBS = {
    "`run`, 24,000 rows": ("cohort --people 840", COHORT, ["run"]),
    "`run`, 500,000 rows": ("cohort --people 17500", COHORT, ["run"]),
    "A proof by lift": ("cohort --people 420", ALL_LEARN, ["mine-rules", "--set", PROOF]),
    "`run`, panel of 20,000 × 40": ("panel --subjects 20000 --antigens 40 --raw", PANEL, ["run"]),
    "`search-codes`, 500 × 18": ("panel --subjects 500", PANEL, ["search-codes"]),
}


def record(arguments: list[str]) -> None:
    """Run a command as on many cores, but one task at a time. Print the times, stage by stage."""
    from relspace_cli.runtime import workers

    stages, busy = [], []

    def in_turn(task, items, stop, jobs, *_):
        spread = jobs > 1 and not busy
        stages.append(stage := [])
        for item in items:
            if stop():
                return
            start = time.process_time()
            busy.extend([item] * spread)
            result = task(item)
            if spread:
                busy.pop()
                stage.append(time.process_time() - start)
            yield result

    def forked(task, items, stop, jobs, meanwhile):
        """What the first process does meanwhile is one more task."""
        work = in_turn(lambda x: task(*x) if x else meanwhile(), [(), *zip(items)], stop, jobs)
        next(work, None)
        yield from work

    workers.on_threads, workers.on_forks = in_turn, forked
    from relspace_cli.cli import main

    sys.argv[1:] = [*arguments, "--jobs", str(CORES)]
    try:
        main()
    finally:
        print(json.dumps([time.process_time(), stages]))


def makespan(stage: list[float]) -> float:
    free_at = [0.0] * CORES
    for seconds in stage:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def project(job: str) -> tuple[str, ...]:
    simulation, settings, (name, *options) = JOBS[job]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table, config = folder / "table.csv", folder / "study.yaml"
        measure([*RELSPACE, "simulate", *simulation.split(), "--seed", "24", "--out", table])
        config.write_text(settings)
        command = [name, config, *options, "--out", folder / "out"]
        two = measure([*RELSPACE, *command, "--jobs", "2"]).seconds
        one = measure([*RELSPACE, *command, "--jobs", "1"]).seconds
        recording = [sys.executable, "-m", __spec__.name, "--record", *command]
        output = subprocess.run(recording, capture_output=True, check=True).stdout
    total, stages = json.loads(output.splitlines()[-1])
    serial = total - sum(map(sum, stages))
    gain = total / (serial + sum(map(makespan, stages)))
    return job, f"{two:.1f}", f"{one / two:.2f}", f"{serial / total:.0%}", f"{gain:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", type=int, help="the jobs' numbers, from 0")
    parser.add_argument("--record", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.record:
        record(given.record)
    else:
        jobs = [job for i, job in enumerate(JOBS) if not given.only or i in given.only]
        header = ("Job", "2 cores, s", "Their gain", "Serial", f"Projected gain on {CORES}")
        print_table("The gain from more cores", header, map(project, jobs))
