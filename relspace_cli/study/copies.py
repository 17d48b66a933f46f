"""Rows that are copies of each other, and would count as different people."""

from collections.abc import Iterable

import numpy as np

from relspace_cli.errors import UserError
from relspace_cli.runtime.console import warn
from relspace_cli.study.coding import Coded
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study

_CHANCE = 0.05  # the most that chance may explain of the pairs of equal rows
_DISAGREEMENTS = 5  # equal rows that should differ in outcome, for it to tell that none does
_HARMLESS = 0.05  # as a share of the rows with any one outcome
_FEWEST_PATTERNS = 20
_FEW_OUTCOMES = 40
_SAMPLE = 200


def check_copies(study: Study) -> None:
    """Refuse many copies, and point out a few.

    Honest rows are equal too: by chance, where there are few values to take, or because neighbours
    share every variable. Copies are told by being far more than chance gives and by always having
    the same outcome, or else by every row being there the same number of times.
    """
    rows = np.flatnonzero(study.used)
    columns = [*study.variables.values(), *study.covariates.values()]
    if not columns or len(rows) < 2:
        return
    columns.append(study.cohort)
    columns.sort(key=_variety, reverse=True)  # the most telling first
    pattern = _patterns(columns, rows)
    if _all_differ(pattern):
        return
    # The rows of one cluster are never taken for independent, so they may be as equal as they like.
    first = np.sort(np.unique(_hashed(pattern, study.design.clusters[rows]), return_index=True)[1])
    rows, pattern = rows[first], np.unique(pattern[first], return_inverse=True)[1]
    outcome = np.unique(study.outcome.values[rows], return_inverse=True)[1]
    whole = np.unique(pattern * (outcome.max() + 1) + outcome, return_inverse=True)[1]
    if not (_multiplied(pattern, whole) or _copied(pattern, outcome, whole, columns, rows)):
        return

    surplus = np.ones(len(rows), dtype=bool)
    surplus[np.unique(whole, return_index=True)[1]] = False
    copy = int(surplus.argmax())
    original = int(np.argmax(whole == whole[copy]))
    found = (
        f"{surplus.sum():,} of {len(rows):,} rows repeat another row in every variable and the "
        f"outcome, as row {rows[copy] + 1} does row {rows[original] + 1}, yet would count as "
        "different people. Remove the copies, or name under data.subject or data.cluster the "
        "column that they share."
    )
    classes = outcome if outcome.max() < _FEW_OUTCOMES else np.zeros_like(outcome)
    if (np.bincount(classes, surplus) / np.bincount(classes)).max() > _HARMLESS:
        raise UserError(found)
    warn(found)


def _variety(column: Column) -> int:
    stored = column.stored
    return len(stored.distinct if isinstance(stored, Coded) else np.unique(stored[:_SAMPLE]))


def _patterns(columns: Iterable[Column], rows: np.ndarray) -> np.ndarray:
    """Equal for rows that are equal in every column. It stops early once no two rows are."""
    pattern = np.zeros(len(rows), dtype=np.uint64)
    for count, column in enumerate(columns, start=1):
        values = np.nan_to_num(column.values[rows], nan=np.inf)
        pattern = _hashed(pattern, values.view(np.uint64))
        if count.bit_count() == 1 and count >= 4 and _all_differ(pattern):
            break
    return pattern


def _all_differ(hashes: np.ndarray) -> bool:
    return bool(np.diff(np.sort(hashes)).all())


def _hashed(hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """SplitMix64's mixing of each hash with one more value."""
    mixed = hashes ^ values.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed + np.uint64(0x9E3779B97F4A7C15)


def _multiplied(pattern: np.ndarray, whole: np.ndarray) -> bool:
    """Whether the whole table is there several times. A balanced design has no rare patterns."""
    counts = np.bincount(whole)
    uneven = len(np.unique(np.bincount(pattern))) > 2
    return bool(len(counts) >= _FEWEST_PATTERNS and np.gcd.reduce(counts) > 1 and uneven)


def _copied(
    pattern: np.ndarray,
    outcome: np.ndarray,
    whole: np.ndarray,
    columns: Iterable[Column],
    rows: np.ndarray,
) -> bool:
    sizes = np.bincount(pattern)
    size, share = sizes[pattern], (np.bincount(outcome) / len(outcome))[outcome]
    expected = ((1 - share ** (size - 1)) / size).sum()  # patterns with more than one outcome
    mixed = len(np.unique(pattern[np.bincount(whole)[whole] < size]))
    if expected < _DISAGREEMENTS or mixed > 0.1 * expected:
        return False
    by_chance = _pairs(np.array([len(rows)]))
    for column in columns:
        counts = np.unique(column.values[rows], return_counts=True)[1]
        by_chance *= _pairs(counts) / _pairs(np.array([len(rows)]))
    return bool(by_chance < _CHANCE * _pairs(sizes))


def _pairs(counts: np.ndarray) -> float:
    return float((counts * (counts - 1.0)).sum() / 2)
