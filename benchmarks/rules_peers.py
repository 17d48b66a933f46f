"""The HyperCube search against SubDisc, on the best lift of 4 variables and 3.4% of the rows."""

from collections.abc import Iterator

from benchmarks.measure import print_table
from benchmarks.rules_setup import BEST_LIFT, TUNED_ON, UNSEEN, Bench, open_bench

# Beam width and cut points, from the quickest to the most thorough.
SETTINGS = ((10, 64), (100, 8), (100, "best"), (100, 64), (100, "all"), (2000, 64))


def compare(bench: Bench) -> Iterator[tuple[object, ...]]:
    for table in bench.wanted(TUNED_ON + UNSEEN):
        ours, result = bench.mine(bench.config(table, BEST_LIFT), "--jobs", "2", repeats=3)
        runs = {x: bench.peer("subdisc.py", table, result["min_size"], *x) for x in SETTINGS}
        best = max(lift for _, lift in runs.values())
        seconds, (width, cuts) = min(
            ((run.seconds, x) for x, (run, lift) in runs.items() if lift >= best - 1e-9),
            key=lambda pair: pair[0],
        )
        yield (
            table + " (unseen)" * (table in UNSEEN),
            f"{result['parts']['learning']['rows']:,}",
            f"{result['rules'][0]['lift']:.3f}",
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
            "Lift",
            "Time",
            "SubDisc's lift",
            "Its time (beam, cuts)",
            "Speed-up",
        )
        print_table("Against SubDisc", header, compare(bench))
