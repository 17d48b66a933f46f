"""Held-out balanced accuracy and AUC of all-pairs and the baselines, on real panels.

    python -m benchmarks.panel_accuracy DATA_FOLDER [--sets tuned untouched] [--seeds N]

Each task is run as `relational-classify` runs it by default, less the shuffles and the
smallest panel. `panel_tasks.py`
says which tasks were tuned on.
"""

import argparse
import os
from pathlib import Path

import pandas as pd

from benchmarks.measure import print_table
from benchmarks.panel_tasks import Task, tuned, untouched
from relspace_cli.api import RelationalClassifier
from relspace_cli.config.classifiers import CLASSIFIERS

SETS = {"tuned": tuned, "untouched": untouched}
FIGURES = {"balanced_accuracy": "Balanced accuracy", "auc": "AUC"}


def figures(task: Task, seed: int, jobs: int) -> pd.DataFrame:
    """[figure, method], all on the same folds."""
    table = task.table.dropna(subset=task.outcome)
    roles = [table[name] if name else None for name in (task.subject, task.cohort)]
    estimator = RelationalClassifier(
        permutations=0, smallest={"max_antigens": 0}, random_state=seed, n_jobs=jobs
    )
    found = estimator.evaluate(table[list(task.markers)], table[task.outcome], *roles)
    methods = {"all-pairs": found} | {
        x: found.baselines[x] for x in CLASSIFIERS if x in found.baselines
    }
    return pd.DataFrame({name: {key: its[key] for key in FIGURES} for name, its in methods.items()})


def report(title: str, results: dict[str, pd.DataFrame]) -> None:
    for key, name in FIGURES.items():
        table = pd.DataFrame({task: each.loc[key] for task, each in results.items()}).T
        table.loc["**Mean**"] = table.mean()
        rows = ([task, *(f"{x:.3f}" for x in row)] for task, row in table.iterrows())
        print_table(f"{name}, {title}", ["Task", *table.columns], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=1, help="how many to average over")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    for title in given.sets:
        results = {
            name: sum(figures(task, seed, given.jobs) for seed in range(given.seeds)) / given.seeds
            for name, task in SETS[title](given.folder).items()
        }
        report(f"the {title} tasks", results)


if __name__ == "__main__":
    main()
