"""The test against chance: the whole pipeline again, on groups shuffled between subjects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.panels.classification.evaluation import (
    HeldOut,
    Splits,
    deal,
    repeat_count,
    shuffled_groups,
)
from relspace_cli.panels.classification.performance import Score
from relspace_cli.panels.classifiers.all_pairs import Pairs
from relspace_cli.panels.pipeline import Learning, Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Interrupted, Runner

MAX_SAMPLING_RATIO = 1.5  # between two groups' mean rows per cluster
BATCH = 8  # shuffles of all-pairs in one pass
MAX_FOLDS, FOLDS_IF_LARGE, LARGE = 10, 3, 2000  # rows; two thirds of that many train well enough
REPEATED_ROWS = 200  # a smaller panel is cross-validated repeatedly, up to this many rows in all


@dataclass(frozen=True)
class PermutationTest:
    observed: float  # the real groups' balanced accuracy, measured just as each shuffle's is
    null: Sequence[float]  # that of each shuffle that was run
    matches: Sequence[bool]  # whether it did as well as the real groups
    p_value: float
    stopped_early: bool


@dataclass(frozen=True, eq=False)
class Refitting:
    """Any classifier, on new folds for each shuffle."""

    design: PanelDesign
    recipe: Recipe
    runner: Runner

    def accuracies(self, shuffles: range) -> list[float]:
        return [self._accuracy(*deal(self.design, self.recipe, each)) for each in shuffles]

    def _accuracy(self, groups: np.ndarray, folds: np.ndarray) -> float:
        predicted = np.empty_like(groups)
        for fold in range(folds.max() + 1):
            new, rows = folds == fold, np.flatnonzero(folds != fold)
            learning = Learning(self.design, rows, groups, self.recipe, self.runner, fold + 1)
            model = learning.fit(self.recipe.settings.method)
            predicted[new] = learning.scores(model, new).argmax(axis=1)
        return Score.of(groups, predicted, self.design.panel.group_count).balanced


class SharedPairs:
    """all-pairs, with each fold's features and factors worked out once for all shuffles.

    The folds must then be dealt without regard to the groups, or they would suit the real ones
    best. The real groups are scored on those same folds, so the test stays exact.
    """

    def __init__(self, design: PanelDesign, recipe: Recipe, runner: Runner) -> None:
        groups = design.panel.groups
        count = min(recipe.settings.folds, FOLDS_IF_LARGE if len(groups) > LARGE else MAX_FOLDS)
        repeats = min(repeat_count(design, recipe), max(REPEATED_ROWS // len(groups), 1))
        random = generator(recipe.seed, "folds for the shuffles")
        folds = np.array(
            [design.folds(np.zeros_like(groups), count, random) for _ in range(repeats)]
        )
        self.splits = Splits(design, recipe, folds, runner)
        self.prepared = runner.map(_prepare, self.splits, self.splits.numbers)

    def accuracies(self, shuffles: range) -> list[float]:
        splits, count = self.splits, self.splits.design.panel.group_count
        labellings = np.array(
            [shuffled_groups(splits.design, splits.recipe, x)[0] for x in shuffles]
        )
        members = np.eye(count)[labellings.T]
        scores = [
            pairs.scores_for_each(members[~splits.new_rows(split)])
            for split, pairs in enumerate(self.prepared)
        ]
        answers = splits.gathered(scores).sum(axis=0).argmax(axis=2).T
        return [Score.of(*pair, count).balanced for pair in zip(labellings, answers, strict=True)]


def _prepare(splits: Splits, split: int) -> Pairs:
    learning, new = splits.learning(split), splits.new_rows(split)
    features = learning.features("readings").astype(np.float32)  # twice as fast, and ample here
    return Pairs(np.vstack([features[~new], features[new]]), splits.design.units[~new])


def shares_factors(recipe: Recipe) -> bool:
    """A count of the best antigens depends on the groups, and so then does every kernel."""
    return recipe.settings.method == "all-pairs" and not isinstance(recipe.choice, int)


def against_chance(
    design: PanelDesign, recipe: Recipe, real: HeldOut, runner: Runner
) -> PermutationTest:
    """The permutation p-value, with Besag and Clifford's (1991) early stop.

    Once `stop_after` shuffles have done as well as the real groups, their share of the shuffles
    run is a valid p-value. Shuffles count in their own order, whichever core finishes first.

    If one group was sampled more often than another, no shuffle has the real groups' shape, and
    the test is too lenient. On one row per subject it is exact, so a shuffle then also counts if
    it does as well there.
    """
    settings, shared = recipe.settings, shares_factors(recipe)
    kind = SharedPairs if shared else Refitting
    whole = kind(design, recipe, runner)
    bars = [(whole, whole.accuracies(range(1))[0] if shared else real.first_score.balanced)]
    if design.one_group_each and design.sampling_ratio > MAX_SAMPLING_RATIO:
        thinned = kind(*_one_row_each(design, recipe), runner)
        bars.append((thinned, thinned.accuracies(range(1))[0]))
    shuffles, size = range(1, settings.permutations + 1), BATCH if shared else 1
    batches = [shuffles[start : start + size] for start in range(0, len(shuffles), size)]
    null: list[float] = []
    matches: list[bool] = []

    def settled() -> bool:
        return sum(matches) == settings.stop_after

    if recipe.searches_exhaustively:
        results = Runner().stream(_shuffled_scores, bars, batches, until=settled)
    else:
        label, processes = "Shuffled groups", recipe.has_slow_inner_classifier
        results = runner.stream(
            _shuffled_scores, bars, batches, label, processes, settled, forks=True
        )
    for balanced, as_good in (score for batch in results for score in batch):
        if not settled():
            null.append(balanced)
            matches.append(as_good)
    if settled():
        p_value, early = sum(matches) / len(null), len(null) < len(shuffles)
        return PermutationTest(bars[0][1], null, matches, p_value, early)
    if len(null) < len(shuffles):
        raise Interrupted
    return PermutationTest(bars[0][1], null, matches, (sum(matches) + 1) / (len(null) + 1), False)


def _shuffled_scores(
    bars: Sequence[tuple[Refitting | SharedPairs, float]], shuffles: range
) -> list[tuple[float, bool]]:
    """Each one's balanced accuracy on the first design, and whether it reaches any one's bar."""
    scores = np.array([pipeline.accuracies(shuffles) for pipeline, _ in bars])
    reached = np.any(np.array([bar for _, bar in bars]) <= scores.T, axis=1)
    return [(float(score), bool(hit)) for score, hit in zip(scores[0], reached, strict=True)]


def _one_row_each(design: PanelDesign, recipe: Recipe) -> tuple[PanelDesign, Recipe]:
    rows = design.starts + generator(recipe.seed, "one row each").integers(design.sizes)
    rule = replace(recipe.rule, values=recipe.rule.values[rows])
    return PanelDesign(design.panel.take(rows)), replace(recipe, rule=rule)
