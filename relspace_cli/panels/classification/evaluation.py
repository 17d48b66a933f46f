"""Accuracy on held-out subjects, and the same pipeline again on shuffled groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from relspace_cli.panels.code_search.search import count_spaces, seconds_per_space
from relspace_cli.panels.panel import Panel, cross_count
from relspace_cli.panels.pipeline import Model, Recipe, fit, tally_rows
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.antigens import screen
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Interrupted, Runner

MAX_SAMPLING_RATIO = 1.5  # between two groups' mean rows per subject


@dataclass(frozen=True, eq=False)
class Score:
    confusion: np.ndarray  # [true, predicted]

    @classmethod
    def of(cls, groups: np.ndarray, predicted: np.ndarray, group_count: int) -> "Score":
        return cls(cross_count(groups, predicted, (group_count, group_count)))

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced(self) -> float:
        """The mean share of each group that is found. It is rounded once, so ties stay ties."""
        pairs = zip(
            self.confusion.diagonal().tolist(), self.confusion.sum(axis=1).tolist(), strict=True
        )
        shares = [Fraction(found, size) for found, size in pairs if size]
        return float(sum(shares) / len(shares))


@dataclass(frozen=True, eq=False)
class HeldOut:
    folds: np.ndarray  # each row's
    models: Sequence[Model]  # each fold's, learned without its rows
    predicted: np.ndarray
    score: Score


@dataclass(frozen=True)
class PermutationTest:
    null: Sequence[float]  # the balanced accuracy of each shuffle that was run
    matches: Sequence[bool]  # whether it did as well as the real groups
    p_value: float
    stopped_early: bool


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model learned from every row, and the evidence on the recipe that made it."""

    design: Design
    recipe: Recipe
    model: Model
    protocol: Score  # the paper's: each row left out of a model that it helped to choose
    held_out: HeldOut | None = None
    chance: PermutationTest | None = None

    @property
    def panel(self) -> Panel:
        return self.design.panel


@dataclass(frozen=True, eq=False)
class _Run:
    design: Design
    recipe: Recipe
    groups: np.ndarray
    folds: np.ndarray
    runner: Runner  # for a search within a fold


def hold_out(design: Design, recipe: Recipe, runner: Runner, shuffle: int = 0) -> HeldOut:
    """Cross-validate by subject: on the real groups, or on those of the numbered shuffle."""
    groups, folds = _deal(design, recipe, shuffle)
    count = folds.max() + 1
    run = _Run(design, recipe, groups, folds, runner)
    if shuffle or recipe.searches_exhaustively:  # the shuffles, or the search, fill the cores
        results = [_fold(run, fold) for fold in range(count)]
    else:
        results = runner.map(_fold, run, range(count), "Held-out folds", _holds_gil(recipe))
    predicted = np.empty_like(groups)
    for fold, (_, answers) in enumerate(results):
        predicted[folds == fold] = answers
    models = [model for model, _ in results]
    score = Score.of(groups, predicted, design.panel.group_count)
    return HeldOut(folds, models, predicted, score)


def _deal(design: Design, recipe: Recipe, shuffle: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group and fold. With more folds than subjects, each subject is one."""
    random = generator(recipe.seed, "folds and shuffles", shuffle)
    groups = design.shuffled(random) if shuffle else design.panel.groups
    return groups, design.folds(groups, recipe.settings.folds, random)


def exhaustive_cost(design: Design, recipe: Recipe) -> tuple[int, float]:
    """About how many spaces a whole run will score, and in how many seconds of one core.

    Each fold selects its own antigens, and one more multiplies its search by 50 or so.
    """
    panel, settings = design.panel, recipe.settings
    searches = [(panel.rows, panel.groups, 1.0)]
    tried = min(settings.permutations, 5)
    for shuffle in range(tried + 1 if settings.folds else 0):
        groups, folds = _deal(design, recipe, shuffle)
        times = settings.permutations / tried if shuffle else 1
        searches += [(np.flatnonzero(folds != k), groups, times) for k in range(folds.max() + 1)]
    spaces, most, longest = 0.0, 0, None
    for rows, groups, times in searches:
        screening = screen(panel, rows, groups, recipe.rule, recipe.choice)
        antigens = recipe.principal(screening)
        spaces += times * count_spaces(len(antigens), settings.code_count)
        if len(antigens) > most:
            most, longest = len(antigens), tally_rows(panel, rows, groups, screening, antigens)
    assert longest
    return round(spaces), spaces * seconds_per_space(longest, settings)


def _fold(run: _Run, fold: int) -> tuple[Model, np.ndarray]:
    panel = run.design.panel
    model = fit(panel, np.flatnonzero(run.folds != fold), run.groups, run.recipe, run.runner)
    return model, model.predict(panel, np.flatnonzero(run.folds == fold))


def against_chance(
    design: Design, recipe: Recipe, real: HeldOut, runner: Runner
) -> PermutationTest:
    """The permutation p-value, with Besag and Clifford's (1991) early stop.

    Once `stop_after` shuffles have done as well as the real groups, their share of the shuffles
    run is a valid p-value. Shuffles count in their own order, whichever core finishes first.

    If one group was sampled more often than another, no shuffle has the real groups' shape, and
    the test is too lenient. On one row per subject it is exact, so a shuffle then also counts if
    it does as well there.
    """
    settings, bars = recipe.settings, [(design, recipe, real.score.balanced)]
    if design.one_group_each and design.sampling_ratio > MAX_SAMPLING_RATIO:
        thinned = _one_row_each(design, recipe)
        bars.append((*thinned, hold_out(*thinned, runner).score.balanced))
    shuffles = range(1, settings.permutations + 1)
    null: list[float] = []
    matches: list[bool] = []

    def settled() -> bool:
        return sum(matches) == settings.stop_after

    shared = bars, runner
    if recipe.searches_exhaustively:
        scores = Runner().stream(_shuffled_score, shared, shuffles, until=settled)
    else:
        label, processes = "Shuffled groups", _holds_gil(recipe)
        scores = runner.stream(_shuffled_score, shared, shuffles, label, processes, settled)
    for balanced, as_good in scores:
        if not settled():
            null.append(balanced)
            matches.append(as_good)
    if settled():
        return PermutationTest(null, matches, sum(matches) / len(null), len(null) < len(shuffles))
    if len(null) < len(shuffles):
        raise Interrupted
    return PermutationTest(null, matches, (sum(matches) + 1) / (len(null) + 1), False)


def _shuffled_score(
    shared: tuple[Sequence[tuple[Design, Recipe, float]], Runner], shuffle: int
) -> tuple[float, bool]:
    """A shuffle's balanced accuracy on the first design, and whether it reaches any one's bar."""
    bars, runner = shared
    scores = []
    for design, recipe, bar in bars:
        scores.append(hold_out(design, recipe, runner, shuffle).score.balanced)
        if scores[-1] >= bar:
            return scores[0], True
    return scores[0], False


def _one_row_each(design: Design, recipe: Recipe) -> tuple[Design, Recipe]:
    rows = design.starts + generator(recipe.seed, "one row each").integers(design.sizes)
    rule = replace(recipe.rule, values=recipe.rule.values[rows])
    return Design(design.panel.take(rows)), replace(recipe, rule=rule)


def _holds_gil(recipe: Recipe) -> bool:
    return recipe.settings.method == "sorted-pairs" and recipe.settings.classifier != "knn"
