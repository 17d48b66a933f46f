"""Measure relspace's error rates on synthetic studies. docs/calibration.md gives the method.

Exits with 1 if a promise is broken by more than sampling error allows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks import calibration_trials as trials
from benchmarks.measure import print_table
from relspace_cli.rules.search.settings import AUTO_SIZE_SHARE

SUBDISC = Path(__file__).parent / "peers" / "subdisc_batch.py"
SUBDISC_BATCH = 25  # cohorts for each start of Java
PROMISED_RECOVERY = ("Independent rows", "Repeated measures")
TABLES = ("null", "effect", "intervals", "recovery")


class Calibration:
    def __init__(self, options):
        self.options = options
        self.memory = joblib.Memory(options.cache, verbose=0)
        self.broken = 0

    def run(self, trial, row, tasks, *more):
        task, seed = self.memory.cache(trial), self.options.seed
        parallel = joblib.Parallel(self.options.jobs)
        return parallel(joblib.delayed(task)(row, seed, number, *more) for number in tasks)

    def share(self, results, key, at_most=None, at_least=None):
        """A share with its count, marked if a one-sided test at 1% says it misses its target."""
        values = [result[key] for result in results if result.get(key) is not None]
        if not values:
            return "-"
        count, total = sum(values), len(values)
        target, side = (at_most, "greater") if at_most else (at_least, "less")
        missed = bool(target and binomtest(count, total, target, side).pvalue < 0.01)
        self.broken += missed
        return f"{count / total:.1%} ({count}/{total})" + " MISSED" * missed

    def null(self):
        def cells(row):
            results = self.run(trials.null_trial, row, range(self.options.cohorts))
            ours = (self.share(results, key, at_most=0.05) for key in ("validated", "p_search"))
            return row, *ours, self.share(results, "paper")

        header = ("Design", "Any rule validated", "Any p_search <= 0.05", "The paper's protocol")
        print_table("No true effect", header, map(cells, trials.DESIGNS))

    def effect(self):
        results = {
            row: self.run(trials.effect_trial, row, range(self.options.cohorts))
            for row in trials.DESIGNS
        }
        print_table(
            "One true rule among noise variables",
            ("Design", "Any rule validated", "Noise in a rule", "Noise called supported"),
            (
                (
                    row,
                    self.share(found, "validated"),
                    self.share(found, "noise_offered"),
                    self.share(found, "noise_supported", at_most=0.05),
                )
                for row, found in results.items()
            ),
        )
        self.coverage("the first mined rule", trials.RATIOS, results)

    def intervals(self):
        numbers = range(5 * self.options.cohorts)  # no search is needed, so these are cheap
        results = {row: self.run(trials.interval_trial, row, numbers) for row in trials.DESIGNS}
        self.coverage("the planted rule", trials.RATIOS, results)
        self.coverage("models and rivals", ("main effect", "interaction", "lift_ratio"), results)

    def coverage(self, title, keys, results):
        print_table(
            f"95% intervals that cover the truth: {title}",
            ("Design", *keys),
            (
                (row, *(self.share(found, key, at_least=0.93) for key in keys))
                for row, found in results.items()
            ),
        )

    def recovery(self):
        def cells(row):
            results = self.run(trials.recovery_trial, row, range(self.options.cohorts))
            numbers = range(self.options.subdisc_cohorts if self.options.peers else 0)
            batches = [numbers[start : start + SUBDISC_BATCH] for start in numbers[::SUBDISC_BATCH]]
            peer = self.run(subdisc_trials, row, batches, self.options.peers)
            return (
                row,
                self.share(results, "recovered"),
                self.share(results, "validated", at_least=0.9 * (row in PROMISED_RECOVERY)),
                self.share([result for batch in peer for result in batch], "recovered"),
                self.share(results, "cart"),
            )

        header = ("Planted", "Recovered", "and validated", "SubDisc recovered", "CART recovered")
        print_table("Recovery at the paper's size", header, map(cells, trials.PLANTINGS))


def subdisc_trials(row, seed, numbers, python):
    """SubDisc on the same learning rows, with missing values filled, since it mishandles them."""
    with tempfile.TemporaryDirectory() as folder:
        planted = {}
        for number in numbers:
            _, learning, boxes = trials.recovery_study(row, seed, number)
            table = {name: _filled(column) for name, column in learning.variables.items()}
            path = Path(folder) / f"{number}.csv"
            pd.DataFrame(table | {"event": learning.events * 1}).to_csv(path, index=False)
            planted[path] = boxes
        command = [python, SUBDISC, str(AUTO_SIZE_SHARE), *planted]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [
        {"recovered": trials.recovers(np.isin(np.arange(len(boxes[0])), json.loads(line)), boxes)}
        for line, boxes in zip(lines, planted.values(), strict=True)
    ]


def _filled(column):
    if column.kind == "numeric":
        return np.nan_to_num(column.values, nan=np.nanmedian(column.values))
    return np.array([*column.levels, "unknown"])[column.codes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--cohorts", type=int, default=200, help="simulated for each row")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has pysubdisc")
    parser.add_argument("--subdisc-cohorts", type=int, default=200, help="the first of each row")
    parser.add_argument("--seed", type=int, default=2011)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count())
    parser.add_argument("--cache", metavar="DIR", help="keep each cohort's result, to resume")
    calibration = Calibration(parser.parse_args())
    for table in calibration.options.tables:
        getattr(calibration, table)()
    return bool(calibration.broken)


if __name__ == "__main__":
    sys.exit(main())
