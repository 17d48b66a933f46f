"""False findings, coverage of the intervals and power, on synthetic panels of awkward designs.

    python -m benchmarks.panel_calibration [--designs NAME...] [--parts NAME...] [--times N]

Panels go through the tests of `select-antigens` and the pipeline of `relational-classify`. False
findings should be at most 5%, and coverage at least 93%. A figure that misses by more than its
sampling error is marked with !, and the run then fails.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from scipy import stats

from benchmarks.measure import print_table
from benchmarks.panel_designs import PLANTED, SCENARIOS, make_panel
from relspace_cli.config.panel import RelationalConfig, SmallestConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.classification.evaluation import Splits, hold_out
from relspace_cli.panels.classification.missingness import without_telling_gaps
from relspace_cli.panels.classification.performance import Score, balanced_accuracy, held_out_units
from relspace_cli.panels.classification.permutation import against_chance, shares_factors
from relspace_cli.panels.pipeline import Learning, Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.selection.effects import antigen_effects
from relspace_cli.panels.selection.optimism import clearest_share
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
    design, cases = PanelDesign(panel), panel.groups == 1
    found = rank_test(design, SHUFFLES, seed, Runner()).p_adjusted <= ALPHA
    sides = panel.readings[cases], panel.readings[~cases]
    plain = stats.mannwhitneyu(*sides, method="asymptotic", nan_policy="omit")
    rival = (
        plain.pvalue <= ALPHA / scenario.antigens
    )  # with Bonferroni's correction, blind to the design
    if not effect:
        return {"A false antigen": found.any(), "Plain Wilcoxon: false": rival.any()}
    figures = {
        "Planted found": found[:PLANTED].mean(),
        "Plain Wilcoxon: found": rival[:PLANTED].mean(),
    }
    effects = antigen_effects(design, natural_logs(panel.readings, "linear"), [ALPHA])[0]
    shifts = np.where(np.arange(scenario.antigens) < PLANTED, scenario.effect, 0)
    areas = stats.norm.cdf(shifts / np.sqrt(2))
    # With calls, or age in the readings, only the AUCs of the other antigens are known.
    known = shifts == 0 if scenario.calls or scenario.age else shifts > 0
    figures["AUC covered"] = _covered(effects.auc[1:, 1], areas)[known].mean()
    if not scenario.calls:
        figures["Fold covered"] = _covered(effects.fold_change[1:, 1], np.exp(shifts)).mean()
    return figures


def clearest(task: Task, seed: int) -> Figures:
    """How far its log fold change lies beyond the true one, in the direction that was reported."""
    scenario, effect = SCENARIOS[task[0]], task[1]
    if scenario.calls:
        return {}
    design = PanelDesign(make_panel(scenario, seed, effect))
    test = rank_test(design, SHUFFLES, seed, Runner())
    logs, top = natural_logs(design.panel.readings, "linear"), test.statistics.argmax()
    own, wide = antigen_effects(design, logs, [ALPHA, ALPHA / scenario.antigens])
    corrected = wide.shrunk(clearest_share(design, test, own.auc, seed, Runner()))
    truth = scenario.effect * effect * (top < PLANTED)
    before, after = (np.log(x.fold_change[0, 1, top]) for x in (own, corrected))
    cases = ["Effect" if effect else "Noise"]
    if effect and test.p_adjusted[top] <= ALPHA:
        cases.append("Significant")
    return {
        f"{case}: {name}": np.sign(before) * (estimate - truth)
        for case in cases
        for name, estimate in (("uncorrected", before), ("corrected", after))
    }


def _start(task: Task, seed: int) -> tuple[PanelDesign, Recipe]:
    name, effect, method = task
    panel = without_telling_gaps(make_panel(SCENARIOS[name], seed, effect), seed)[0]
    # Stopping at this match decides p <= 0.05 exactly as all the shuffles would.
    settings = RelationalConfig(
        method=method, folds=FOLDS, repeats=1, permutations=SHUFFLES, stop_after=2
    )
    return PanelDesign(panel), Recipe(CutoffRule.of(panel.readings), "otsu", (), settings, seed)


def chance(task: Task, seed: int) -> Figures:
    design, recipe = _start(task, seed)
    # The test of all-pairs scores the real groups itself.
    held_out = None if shares_factors(recipe) else hold_out(design, recipe, Runner())
    p_value = against_chance(design, recipe, held_out, Runner()).p_value
    return {"Effect found" if task[1] else "A false finding": p_value <= ALPHA}


def accuracy(task: Task, seed: int) -> Figures:
    (name, effect, method), (design, recipe), runner = task, _start(task, seed), Runner()
    panel, held_out = design.panel, hold_out(design, recipe, runner)
    whole = balanced_accuracy(panel.groups, held_out.predicted, held_out_units(design))
    learned = Learning(design, panel.rows, panel.groups, recipe, runner).fit(method)
    smallest = smallest_panel(Splits(design, recipe, held_out.folds, runner), SmallestConfig())
    # New people lose no plate.
    new = make_panel(replace(SCENARIOS[name], lost=0), seed, effect, NEW_PEOPLE)
    figures = {}
    for title, model, estimate in (
        ("Classifier", learned, whole),
        ("Smallest panel", smallest.model, smallest.nested.balanced_accuracy),
    ):
        truth = Score.of(new.groups, model.predict(new, new.rows), 2).balanced
        figures[f"{title}: covered"] = _covered(estimate.interval, truth)
        figures[f"{title}: optimism"] = estimate.value - truth
    return figures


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


class Part(NamedTuple):
    title: str
    trial: Callable[[Task, int], Figures]
    panels: tuple[int, int]  # of noise, and with an effect
    headings: tuple[str, ...]


PARTS = {
    "antigens": Part(
        "the antigens' tests and intervals",
        antigens,
        (400, 100),
        (
            "A false antigen",
            "Planted found",
            "Fold covered",
            "AUC covered",
            "Plain Wilcoxon: false",
            "Plain Wilcoxon: found",
        ),
    ),
    "clearest": Part(
        "the bias of the clearest antigen's log fold change",
        clearest,
        (50, 100),
        tuple(
            f"{case}: {name}"
            for case in ("Noise", "Effect", "Significant")
            for name in ("uncorrected", "corrected")
        ),
    ),
    "chance": Part(
        "the classifier's test against chance",
        chance,
        (200, 30),
        ("A false finding", "Effect found"),
    ),
    "accuracy": Part(
        "held-out balanced accuracy against that on new people",
        accuracy,
        (25, 25),
        (
            "Classifier: covered",
            "Classifier: optimism",
            "Smallest panel: covered",
            "Smallest panel: optimism",
        ),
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
    runner, printed = Runner(given.jobs), []

    def rows(part: Part, counts: list[int]) -> Iterator[list[str]]:
        pooled: list[Figures] = []
        for name in [*given.designs, "all"]:
            results = pooled
            if name in SCENARIOS:
                results = []
                for effect, count in zip((False, True), counts, strict=True):
                    task = name, effect, given.method
                    results += runner.map(part.trial, task, range(count), processes=True)
                pooled += results
            cells = [cell(key, [x[key] for x in results if key in x]) for key in part.headings]
            printed.extend(cells)
            yield [name, *cells]

    for part in (PARTS[name] for name in given.parts):
        counts = [round(count * given.times) for count in part.panels]
        title = f"Synthetic panels, {counts[0]} of noise and {counts[1]} with an effect"
        print_table(f"{title}: {part.title}", ["Design", *part.headings], rows(part, counts))
    raise SystemExit(any(text.endswith("!") for text in printed))


if __name__ == "__main__":
    main()
