"""False findings, coverage of the intervals and power, on synthetic panels of awkward designs.

    python -m benchmarks.panel_calibration [--designs NAME...] [--parts antigens classifier]

Panels go through the tests of `select-antigens` and the pipeline of `relational-classify`. False
findings should be at most 5%, and coverage at least 93%. A figure that misses by more than its
sampling error is marked with !, and the run then fails.
"""

import argparse
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from scipy import stats

from benchmarks.measure import print_table
from benchmarks.panel_designs import ANTIGENS, PLANTED, SCENARIOS, make_panel
from relspace_cli.config.panel import RelationalConfig, SmallestConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.classification.evaluation import Splits, hold_out
from relspace_cli.panels.classification.missingness import without_telling_gaps
from relspace_cli.panels.classification.performance import Score, balanced_accuracy, held_out_units
from relspace_cli.panels.classification.permutation import against_chance
from relspace_cli.panels.pipeline import Learning, Recipe
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.effects import antigen_effects
from relspace_cli.panels.selection.rank_test import rank_test
from relspace_cli.panels.selection.scales import natural_logs
from relspace_cli.panels.smallest.choosing import smallest_panel
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA

LEAST_COVERAGE = 0.93
SHUFFLES = 39
FOLDS = 5
NEW_PEOPLE = 20  # times as many as the panel has, to find a classifier's true accuracy
Task = tuple[str, bool, str]  # the design, whether it has an effect, and the classifier
Figures = dict[str, float]


def antigens(task: Task, seed: int) -> Figures:
    scenario, effect = SCENARIOS[task[0]], task[1]
    panel = make_panel(scenario, seed, effect)
    design, cases = Design(panel), panel.groups == 1
    found = rank_test(design, SHUFFLES, seed, Runner()).p_adjusted <= ALPHA
    plain = [
        stats.mannwhitneyu(x[cases & ~np.isnan(x)], x[~cases], method="asymptotic").pvalue
        for x in panel.readings.T
    ]
    rival = np.array(plain) <= ALPHA / ANTIGENS
    if not effect:
        return {"A false antigen": found.any(), "Plain Wilcoxon: false": rival.any()}
    figures = {"Planted found": found[:PLANTED].mean(), "Wilcoxon: found": rival[:PLANTED].mean()}
    effects = antigen_effects(design, natural_logs(panel.readings, "linear"), [ALPHA])[0]
    shifts = np.where(np.arange(ANTIGENS) < PLANTED, scenario.effect, 0)
    areas = stats.norm.cdf(shifts / np.sqrt(2))
    # With calls, or age in the readings, only the AUCs of the other antigens are known.
    known = shifts == 0 if scenario.calls or scenario.age else shifts > 0
    figures["AUC covered"] = _covered(effects.auc[1:, 1], areas)[known].mean()
    if not scenario.calls:
        figures["Fold covered"] = _covered(effects.fold_change[1:, 1], np.exp(shifts)).mean()
    return figures


def classifier(task: Task, seed: int) -> Figures:
    scenario, effect, method = SCENARIOS[task[0]], task[1], task[2]
    panel, runner = without_telling_gaps(make_panel(scenario, seed, effect), seed)[0], Runner()
    # Stopping at this match decides p <= 0.05 exactly as all the shuffles would.
    settings = RelationalConfig(
        method=method, folds=FOLDS, repeats=1, permutations=SHUFFLES, stop_after=2
    )
    design, recipe = (
        Design(panel),
        Recipe(CutoffRule.of(panel.readings), "otsu", (), settings, seed),
    )
    held_out = hold_out(design, recipe, runner)
    beats = against_chance(design, recipe, held_out, runner).p_value <= ALPHA
    smallest = smallest_panel(Splits(design, recipe, held_out.folds, runner), SmallestConfig())
    whole = balanced_accuracy(panel.groups, held_out.predicted, held_out_units(design))
    new = without_telling_gaps(make_panel(scenario, seed, effect, NEW_PEOPLE), seed)[0]
    learned = Learning(design, panel.rows, panel.groups, recipe, runner).fit(method)
    truths = [
        Score.of(new.groups, model.predict(new, new.rows), 2).balanced
        for model in (learned, smallest.model)
    ]
    small = smallest.nested.balanced_accuracy
    return {
        "Effect found" if effect else "A false finding": beats,
        "Accuracy covered": _covered(whole.interval, truths[0]),
        "Optimism": whole.value - truths[0],
        "Smallest covered": _covered(small.interval, truths[1]),
        "Its optimism": small.value - truths[1],
    }


def _covered(ends, truth):
    return (ends[0] <= truth) & (truth <= ends[1])


def cell(heading: str, values: list[float]) -> str:
    if not values:
        return ""
    misses = False
    if heading.startswith("A false"):
        misses = stats.binom.sf(sum(values) - 1, len(values), ALPHA) < 0.01
    elif heading.endswith("covered"):
        misses = stats.binom.cdf(round(sum(values)), len(values), LEAST_COVERAGE) < 0.01
    return f"{np.mean(values):.1%}{' !' if misses else ''}"


# Each part's trial, its numbers of panels without and with an effect, and its columns.
PARTS = {
    "antigens": (
        antigens,
        (400, 100),
        "A false antigen|Planted found|Fold covered|AUC covered|Plain Wilcoxon: false|"
        "Wilcoxon: found",
    ),
    "classifier": (
        classifier,
        (150, 50),
        "A false finding|Effect found|Accuracy covered|Optimism|Smallest covered|Its optimism",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--method", default="all-pairs", help="as relational.method")
    parser.add_argument("--times", type=float, default=1, help="multiplies the numbers of panels")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    runner, missed = Runner(given.jobs), False
    for part in given.parts:
        trial, counts, header = PARTS[part]
        counts, headings, rows = [round(x * given.times) for x in counts], header.split("|"), []
        for name in given.designs:
            results = []
            for effect, count in zip((False, True), counts, strict=True):
                task = name, effect, given.method
                results += runner.map(trial, task, range(count), processes=True)
            cells = [cell(key, [x[key] for x in results if key in x]) for key in headings]
            rows.append([name, *cells])
            missed |= any(text.endswith("!") for text in cells)
        title = f"Synthetic panels, {counts[0]} of noise and {counts[1]} with an effect: {part}"
        print_table(title, ["Design", *headings], rows)
    raise SystemExit(int(missed))


if __name__ == "__main__":
    main()
