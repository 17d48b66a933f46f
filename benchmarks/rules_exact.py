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
LIFT_PROOF, Z_PROOF = ONE_PROOF | BEST_LIFT, ONE_PROOF | {"objective": "z"}
LIKELIHOOD_PROOF = ONE_PROOF | {"objective": "likelihood"}
COHORTS = range(11, 16)  # the seeds of synthetic cohorts on which no setting was chosen
SEEDS = 5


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


def cohorts(bench: Bench, rules: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    """Every cut point of the paper's 11,893 rows and 34 variables."""
    for seed in COHORTS:
        config = bench.paper_config(rules | {"time_limit": 60}, 11_893, seed)
        yield row(f"Synthetic cohort {seed}, {rules['objective']}", *bench.mine(config))


def lift(bench: Bench) -> Iterator[tuple[str, ...]]:
    return cohorts(bench, LIFT_PROOF | {"min_size": 400})


def likelihood(bench: Bench) -> Iterator[tuple[str, ...]]:
    return cohorts(bench, LIKELIHOOD_PROOF)


def real(bench: Bench) -> Iterator[tuple[str, ...]]:
    yield row("malkenya, every cut point", *bench.mine(bench.config("malkenya", LIFT_PROOF)))
    yield row("malkenya, z and level sets", *bench.mine(bench.config("malkenya", Z_PROOF)))
    for table in ("malkenya", "smac"):
        config = bench.config(table, LIKELIHOOD_PROOF | {"time_limit": 30})
        yield row(f"{table}, likelihood, every cut point", *bench.mine(config))
    ours, result = bench.mine(bench.config("smac", LIFT_PROOF | {"bins": 10}), repeats=3)
    yield row("smac, 10 bins", ours, result)
    peer, its_lift = bench.peer("vikamine.py", "smac", result["min_size"], 10)
    times = f"{peer.seconds:.1f} s, {peer.seconds / ours.seconds:.1f} times as long"
    yield "smac, 10 bins, by VIKAMINE", f"{its_lift:.3f}, proved", times, f"{peer.megabytes:.0f} MB"


def misses(bench: Bench) -> Iterator[tuple[str, ...]]:
    for table in bench.wanted(TUNED_ON + UNSEEN) or TUNED_ON + UNSEEN:
        cells = []
        for rules in (LIFT_PROOF, Z_PROOF):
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
        parts = {part.__name__: part for part in (three_ranges, lift, likelihood, real)}
        if names := bench.wanted(tuple(parts)):
            rows = (line for name in names for line in parts[name](bench))
            print_table("Proofs", ("Case", "Best", "Time", "Peak memory"), rows)
        if "misses" in bench.only:  # it takes long, so it runs only when named
            header = ("Table", "By lift, single levels", "By z, with the defaults")
            print_table("Runs in which HyperCube search finds the optimum", header, misses(bench))
