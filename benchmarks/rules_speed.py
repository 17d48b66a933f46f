"""The time and memory of `mine-rules`: at the paper's size, at start-up, and at scale."""

import os
import statistics
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.measure import RELSPACE, Run, measure, print_table
from benchmarks.rules_setup import Bench, open_bench
from relspace_cli.commands.cohort import Cohort
from relspace_cli.commands.experiment import Experiment
from relspace_cli.rules.hypercube import hypercube
from relspace_cli.rules.mining import mine, prepare
from relspace_cli.runtime.tasks import Runner
from relspace_cli.tables.split import Part

Row = tuple[str, str, str]
NO_CHECKS = {"permutations": 0}


def row(case: str, run: Run) -> Row:
    return case, f"{run.seconds:.2f} s", f"{run.megabytes:,.0f} MB"


def paper(bench: Bench) -> Iterator[Row]:
    yield row("`relspace --help`", measure([*RELSPACE, "--help"], repeats=5))
    yield row("12,000 rows, all seeds", bench.mine(bench.paper_config(NO_CHECKS), repeats=3)[0])
    yield row("The same, with the default chance checks", bench.mine(bench.paper_config({}))[0])


def first_run(bench: Bench) -> Iterator[Row]:
    for search in ("hypercube", "exact"):
        os.environ["NUMBA_CACHE_DIR"] = str(bench.folder / search)
        config = bench.config("monica", NO_CHECKS | {"search": search, "max_rules": 1})
        yield row(f"First run of {search} search, with compilation", bench.mine(config)[0])
    del os.environ["NUMBA_CACHE_DIR"]


def cores(bench: Bench) -> Iterator[Row]:
    """Inside one process, so that start-up, which no core can share, is left out."""
    experiment = Experiment.open(bench.paper_config({}), bench.folder, 1, None, ())
    settings, learning = experiment.config.rules, Cohort.open(experiment).part(Part.learning)
    _, search = prepare(*learning, settings, 0)
    cases = {
        "The search": (5, lambda runner: hypercube(search, runner, lambda: False)),
        "Search and chance checks": (1, lambda runner: mine(*learning, settings, 0, runner)),
    }
    for case, (repeats, work) in cases.items():
        seconds: dict[int, list[float]] = {1: [], 2: []}
        for jobs in (1, 2) * repeats:
            start = time.perf_counter()
            work(Runner(jobs))
            seconds[jobs].append(time.perf_counter() - start)
        one, two = map(statistics.median, seconds.values())
        yield f"{case}, 1 core against 2", f"{one:.2f} s, {two:.2f} s: {one / two:.2f} times", ""


def scale(bench: Bench) -> Iterator[Row]:
    for rows in (120_000, 1_000_000, 1_200_000):
        run, result = bench.mine(bench.paper_config(NO_CHECKS, rows))
        events = result["parts"]["learning"]["events"]
        yield row(f"{rows:,} rows; {result['seeds']:,} of {events:,} events as seeds", run)
    config = bench.paper_config(NO_CHECKS)
    path = bench.folder / "cohort-12000.csv"
    table = pd.read_csv(path)
    noise = np.random.default_rng(0).normal(size=(len(table), 1000 - 34)).round(2)
    table.join(pd.DataFrame(noise).add_prefix("noise_")).to_csv(path, index=False)
    yield row("12,000 rows, 1,000 variables", bench.mine(config)[0])
    path.unlink()


if __name__ == "__main__":
    with open_bench(__doc__) as bench:
        parts = {part.__name__: part for part in (paper, first_run, cores, scale)}
        rows = (line for name in bench.wanted(tuple(parts)) for line in parts[name](bench))
        print_table("Mining a synthetic cohort", ("Case", "Time", "Peak memory"), rows)
