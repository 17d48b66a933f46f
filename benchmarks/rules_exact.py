"""The time that proofs take, and how often the HyperCube search misses the proved optimum."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import RELSPACE, Run, measure, print_table
from benchmarks.rules_setup import BEST_LIFT, TUNED_ON, UNSEEN, Bench, open_bench
from relspace_cli.commands.experiment import Experiment
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.search.hypercube import hypercube
from relspace_cli.rules.split import Split
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.split import Part

ONE_PROOF = {"search": "exact", "max_rules": 1, "permutations": 0}
LIFT_PROOF = BEST_LIFT | ONE_PROOF
SEEDS = 10


def row(case: str, run: Run, result: dict[str, Any]) -> tuple[str, ...]:
    proof = result["certificate"]
    status = "proved" if proof["optimal"] else f"within {proof['gap']:.1%}"
    return case, f"{proof['best']:.3f}, {status}", f"{run.seconds:.1f} s", f"{run.megabytes:.0f} MB"


def three_ranges(bench: Bench) -> Iterator[tuple[str, ...]]:
    """The search that the paper put at 5,678 days, on synthetic rows of the same shape."""
    rng, rows = np.random.default_rng(0), 23_832
    age, year, infections = (rng.integers(values, size=rows) for values in (98, 19, 45))
    risk = np.where((age <= 20) & (year <= 13) & (infections <= 25), 0.6, 0.12)
    table = {"age": age, "year": year, "infections": infections, "event": rng.random(rows) < risk}
    pd.DataFrame(table).to_csv(bench.folder / "ranges.csv", index=False)
    config = bench.config("ranges", LIFT_PROOF | {"min_size": 400})
    yield row("The paper's 953,949,150 combinations", *bench.mine(config, repeats=3))
    off = "validate={rivals: false, regression: false, resamples: 0, detailed: 0}"
    run = measure(
        [*RELSPACE, "validate-rules", config, "--out", bench.folder / "results", "--set", off]
    )
    yield "The same, counted one by one in `validate-rules`", "", f"{run.seconds:.1f} s", ""


def paper(bench: Bench) -> Iterator[tuple[str, ...]]:
    for bins in (16, 32, "all"):
        config = bench.paper_config(LIFT_PROOF | {"min_size": 400, "bins": bins, "time_limit": 115})
        yield row(f"Synthetic, 12,000 rows, 34 variables, bins: {bins}", *bench.mine(config))


def real(bench: Bench) -> Iterator[tuple[str, ...]]:
    yield row("malkenya, every cut point", *bench.mine(bench.config("malkenya", LIFT_PROOF)))
    yield row("malkenya, z and level sets", *bench.mine(bench.config("malkenya", ONE_PROOF)))
    ours, result = bench.mine(bench.config("smac", LIFT_PROOF | {"bins": 10}), repeats=3)
    yield row("smac, 10 bins", ours, result)
    peer, lift = bench.peer("vikamine.py", "smac", result["min_size"], 10)
    times = f"{peer.seconds:.1f} s, {peer.seconds / ours.seconds:.1f} times as long"
    yield "smac, 10 bins, by VIKAMINE", f"{lift:.3f}, proved", times, f"{peer.megabytes:.0f} MB"


def misses(bench: Bench) -> Iterator[tuple[str, ...]]:
    for table in bench.wanted(TUNED_ON + UNSEEN) or TUNED_ON + UNSEEN:
        cells = []
        for rules in (LIFT_PROOF, ONE_PROOF):
            config = bench.config(table, rules | {"frontier": "none"})
            optimum = bench.mine(config)[1]["certificate"]["best"]
            experiment = Experiment.open(config, bench.folder, None, None, ())
            learning = Split.of(experiment.study, experiment.config).part(Part.learning)
            _, search = prepare(learning, experiment.config.rules, 0)
            shortfalls = []
            for seed in range(100, 100 + SEEDS):
                pool, _ = hypercube(replace(search, seed=seed), Runner(2), lambda: False)
                shortfalls.append(1 - search.objective.value_of_score(pool.scores[0]) / optimum)
            found = int(np.sum(np.less(shortfalls, 1e-8)))
            cells.append(
                f"{found} of {SEEDS}" + f"; at worst {max(shortfalls):.2%} below" * (found < SEEDS)
            )
        yield (table + " (unseen)" * (table in UNSEEN), *cells)


if __name__ == "__main__":
    with open_bench(__doc__) as bench:
        parts = {part.__name__: part for part in (three_ranges, paper, real)}
        if names := bench.wanted(tuple(parts)):
            rows = (line for name in names for line in parts[name](bench))
            print_table("Proofs", ("Case", "Best", "Time", "Peak memory"), rows)
        if bench.wanted(("misses",)):
            header = ("Table", "By lift, single levels", "By z, with the defaults")
            print_table("Runs in which HyperCube search finds the optimum", header, misses(bench))
