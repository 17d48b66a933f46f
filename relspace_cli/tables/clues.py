"""What a column's name and values suggest that it is."""

import re

import numpy as np

from relspace_cli.config.conditions import number_text
from relspace_cli.study.columns import Column
from relspace_cli.study.levels import YES_NO

_ID = "(id|no|nr|num|number|code|name)?"
# From the likeliest to the least likely.
_SUBJECTS = (
    f"(study)?(subject|subj|person|patient|participant|child|individual|donor|volunteer){_ID}",
    "(p|s|study|record|usubj|pat|pt)?id",
    f"(household|hh|house|family|compound|cluster){_ID}",
)
_COHORTS = (
    f"(study)?(cohort|site|centre|center|village|hospital|clinic){_ID}",
    f"(country|study|survey|district|region|batch){_ID}",
)
_BACKGROUND = "(age|sex|gender|bmi|weight|height|year|day|days|time|visit|date|viral)"
_SENTINEL = r"9+[78]?|8+|77+"
MOST_CODES = 12


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _rank(name: str, patterns: tuple[str, ...]) -> int | None:
    joined = "".join(_words(name))
    return next((i for i, pattern in enumerate(patterns) if re.fullmatch(pattern, joined)), None)


def subject_rank(name: str) -> int | None:
    """0 for the names most likely to hold a subject; None for those that do not suggest one."""
    rank = _rank(name, _SUBJECTS)
    return len(_SUBJECTS) if rank is None and named_as_identifier(name) else rank


def cohort_rank(name: str) -> int | None:
    return _rank(name, _COHORTS)


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    numbered = len(words) > 1 and words[-1] in ("no", "nr")  # NO alone is nitric oxide
    return numbered or words[-1:] in (["id"], ["ids"]) or _rank(name, _SUBJECTS[:2]) is not None


def named_as_background(name: str) -> bool:
    """Whether the name is that of a fact about the person, such as age, and no antigen's."""
    return any(re.fullmatch(_BACKGROUND, word) for word in _words(name))


def is_yes_no(levels: list[str] | tuple[str, ...]) -> bool:
    return all(level.casefold() in YES_NO for level in levels)


def sentinels(values: np.ndarray, counts: np.ndarray) -> tuple[list[str], bool]:
    """Among a column's distinct numbers, in order: those such as 999 or -9 at either end.

    The second answer is whether they stand so far from the rest that they can only be codes.
    """

    def coded(value: float) -> bool:
        return bool(re.fullmatch(_SENTINEL, number_text(abs(value)).replace(".", "")))

    low, high = 0, len(values)
    while high and values[high - 1] >= 8 and coded(values[high - 1]):
        high -= 1
    while low < high and values[low] < 0 and (values[low] == -1 or coded(values[low])):
        low += 1
    rest = values[low:high]
    if not len(rest):  # never measured here, as when a site had no such test
        return [number_text(x) for x in values], bool(len(values) == 1 and values[0] not in (8, -1))
    span, clear, doubtful = rest[-1] - rest[0], [], []
    for i in (*range(low), *range(high, len(values))):
        value = values[i]
        if value < 0:
            odd = rest[0] >= 0
            apart = value != -1 and (odd or rest[0] - value > span / 2)
        else:
            apart = rest[-1] <= 3 if value < 10 else value - rest[-1] > max(span / 2, 10)
            piled = counts[i] > 5 * counts[max(low, high - 5) : high].max()
            odd = piled or value - rest[-1] > span / 2
        if apart and (counts[i] > 1 or abs(value) > 99):
            clear.append(number_text(value))
        elif apart or odd:
            doubtful.append(number_text(value))
    return clear or doubtful, bool(clear)


def could_be_codes(column: Column, values: np.ndarray) -> bool:
    """A few small whole numbers may stand for levels that have no order."""
    few = column.kind == "numeric" and 2 < len(values) <= MOST_CODES
    return few and not (values % 1).any() and 0 <= values[0] <= values[-1] < 100
