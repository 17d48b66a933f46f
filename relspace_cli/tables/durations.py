"""Durations, which are kept as a number of days however the file counts them."""

import re

import numpy as np
import pyarrow as pa

from relspace_cli.tables.cells import matching

_DAYS = r"(?P<days>-?\d+) days?"
_CLOCK = r"(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d+)?)"
_DURATION = re.compile(rf"(?:{_DAYS})?,? ?\+?(?:{_CLOCK})?")
# "3 days" may be a level and 08:30:00 a time of day, but these can only be durations.
_ONLY_DURATIONS = rf"{_DAYS},? \+?{_CLOCK}|(2[4-9]|[3-9]\d|\d{{3,}}):[0-5]\d:[0-5]\d(\.\d+)?"
_MOST_LEVELS = 20


def duration_days(texts: pa.StringArray, due: bool) -> np.ndarray | None:
    """Each text's days, or NaN. None unless they are durations, or numbers are `due`."""
    if not matching(texts[:200], _DURATION.pattern).mean() > 0.5:
        return None
    many_days = matching(texts, _DAYS).sum() > _MOST_LEVELS
    if not (due or many_days or matching(texts, _ONLY_DURATIONS).any()):
        return None
    return np.array([_days(text) for text in texts.to_pylist()])


def _days(text: str) -> float:
    match = _DURATION.fullmatch(text)
    if not match or not any(match.groups()):
        return np.nan
    days, hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return days + (3600 * hours + 60 * minutes + seconds) / 86_400
