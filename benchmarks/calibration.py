"""How often the default rules are the true ones, beside R's ctree. See docs/accuracy.md.

Exits with 1 if an error rate misses its target by more than sampling error allows.
"""

import argparse
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path

import joblib
from scipy.stats import binomtest

from benchmarks import rule_trials as trials
from benchmarks.measure import print_table

CTREE = Path(__file__).parent / "peers" / "ctree.R"
CTREE_BATCH = 25  # studies for each start of R
TABLES = ("recovery", "null", "paper")


class Calibration:
    def __init__(self, options):
        self.options = options
        self.designs = [x for x in trials.DESIGNS if not options.only or options.only in x]
        self.missed = 0

    def run(self, trial, name, tasks, *more):
        parallel = joblib.Parallel(self.options.jobs)
        return parallel(joblib.delayed(trial)(name, self.options.seed, x, *more) for x in tasks)

    def share(self, results, key, at_most=None, at_least=None):
        """A share with its count, marked if a one-sided test at 1% says it misses its target."""
        values = [result[key] for result in results if result.get(key) is not None]
        if not values:
            return "-"
        count, total = sum(values), len(values)
        target, side = (at_most, "greater") if at_most else (at_least, "less")
        missed = bool(target and binomtest(count, total, target, side).pvalue < 0.01)
        self.missed += missed
        return f"{count / total:.0%} ({count}/{total})" + " MISSED" * missed

    def recovery(self):
        numbers, everything = range(self.options.studies), []

        def cells(name, ours, peer):
            return (
                name,
                self.share(ours, "exact"),
                self.share(peer, "exact"),
                self.share(ours, "noise", at_most=0.05),
                self.share(ours, "covered", at_least=0.93),
                self.share(ours, "risk_covered", at_least=0.93),
            )

        def rows():
            for name in self.designs:
                batches = [numbers[start : start + CTREE_BATCH] for start in numbers[::CTREE_BATCH]]
                peer = self.run(ctree_trials, name, batches * bool(self.options.r), self.options.r)
                everything.append((self.run(trials.effect_trial, name, numbers), [*chain(*peer)]))
                yield cells(name, *everything[-1])
            for name, part in (("The first five", everything[:5]), ("All", everything)):
                yield cells(name, *([*chain(*each)] for each in zip(*part, strict=True)))

        header = ("Design", "True variables, validated", "ctree", "Noise validated")
        print_table("Planted rules", (*header, "Effect covered", "Level covered"), rows())

    def null(self):
        numbers = range(2 * self.options.studies)

        def cells(name, results):
            return name, *(self.share(results, x, at_most=0.05) for x in ("resampling", "held_out"))

        def rows():
            everything = []
            for name in self.designs:
                everything += (results := self.run(trials.null_trial, name, numbers))
                yield cells(name, results)
            yield cells("All", everything)

        header = ("Design", "A rule validated by resampling", "On a held-out half")
        print_table("No true effect", header, rows())

    def paper(self):
        def cells(name):
            results = self.run(trials.paper_trial, name, range(self.options.studies))
            return (
                name,
                self.share(results, "validated", at_most=0.05),
                self.share(results, "paper"),
            )

        header = ("Design", "A rule validated", "By the paper's protocol")
        print_table("No true effect, under objective z", header, map(cells, trials.PAPER_DESIGNS))


def ctree_trials(name, seed, numbers, rscript):
    """Whether the path to ctree's node of highest z has the variables of a planted rule."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.csv" for number in numbers]
        for number, path in zip(numbers, paths, strict=True):
            trials.planted_table(name, seed, number)[0].to_csv(path, index=False)
        done = subprocess.run(
            [rscript, CTREE, *paths], check=True, stdout=subprocess.PIPE, text=True
        )
    true = trials.true_variables(trials.DESIGNS[name])
    return [{"exact": set(line.split()) in true} for line in done.stdout.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--studies", type=int, default=100, help="a design; twice as many of noise")
    parser.add_argument("--only", help="the designs whose names hold this text")
    parser.add_argument("--r", metavar="RSCRIPT", help="an Rscript that has partykit")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count())
    calibration = Calibration(parser.parse_args())
    for table in calibration.options.tables:
        getattr(calibration, table)()
    sys.exit(bool(calibration.missed))


if __name__ == "__main__":
    main()
