"""From the columns that describe a study's design to its `Design`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.study.columns import Column
from relspace_cli.study.design import Design, renumbered
from relspace_cli.study.outcomes.outcome import refuse_rows

_YEAR_NAME = re.compile(r"(?i)year|(^|[\W_])yr($|[\W_])|ann[ée]e")
_VISIT_NAME = re.compile(r"(?i)^date$|visit|survey|sampl|interview|collect|seen|start")
_SEASON_NAME = re.compile(r"(?i)^(calendar[\W_]?)?(trimester|quarter|season|month|semester)$")


def make_design(data: DataConfig, columns: Mapping[str, Column], used: np.ndarray) -> Design:
    """`columns` holds the variables, and every column that has a role."""
    plain = Design.independent(len(used))
    subjects = columns[data.subject].codes if data.subject else plain.subjects
    unit = data.cluster or data.matched
    weight = columns[data.weight] if data.weight else None
    if weight:
        refuse_rows(used & (weight.values < 0), weight, "a weight cannot be negative")
    names = period_names(columns, subjects, used) if data.period == "auto" else data.period
    return Design(
        subjects=subjects,
        clusters=_clusters(columns[unit], subjects, used) if unit else subjects,
        cohort=columns[data.cohort] if data.cohort else plain.cohort,
        periods=_periods([columns[name] for name in names]) if names else None,
        matched=columns[data.matched].codes if data.matched else None,
        weights=weight.values if weight else None,
        period_names=tuple(names),
    )


def _clusters(unit: Column, subjects: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Somebody who has moved belongs to the first of their clusters by name."""
    home = np.full(subjects.max() + 1, len(unit.levels))
    np.minimum.at(home, subjects[used], unit.codes[used])
    clusters = np.where(used, home[subjects], -1)
    movers = len(np.unique(subjects[used & (clusters != unit.codes)]))
    if 2 * movers > len(np.unique(subjects[used])):
        raise UserError(
            f"most subjects are in several of {quote(unit.name)}, so it is no unit above them. "
            "If people are numbered anew in each, give data.subject a column that tells them apart."
        )
    return clusters


def period_names(
    columns: Mapping[str, Column], subjects: np.ndarray, used: np.ndarray
) -> tuple[str, ...]:
    """A date, or else a year with its season, if subjects repeat.

    One that is fixed for each subject is no period, nor is one that many rows lack, such as the
    date of an event.
    """
    if np.bincount(subjects[used]).max() == 1:
        return ()

    def changes(column: Column) -> bool:
        known = used & ~column.missing
        if known.sum() < 0.9 * used.sum():
            return False
        any_value = np.zeros(subjects.max() + 1)
        any_value[subjects[known]] = column.values[known]
        return bool((any_value[subjects[known]] != column.values[known]).any())

    def is_year(column: Column) -> bool:
        if column.kind != "numeric" or not _YEAR_NAME.search(column.name):
            return False
        values = column.values[~column.missing]
        return bool(((values >= 1800) & (values <= 2200) & (values % 1 == 0)).all())

    dates = [name for name, column in columns.items() if column.dated and changes(column)]
    years = [name for name, column in columns.items() if is_year(column) and changes(column)]
    if dates or not years:
        return tuple(sorted(dates, key=lambda name: not _VISIT_NAME.search(name))[:1])
    seasons = [name for name in columns if _SEASON_NAME.search(name) and changes(columns[name])]
    return (years[0], *seasons[:1])


def _periods(columns: Sequence[Column]) -> np.ndarray:
    """Each combination of values is a period. Dates count by the month."""
    periods = np.zeros(len(columns[0].values), dtype=np.int64)
    for column in columns:
        values = column.values // 100 if column.dated else column.values
        codes = np.unique(values, return_inverse=True)[1]
        periods = np.unique(periods * (codes.max() + 1) + codes, return_inverse=True)[1]
    return renumbered(periods)
