"""The time and memory of mining by the paper's z: at the paper's size, at start-up and at scale."""

import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.measure import RELSPACE, Run, measure, print_table
from benchmarks.rules_setup import Bench, open_bench
from relspace_cli.commands.experiment import Experiment
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.search.hypercube import hypercube
from relspace_cli.rules.split import Split
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.split import Part

Row = tuple[str, str, str]
BY_Z = {"objective": "z"}
NO_CHECKS = BY_Z | {"permutations": 0}


def row(case: str, run: Run) -> Row:
    return case, f"{run.seconds:.2f} s", f"{run.megabytes:,.0f} MB"


def paper(bench: Bench) -> Iterator[Row]:
    yield row("`relspace --help`", measure([*RELSPACE, "--help"], repeats=5))
    yield row("12,000 rows, all seeds", bench.mine(bench.paper_config(NO_CHECKS), repeats=3)[0])
    yield row("The same, with the default chance checks", bench.mine(bench.paper_config(BY_Z))[0])


def first_run(bench: Bench) -> Iterator[Row]:
    for search in ("hypercube", "exact"):
        os.environ["NUMBA_CACHE_DIR"] = str(bench.folder / search)
        config = bench.config("monica", NO_CHECKS | {"search": search, "max_rules": 1})
        yield row(f"First run of {search} search, with compilation", bench.mine(config)[0])
    del os.environ["NUMBA_CACHE_DIR"]


def cores(bench: Bench) -> Iterator[Row]:
    """Inside one process, so that start-up, which no core can share, is left out."""
    experiment = Experiment.open(bench.paper_config(BY_Z), bench.folder, 1, None, ())
    settings, learning = (
        experiment.config.rules,
        Split.of(experiment.study, experiment.config).part(Part.learning),
    )
    _, search = prepare(learning, settings, 0)
    cases = {
        "The search": (5, lambda runner: hypercube(search, runner, lambda: False)),
        "Search and chance checks": (1, lambda runner: mine(learning, settings, 0, runner)),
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
    for rows in (120_000, 1_000_000):
        run, result = bench.mine(bench.paper_config(NO_CHECKS, rows))
        events = result["parts"]["learning"]["events"]
        yield row(f"{rows:,} rows; {result['seeds']:,} of {events:,} events as seeds", run)
    yield row("12,000 rows, 1,000 variables", bench.mine(widened(bench, 12_000))[0])


def widened(bench: Bench, rows: int) -> Path:
    """A config for the synthetic cohort with noise added, up to 1,000 variables."""
    config = yaml.safe_load(bench.paper_config(NO_CHECKS, rows).read_text())["data"]
    table = pd.read_csv(bench.folder / config.pop("path"))
    noise = np.random.default_rng(0).normal(size=(len(table), 1000 - 34)).round(2)
    wide = table.join(pd.DataFrame(noise).add_prefix("noise_"))
    wide.to_csv(bench.folder / "wide.csv", index=False)
    return bench.config("wide", NO_CHECKS, **config)


def evidence(bench: Bench) -> Iterator[Row]:
    """With half of the subjects held out, so 24,000 rows are the paper's size."""
    cases = {
        "24,000 rows": lambda: bench.paper_config(NO_CHECKS, 24_000),
        "1,000,000 rows": lambda: bench.paper_config(NO_CHECKS, 1_000_000),
        "24,000 rows, 1,000 variables": lambda: widened(bench, 24_000),
    }
    out, halved = bench.folder / "results", ("--set", "split.validation_fraction=0.5")
    for case, write_config in cases.items():
        config = write_config()
        bench.mine(config, *halved)
        for command in ("screen-variables", "validate-rules"):
            yield row(
                f"`{command}`, {case}", measure([*RELSPACE, command, config, "--out", out, *halved])
            )


if __name__ == "__main__":
    with open_bench(__doc__) as bench:
        parts = {part.__name__: part for part in (paper, first_run, cores, scale)}
        if "evidence" in bench.only:  # it takes long, so it runs only when named
            parts["evidence"] = evidence
        rows = (line for name in bench.wanted(tuple(parts)) for line in parts[name](bench))
        print_table("Mining a synthetic cohort", ("Case", "Time", "Peak memory"), rows)
