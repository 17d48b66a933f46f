"""The HyperCube search against SubDisc, on rules of 4 variables and at least 3.4% of the rows."""

from collections.abc import Iterator
from typing import Any

from benchmarks.measure import print_table
from benchmarks.rules_setup import (
    BEST_LIFT,
    BEST_Z,
    MEASUREMENTS,
    MEASUREMENTS_TUNED_ON,
    TUNED_ON,
    UNSEEN,
    Bench,
    open_bench,
)

# Beam width and cut points, from the quickest to the most thorough.
SETTINGS = ((10, 64), (100, 8), (100, "best"), (100, 64), (100, "all"), (2000, 64))
MEASUREMENT_SETTINGS = ((10, 64), (10, "best"), (100, 64))  # the others take minutes each


def compare(bench: Bench, tables: list[str], rules: dict[str, Any]) -> Iterator[tuple[object, ...]]:
    """SubDisc's time is that of its quickest setting that reaches its own best score."""
    for table in tables:
        ours, result = bench.mine(bench.config(table, rules), "--jobs", "2", repeats=3)
        settings = MEASUREMENT_SETTINGS if table in MEASUREMENTS else SETTINGS
        runs = {x: bench.peer("subdisc.py", table, result["min_size"], *x) for x in settings}
        best = max(score for _, score in runs.values())
        seconds, (width, cuts) = min(
            ((run.seconds, x) for x, (run, score) in runs.items() if score >= best - 1e-9),
            key=lambda pair: pair[0],
        )
        yield (
            table if table in TUNED_ON + MEASUREMENTS_TUNED_ON else f"{table} (unseen)",
            f"{result['parts']['learning']['rows']:,}",
            f"{result['rules'][0][rules['objective']]:.3f}",
            f"{ours.seconds:.2f} s",
            f"{best:.3f}",
            f"{seconds:.2f} s ({width}, {cuts})",
            f"{seconds / ours.seconds:.1f}",
        )


if __name__ == "__main__":
    with open_bench(__doc__) as bench:
        header = (
            "Table",
            "Rows",
            "Score",
            "Time",
            "SubDisc's",
            "Its time (beam, cuts)",
            "Speed-up",
        )
        if tables := bench.wanted(TUNED_ON + UNSEEN):
            print_table("The lift of an event", header, compare(bench, tables, BEST_LIFT))
        if tables := bench.wanted(MEASUREMENTS):
            print_table("The z of a measurement", header, compare(bench, tables, BEST_Z))
