"""Variables that may not be used to explain the outcome."""

import re

import numpy as np

from relspace_cli.errors import UserError, quote
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study

MAX_LEVELS = 1000
_FEWEST_IDENTIFIERS = 30  # below this, a measurement can look like an identifier by chance
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|no|nr|num|number|row|index)$)|[a-z](Id|ID)$")


def check_variables(study: Study) -> None:
    """Refuse identifiers and copies of the outcome. Pass the used rows only."""
    if not study.variables:
        raise UserError("no column is left to be a variable. Shorten data.exclude.")
    for name, column in study.variables.items():
        measured = ~column.missing
        values, counts = np.unique(column.values[measured], return_counts=True)
        fault = None
        if _identifies(column, values, study.subjects[measured]):
            fault = f"is an identifier ({len(values):,} different values)"
        elif column.kind == "nominal" and len(values) > MAX_LEVELS:
            fault = f"has {len(values):,} levels, more than the limit of {MAX_LEVELS:,}"
        elif len(values) > 1 and counts.sum() * 2 >= len(study) and _copies(column, study):
            fault = f"is a copy of the outcome {quote(study.outcome.column.name)}"
        if fault:
            raise UserError(f"column {quote(name)} {fault}. Add it to data.exclude.")


def _identifies(column: Column, values: np.ndarray, subjects: np.ndarray) -> bool:
    if len(values) < _FEWEST_IDENTIFIERS:
        return False
    if column.kind == "numeric":
        serial = values[-1] - values[0] < 1.1 * len(values)
        if (values % 1).any() or not (serial or _IDENTIFIER_NAME.search(column.name)):
            return False
    elif len(values) * 2 > len(subjects):
        return True
    return len(values) == len(subjects) or _one_to_one(column.values[~column.missing], subjects)


def _copies(column: Column, study: Study) -> bool:
    measured = ~column.missing
    values = column.values[measured]
    return any(
        _one_to_one(values, twin[measured])
        for twin in (study.outcome.values, study.outcome.column.values)
    )


def _one_to_one(one: np.ndarray, other: np.ndarray) -> bool:
    for part in (slice(1000), slice(None)):  # the first rows nearly always settle it
        (left, i), (right, j) = (np.unique(x[part], return_inverse=True) for x in (one, other))
        if not len(left) == len(right) == len(np.unique(i * len(right) + j)):
            return False
    return True
