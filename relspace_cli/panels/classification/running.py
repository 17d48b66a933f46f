"""Evaluating a recipe from start to end, with its cost told beforehand."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from relspace_cli.errors import UserError
from relspace_cli.panels.classification.evaluation import (
    Evaluation,
    Score,
    against_chance,
    exhaustive_cost,
    hold_out,
)
from relspace_cli.panels.code_search.search import SearchCutShort
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Recipe, fit
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.antigens import screen
from relspace_cli.panels.wording import name_codes
from relspace_cli.runtime.console import duration_text, note, warn
from relspace_cli.runtime.tasks import Interrupted, Runner

LONG_WAIT = 600  # seconds; a longer one is announced even under --quiet


def evaluate(panel: Panel, recipe: Recipe, runner: Runner) -> Evaluation:
    design, settings = Design(panel), recipe.settings
    if recipe.searches_exhaustively:
        _announce_search(design, recipe, runner.jobs)
    note("Learning from all rows")
    try:
        model = fit(panel, panel.rows, panel.groups, recipe, runner)
    except SearchCutShort as stop:
        pool = recipe.principal(screen(panel, panel.rows, panel.groups, recipe.rule, recipe.choice))
        codes = name_codes(panel, [tuple(pool[list(code)]) for code in stop.step.spaces[0]])
        accuracy = stop.step.correct / len(panel.groups)
        raise Interrupted(codes=codes, paper_protocol_accuracy=accuracy) from None
    evaluation = Evaluation(design, recipe, model, Score(model.classifier.left_out(runner)))
    if not settings.folds:
        return evaluation
    start = time.monotonic()
    with _keeping(evaluation):
        held_out = hold_out(design, recipe, runner)
    evaluation = replace(evaluation, held_out=held_out)
    wait = (time.monotonic() - start) * settings.permutations
    if wait > LONG_WAIT and not recipe.searches_exhaustively:
        warn(
            f"{settings.permutations:,} shuffles may take {duration_text(wait)}. "
            "Lower relational.permutations for a quicker, coarser p-value."
        )
    if not settings.permutations:
        return evaluation
    with _keeping(evaluation):
        return replace(evaluation, chance=against_chance(design, recipe, held_out, runner))


@contextmanager
def _keeping(evaluation: Evaluation) -> Iterator[None]:
    """If a signal ends the block, what the evaluation has shown so far is the partial result."""
    try:
        yield
    except Interrupted:
        raise Interrupted(
            codes=name_codes(evaluation.panel, evaluation.model.codes),
            paper_protocol_accuracy=evaluation.protocol.accuracy,
            accuracy=evaluation.held_out and evaluation.held_out.score.accuracy,
            balanced_accuracy=evaluation.held_out and evaluation.held_out.score.balanced,
            p_value=evaluation.chance and evaluation.chance.p_value,
        ) from None


def _announce_search(design: Design, recipe: Recipe, jobs: int) -> None:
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
