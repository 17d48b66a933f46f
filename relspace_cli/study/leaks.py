"""Leaks: variables that give the outcome away, by their values or by being missing.

A leak stops a run, so the test asks for far more than an association. Either one cut of the
variable all but separates the rows with an event from the others, or the variable puts the rows
in all but the same order as a measurement, a count or the times of the events do. Causes seldom
do either; consequences and copies of the outcome do. The test shuffles nothing and fits nothing.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.contingency import Z_95, tables
from relspace_cli.study.coding import Coded, Tally
from relspace_cli.study.columns import Column
from relspace_cli.study.spreading import for_variables
from relspace_cli.study.study import Study

ODDS_RATIO = 100  # the whole 95% interval of a separating cut lies beyond this, or no row strays
AGREEMENT = 0.98  # the rank correlation of a copy, as a share of the most that its ties allow
# With a weaker correlation a variable gives little away, however extreme its odds ratio: that no
# child has dementia does not make age a leak.
CORRELATION = 0.3
CHI2 = 12  # within cohorts and allowing for subjects, after paying for the choice of the cut
FEW_VALUES = 12  # so few different numbers may be codes, whose order means nothing

Through = Literal["values", "missingness"]


@dataclass(frozen=True)
class Leak:
    """A separating group with its counts, or else a rank correlation."""

    variable: str
    through: Through
    evidence: str
    group: str | None = None
    rows: int | None = None
    events: int | None = None
    other_rows: int | None = None
    other_events: int | None = None
    rank_correlation: float | None = None


def find_leaks(
    study: Study, allow: Collection[str] = (), runner: Runner | None = None
) -> list[Leak]:
    """Pass the rows in use."""
    suspects = study.narrowed(name for name in study.variables if name not in allow)
    found = for_variables(partial(_leaks_of, target=_Target.of(study)), suspects, runner)
    return [leak for leaks in found.values() for leak in leaks]


def _leaks_of(column: Column, target: "_Target") -> list[Leak]:
    """A variable may leak both by its values and by being missing."""
    tally = column.tally()
    readings: dict[Through, Tally] = {"values": tally}
    if 0 < tally.counts.sum() < len(tally.places):
        missing = column.missing.view(np.uint8)
        readings["missingness"] = Tally(np.array([0.0, 1.0]), np.bincount(missing), missing)
    leaks = (
        _separation(column, through, x, target) or _same_order(column, through, x, target)
        for through, x in readings.items()
    )
    return [leak for leak in leaks if leak]


def refuse_leaks(study: Study, allow: Collection[str], runner: Runner) -> None:
    if leaks := find_leaks(study, allow, runner):
        raise UserError(refusal(leaks, study, "Add it to data.exclude, or to data.allow"))


def refusal(leaks: Sequence[Leak], study: Study, mend: str) -> str:
    first, *others = dict.fromkeys(leak.variable for leak in leaks)
    also = f" The same goes for {listing(others)}." if others else ""
    return (
        f"column {quote(first)} gives away the outcome {quote(study.outcome.column.name)}: "
        f"{leaks[0].evidence}. {mend} if it is known before the outcome and is no part of it.{also}"
    )


@dataclass(frozen=True, eq=False)
class _Target:
    """What must not be given away."""

    events: np.ndarray | None
    ranks: np.ndarray | None  # of the measurements, counts or event times; NaN in other rows
    ranked: str  # what the ranks are of
    subjects: np.ndarray
    cohorts: np.ndarray

    @classmethod
    def of(cls, study: Study) -> Self:
        outcome, ranks, ranked = study.outcome, None, "the outcome"
        if outcome.predicted in ("rate", "mean"):
            ranks = _mid_ranks(outcome.values)
        elif outcome.time is not None:
            ranks = np.full(len(study), np.nan)
            ranks[study.events] = _mid_ranks(outcome.time[study.events])
            ranked = "the time of the event"
        events = study.events if outcome.has_events else None
        return cls(events, ranks, ranked, study.subjects, study.cohort.codes)


def _mid_ranks(values: np.ndarray) -> np.ndarray:
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[place]


@dataclass(frozen=True, eq=False)
class _Scale:
    """A variable's distinct values in a row: in their own order, or else in the outcome's."""

    values: np.ndarray
    place: np.ndarray  # each row's
    rows: np.ndarray  # at each place
    totals: np.ndarray  # of the outcome at each place
    log_choices: float  # the natural log of the number of ways to divide the values in two

    @classmethod
    def of(cls, tally: Tally, outcome: np.ndarray, nominal: bool) -> Self:
        """No row is missing."""
        distinct, rows, place = tally
        totals = np.bincount(place, outcome)
        if not nominal and len(distinct) > FEW_VALUES:
            return cls(distinct, place, rows, totals, np.log(len(distinct)))
        order = np.argsort(totals / rows, kind="stable")
        log_choices = (len(distinct) - 2) * np.log(2)
        return cls(
            distinct[order], np.argsort(order)[place], rows[order], totals[order], log_choices
        )


def _separation(column: Column, through: Through, tally: Tally, target: _Target) -> Leak | None:
    known = tally.places < len(tally.values)
    if target.events is None or not known.any():
        return None
    events = target.events[known]
    scale = _Scale.of(tally._replace(places=tally.places[known]), events, column.kind == "nominal")
    # The 2 x 2 table of each cut: events and others above it, then events and others below it.
    c, d = np.cumsum(scale.totals)[:-1], np.cumsum(scale.rows - scale.totals)[:-1]
    total = scale.totals.sum()
    a, b = total - c, len(events) - total - d
    margins = np.maximum((a + b) * (c + d) * (a + c) * (b + d), 1)
    telling = np.flatnonzero(abs(a * d - b * c) >= CORRELATION * np.sqrt(margins))
    if not len(telling):
        return None
    cells = np.array([a, b, c, d])[:, telling] + 0.5
    log_ratios = np.array([1, -1, -1, 1]) @ np.log(cells)
    limits = abs(log_ratios) - Z_95 * np.sqrt((1 / cells).sum(axis=0))
    limits[(np.minimum(a + d, b + c) == 0)[telling]] = np.inf  # complete separation
    if limits.max() < np.log(ODDS_RATIO):
        return None

    best = limits.argmax()
    risky = np.arange(len(scale.values)) > telling[best]
    if log_ratios[best] < 0:
        risky = ~risky
    inside = risky[scale.place]
    if not _separates_within(target.cohorts[known], inside, events):
        return None
    if not _beyond_chance(inside, events, target, known, scale):
        return None
    group = _group_text(column, through, scale.values[risky], scale.values[~risky])
    rows, hits = int(inside.sum()), int(events[inside].sum())
    other_rows, other_hits = len(events) - rows, int(events.sum()) - hits
    evidence = (
        f"{hits:,} of {rows:,} rows have the outcome where {group}, "
        f"against {other_hits:,} of {other_rows:,} elsewhere"
    )
    return Leak(column.name, through, evidence, group, rows, hits, other_rows, other_hits)


def _separates_within(cohorts: np.ndarray, inside: np.ndarray, events: np.ndarray) -> bool:
    """By Mantel and Haenszel's odds ratio, so that a test that one site skips is no leak."""
    a, b, c, d = tables(cohorts, inside, events).T
    rows = np.maximum(a + b + c + d, 1)
    return bool((a * d / rows).sum() > ODDS_RATIO * (b * c / rows).sum())


def _same_order(column: Column, through: Through, tally: Tally, target: _Target) -> Leak | None:
    if target.ranks is None:
        return None
    known = (tally.places < len(tally.values)) & ~np.isnan(target.ranks)
    if not known.any():
        return None
    outcome = target.ranks[known] - target.ranks[known].mean()
    ranked = Coded(np.append(tally.values, np.nan), tally.places[known]).tally()
    scale = _Scale.of(ranked, outcome, column.kind == "nominal")
    ranks = np.cumsum(scale.rows) - (scale.rows + len(outcome)) / 2
    spread = np.sqrt((scale.rows @ ranks**2) * (outcome @ outcome))
    product = ranks @ scale.totals
    if abs(product) <= CORRELATION * spread:
        return None
    greatest = np.repeat(ranks, scale.rows) @ np.sort(np.sign(product) * outcome)
    if abs(product) < AGREEMENT * greatest:
        return None
    if not _beyond_chance(ranks[scale.place], outcome, target, known, scale):
        return None
    what = "it" if through == "values" else "being missing"
    evidence = f"{what} ranks the rows almost exactly as {target.ranked} does"
    return Leak(column.name, through, evidence, rank_correlation=float(abs(product) / spread))


def _beyond_chance(
    values: np.ndarray, outcome: np.ndarray, target: _Target, known: np.ndarray, scale: _Scale
) -> bool:
    """Whether the link shows between subjects, or within them. Many rows of a few do not do."""
    subjects, cohorts = target.subjects[known], target.cohorts[known]
    between = np.bincount(subjects, _centred(values, cohorts) * _centred(outcome, cohorts))
    within = _centred(values, subjects) * _centred(outcome, subjects)
    needed = CHI2 + 2 * scale.log_choices
    return any(terms.sum() ** 2 > needed * (terms @ terms) + 1e-9 for terms in (between, within))


def _centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values - (np.bincount(groups, values) / np.bincount(groups).clip(min=1))[groups]


def _group_text(column: Column, through: Through, inside: np.ndarray, outside: np.ndarray) -> str:
    name = column.name
    if through == "missingness":
        return str(Condition(variable=name, missing=bool(inside[0])))
    if column.levels:
        if len(inside) > FEW_VALUES:  # so many levels may name people or places
            return f"{name} is one of {len(inside):,} levels"
        levels = tuple(column.levels[int(code)] for code in np.sort(inside))
        return str(Condition(variable=name, levels=levels))
    if inside.min() > outside.max():
        return str(column.between(inside.min(), None))
    if inside.max() < outside.min():
        return str(column.between(None, inside.max()))
    return str(Condition(variable=name, levels=tuple(map(column.text, np.sort(inside)))))
