"""Columns that all but say who a row is of, or which household."""

import re

import numpy as np

from relspace_cli.study.coding import Tally
from relspace_cli.study.columns import FEWEST_NAMES, Column
from relspace_cli.study.design import Design

_ID = "(id|no|nr|num|number|code)?"
_NAMED_AS_NUMBER = re.compile(r"(?i:(^|[\W_])(id|no|nr|num|number|row|index)$)|[a-z](Id|ID)$")
# These are matched against a column's name in lower case, without what is not a letter.
_PERSONAL = re.compile(
    r"(first|last|given|family|full|middle|sur|fore|maiden|patient|child|participant|subject"
    r"|person|respondent|mothers?|fathers?|guardian|caregiver|head)names?|pr[ée]nom|initials"
    rf"|(home|street)address|email(address)?|(tele|mobile|cell)?phone{_ID}|ssn|mrn|nhsnumber"
)
HOUSEHOLD = rf"(household|hhold|hh|house|family|compound|homestead|dwelling|m[ée]nage){_ID}"
AREA = rf"(cluster|psu|ea|village|hamlet|community|school|neighbou?rhood|litter|cage|herd){_ID}"
# With so many levels, a column identifies if half of the people share theirs with so few at most.
_CROWDS = ((30, 5), (20, 2))
_FEWEST_VALUES = 6
_FEWEST_NUMBERS = 30  # below this, a measurement can look like an identifier by chance
_FEWEST_PLACES = 20


def identifier_fault(column: Column, design: Design, tally: Tally | None = None) -> str | None:
    """Why the column is an identifier, if it is. The words give none of its values away."""
    if column.kind == "ordered" or column.dated:
        return None
    values, counts, index = tally or column.tally()
    name = _letters(column.name)
    fault = f"is an identifier ({len(values):,} different values)"
    if len(values) > 2 and _PERSONAL.fullmatch(name) and (column.levels or values.max() > 999):
        return fault
    if len(values) < _FEWEST_VALUES or (values % 1).any():
        return None

    def crowds(units: np.ndarray) -> np.ndarray:
        measured = index < len(values)
        return _crowds(index[measured].astype(np.int64), units[measured])

    subjects, clusters = design.subjects, design.clusters
    if column.kind == "numeric":
        places = len(values) >= _FEWEST_PLACES and re.fullmatch(f"{HOUSEHOLD}|{AREA}", name)
        if places and evenly_used(counts):
            return f"is an identifier of {len(values):,} households or places (see data.cluster)"
        serial = values[-1] - values[0] < 1.1 * len(values)
        if len(values) < _FEWEST_NUMBERS or not (serial or _NAMED_AS_NUMBER.search(column.name)):
            return None
        alone = max(np.mean(crowds(units) == 1) for units in (subjects, clusters))
        return fault if alone >= 0.9 else None

    by_subject, by_cluster = crowds(subjects), crowds(clusters)
    if any(len(values) >= levels and np.median(by_subject) <= most for levels, most in _CROWDS):
        return fault
    if np.mean(by_subject == 1) >= (0.75 if len(values) >= 10 else 1):
        return fault
    if np.mean(by_cluster == 1) >= 0.75:
        return f"is an identifier of clusters ({len(values):,} different values)"
    return None


def evenly_used(counts: np.ndarray) -> bool:
    """The numbers of places are. Years of school and the size of a family are not."""
    return bool(np.sort(counts)[-3:].sum() < (0.2 + 3 / len(counts)) * counts.sum())


def may_hold_names(name: str, levels: int) -> bool:
    """Whether a message should keep the levels of a column to itself."""
    return bool(_PERSONAL.fullmatch(_letters(name))) or levels >= FEWEST_NAMES


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.lower())


def _crowds(codes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each value that each unit has, how many units have it."""
    count = codes.max() + 1
    pairs = np.sort(units * count + codes)
    held = pairs[np.r_[True, np.diff(pairs) > 0]] % count
    return np.bincount(held)[held]
