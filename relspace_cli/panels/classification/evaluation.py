"""Cross-validation by subject, with everything learned inside each training fold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.panels.classification.performance import Score
from relspace_cli.panels.code_search.search import count_spaces, seconds_per_space
from relspace_cli.panels.pipeline import Inputs, Learning, Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

MAX_REPEATS = 5
STEADY = 300  # subjects; from here on, one cross-validation hardly moves with the seed


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each row's probabilities are averaged over the repeats, and its answer follows from those."""

    folds: np.ndarray  # [repeat, row]
    learned: Sequence[Inputs]  # what the classifier read, by split
    probabilities: np.ndarray  # [row, group]
    predicted: np.ndarray
    score: Score
    first_score: Score  # of the first repeat alone


@dataclass(frozen=True, eq=False)
class Splits:
    """The training sets of a repeated cross-validation, numbered by repeat and then by fold."""

    design: PanelDesign
    recipe: Recipe
    folds: np.ndarray  # [repeat, row]
    runner: Runner  # for a search within a fold

    @property
    def numbers(self) -> range:
        return range(len(self.folds) * self.fold_count)

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    def new_rows(self, split: int) -> np.ndarray:
        repeat, fold = divmod(split, self.fold_count)
        return self.folds[repeat] == fold

    def learning(self, split: int) -> Learning:
        rows, groups = np.flatnonzero(~self.new_rows(split)), self.design.panel.groups
        repeats = len(self.folds)
        return Learning(self.design, rows, groups, self.recipe, self.runner, split + 1, repeats)

    def gathered(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        """[repeat, row, ...] from what each split says of its new rows."""
        whole = np.empty((*self.folds.shape, *parts[0].shape[1:]), parts[0].dtype)
        for split, part in enumerate(parts):
            whole[split // self.fold_count, self.new_rows(split)] = part
        return whole


def hold_out(design: PanelDesign, recipe: Recipe, runner: Runner) -> HeldOut:
    panel = design.panel
    splits = Splits(design, recipe, repeated_folds(design, recipe), runner)
    if recipe.searches_exhaustively:  # the search fills the cores
        results = [_fold(splits, split) for split in splits.numbers]
    else:
        processes = recipe.has_slow_inner_classifier
        results = runner.map(_fold, splits, splits.numbers, "Held-out folds", processes)
    learned, probabilities, answers = zip(*results, strict=True)
    mean, answered = splits.gathered(probabilities).mean(axis=0), splits.gathered(answers)
    predicted = answered[0]
    if len(answered) > 1:
        predicted = (mean / np.bincount(panel.groups)).argmax(axis=1)
    score, first = (Score.of(panel.groups, x, panel.group_count) for x in (predicted, answered[0]))
    return HeldOut(splits.folds, learned, mean, predicted, score, first)


def _fold(splits: Splits, split: int) -> tuple[Inputs, np.ndarray, np.ndarray]:
    learning = splits.learning(split)
    model = learning.calibrated(learning.fit(splits.recipe.settings.method))
    scores, calibration = (
        learning.scores(model, splits.new_rows(split)),
        model.classifier.calibration,
    )
    assert calibration
    return model.inputs, calibration.probabilities(scores), scores.argmax(axis=1)


def repeat_count(design: PanelDesign, recipe: Recipe) -> int:
    settings = recipe.settings
    if settings.folds >= design.unit_count:  # every repeat would leave each unit out alone
        return 1
    if settings.repeats != "auto":
        return settings.repeats
    if settings.method == "sorted-pairs":
        return 1
    return min(math.ceil(STEADY / design.panel.subject_count), MAX_REPEATS)


def repeated_folds(design: PanelDesign, recipe: Recipe) -> np.ndarray:
    """[repeat, row]. With more folds than subjects, each subject is one."""
    groups, count = design.panel.groups, recipe.settings.folds
    later = (
        design.folds(groups, count, generator(recipe.seed, "repeated folds", repeat))
        for repeat in range(1, repeat_count(design, recipe))
    )
    return np.array([deal(design, recipe, 0)[1], *later])


def deal(design: PanelDesign, recipe: Recipe, shuffle: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group and fold in the numbered shuffle."""
    groups, random = shuffled_groups(design, recipe, shuffle)
    return groups, design.folds(groups, recipe.settings.folds, random)


def shuffled_groups(
    design: PanelDesign, recipe: Recipe, shuffle: int
) -> tuple[np.ndarray, np.random.Generator]:
    """And the rest of that shuffle's random stream. Number 0 has the real groups."""
    random = generator(recipe.seed, "folds and shuffles", shuffle)
    return design.shuffled(random) if shuffle else design.panel.groups, random


def exhaustive_cost(design: PanelDesign, recipe: Recipe) -> tuple[int, float]:
    """About how many spaces a whole run will score, and in how many seconds of one core.

    Each fold selects its own antigens, and one more multiplies its search by 50 or so.
    """
    panel, settings = design.panel, recipe.settings
    searches = [(panel.rows, panel.groups, 1.0)]
    tried = min(settings.permutations, 5)
    for shuffle in range(tried + 1 if settings.folds else 0):
        groups, folds = deal(design, recipe, shuffle)
        times = settings.permutations / tried if shuffle else repeat_count(design, recipe)
        searches += [(np.flatnonzero(folds != k), groups, times) for k in range(folds.max() + 1)]
    tallies = [
        (Learning(design, rows, groups, recipe, Runner()).tally(), times)
        for rows, groups, times in searches
    ]
    spaces = sum(
        times * count_spaces(tally.patterns.shape[1], settings.code_count)
        for tally, times in tallies
    )
    longest = max((tally for tally, _ in tallies), key=lambda tally: tally.patterns.shape[1])
    return round(spaces), spaces * seconds_per_space(longest, settings)
