"""Evaluating a recipe from start to end, with its cost told beforehand."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from relspace_cli.errors import UserError
from relspace_cli.panels.classification.evaluation import HeldOut, exhaustive_cost, hold_out
from relspace_cli.panels.classification.missingness import Missingness, without_telling_gaps
from relspace_cli.panels.classification.performance import Score
from relspace_cli.panels.classification.permutation import (
    PermutationTest,
    against_chance,
    shares_factors,
)
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.code_search.search import SearchCutShort
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import CALIBRATION_FOLDS, Learning, Model, Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.setup import require_groups
from relspace_cli.panels.wording import name_codes
from relspace_cli.runtime.console import duration_text, note, warn
from relspace_cli.runtime.tasks import Interrupted, Runner

LONG_WAIT = 600  # seconds; a longer one is announced even under --quiet


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model learned from every row, and the evidence on the recipe that made it."""

    learning: Learning
    model: Model
    measured: Panel  # before any reading was filled in
    missingness: Missingness | None
    # The paper's method by its protocol: each row left out of a model that it helped to choose.
    protocol: Score | None
    held_out: HeldOut | None = None
    chance: PermutationTest | None = None

    @property
    def design(self) -> PanelDesign:
        return self.learning.design

    @property
    def panel(self) -> Panel:
        return self.learning.panel

    @property
    def recipe(self) -> Recipe:
        return self.learning.recipe


def learn_from_all(
    panel: Panel, recipe: Recipe, runner: Runner
) -> tuple[Learning, Model, Missingness | None]:
    """The classifier to save and apply."""
    panel, missingness = without_telling_gaps(panel, recipe.seed)
    learning = Learning(PanelDesign(panel), panel.rows, panel.groups, recipe, runner)
    try:
        return learning, learning.calibrated(learning.fit(recipe.settings.method)), missingness
    except SearchCutShort as stop:
        pool = recipe.principal(learning.screening)
        codes = name_codes(panel, [tuple(pool[list(code)]) for code in stop.step.spaces[0]])
        accuracy = stop.step.correct / len(panel.groups)
        raise Interrupted(codes=codes, paper_protocol_accuracy=accuracy) from None


def evaluate(panel: Panel, recipe: Recipe, runner: Runner) -> Evaluation:
    settings = recipe.settings
    require_groups(panel, subjects=2 if settings.folds else 1)
    if recipe.searches_exhaustively:
        _announce_search(PanelDesign(panel), recipe, runner.jobs)
    note("Learning from all rows")
    learning, model, missingness = learn_from_all(panel, recipe, runner)
    protocol = _paper_protocol(learning, model)
    evaluation = Evaluation(learning, model, panel, missingness, protocol)
    if not settings.folds:
        return evaluation
    start = time.monotonic()
    with _keeping(evaluation):
        held_out = hold_out(learning.design, recipe, runner)
    evaluation = replace(evaluation, held_out=held_out)
    # A shuffle is one cross-validation, without the further fits that calibrate.
    fits = len(held_out.folds) * (2 if recipe.has_slow_inner_classifier else 1 + CALIBRATION_FOLDS)
    wait = (time.monotonic() - start) / fits * settings.permutations
    if wait > LONG_WAIT and not (recipe.searches_exhaustively or shares_factors(recipe)):
        warn(
            f"{settings.permutations:,} shuffles may take {duration_text(wait)}. "
            "Lower relational.permutations for a quicker, coarser p-value."
        )
    if not settings.permutations:
        return evaluation
    with _keeping(evaluation):
        chance = against_chance(learning.design, recipe, held_out, runner)
    return replace(evaluation, chance=chance)


def _paper_protocol(learning: Learning, model: Model) -> Score | None:
    """None if the method is another, and the panel is beyond the limits of sorted-pairs."""
    if isinstance(model.classifier, SortedPairs):
        return Score(model.classifier.left_out(learning.runner))
    with suppress(UserError):
        return _paper_protocol(learning, learning.fit("sorted-pairs"))
    return None


@contextmanager
def _keeping(evaluation: Evaluation) -> Iterator[None]:
    """If a signal ends the block, what has been shown so far is the partial result."""
    try:
        yield
    except Interrupted:
        held_out = evaluation.held_out
        raise Interrupted(
            codes=name_codes(evaluation.panel, evaluation.model.codes),
            paper_protocol_accuracy=evaluation.protocol and evaluation.protocol.accuracy,
            accuracy=held_out and held_out.score.accuracy,
            balanced_accuracy=held_out and held_out.score.balanced,
            p_value=evaluation.chance and evaluation.chance.p_value,
        ) from None


def _announce_search(design: PanelDesign, recipe: Recipe, jobs: int) -> None:
    spaces, seconds = exhaustive_cost(design, recipe)
    seconds /= jobs
    count = f"{spaces:,}" if spaces < 1e15 else f"{spaces:.1e}"
    forecast = (
        f"exhaustive search of {count} spaces, folds and shuffles included, would take about "
        f"{duration_text(seconds)} with --jobs {jobs}."
    )
    if seconds > 3600 * recipe.settings.max_hours:
        raise UserError(
            f"relational.search: an {forecast} Lower relational.max_antigens, search greedily, "
            f"or raise relational.max_hours from {recipe.settings.max_hours:g}."
        )
    (warn if seconds > LONG_WAIT else note)(f"An {forecast}")
