"""Dates. One is kept as the number YYYYMMDD, which sorts by time and reads as a date."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.tables.cells import to_numpy

_TIME = r"[T :]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([AaPp][Mm]|Z|UTC|[-+]\d\d:?\d*)?$"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_YEAR = r"(\d\d){1,2}"
DATE_LIKE = (
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|\d\d?[-/ ]?{_MONTH}[-/ ]?{_YEAR}|{_MONTH} \d\d?,? \d{{4}})([T :].*)?"
)
_FORMATS = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}{year}" for mark in "-/." for year in ("%Y", "%y")),
    *(f"%m{mark}%d{mark}{year}" for mark in "-/" for year in ("%Y", "%y")),
    *(f"%d{mark}%b{mark}{year}" for mark in ("-", "/", " ", "") for year in ("%Y", "%y")),
    *("%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
_UNCLEAR_CENTURY = 2040_00_00  # a short year from 40 to 68 could as well be a year of birth


def date_readings(texts: pa.StringArray, preferred: str | None) -> dict[str, np.ndarray]:
    """For each format that reads the most texts: each text's date, or NaN.

    There are several only if they disagree, as on 01/02/2024. The time of day is dropped.
    """
    encoded = pc.replace_substring_regex(texts, _TIME, "").dictionary_encode()
    days, which = encoded.dictionary.to_pylist(), to_numpy(encoded.indices)
    if preferred and not np.isnan(dates := _read(days, preferred)).any():
        return {preferred: dates[which]}
    readings = {
        form: _read(days, form) for form in _FORMATS if not np.isnan(_read(days[:20], form)).all()
    }
    most = max((np.isfinite(dates).sum() for dates in readings.values()), default=0)
    best: dict[str, np.ndarray] = {}
    for form, dates in readings.items():
        new = not any(np.array_equal(dates, other, equal_nan=True) for other in best.values())
        if new and np.isfinite(dates).sum() == most:
            best[form] = dates
    return {form: dates[which] for form, dates in best.items()}


def unclear_century(form: str, dates: np.ndarray) -> np.ndarray:
    return (dates >= _UNCLEAR_CENTURY) & ("%y" in form)


def _read(days: Sequence[str], form: str) -> np.ndarray:
    def number(text: str) -> float:
        try:
            day = datetime.strptime(text, form)
        except (ValueError, re.error):
            return np.nan
        return day.year * 10_000 + day.month * 100 + day.day

    return np.array([number(text) for text in days], dtype=float)
