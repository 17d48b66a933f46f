"""Dates. One is kept as the number YYYYMMDD, which sorts by time and reads as a date."""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.tables.cells import matching, to_numpy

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
_ISO = "%Y-%m-%d"
# The years 7777, 8888 and 9999, and dates of zeros alone, which forms use for no date.
NO_DATE = r"(.*\D)?(7777|8888|999\d)(\D.*)?|0+([-/.]0+){2}( .*)?|0001-01-01.*|99[-/.]99[-/.]99"
_PLAUSIBLE = (1000_00_00, 2200_00_00)
_TELLING = 8  # fewer dates could all fall early in their months by chance


def look_like_dates(texts: pa.StringArray, stated: str | None) -> bool:
    """Whether most have a usual form, or the one that the config states."""
    if matching(texts[:200], DATE_LIKE).mean() > 0.5:
        return True
    return bool(stated and np.isfinite(_read(texts[:200].to_pylist(), stated)).mean() > 0.5)


def date_readings(texts: pa.StringArray, preferred: str | None) -> dict[str, np.ndarray]:
    """For each format that reads the most texts: each text's date, or NaN.

    There are several only if they disagree, as on 01/02/2024. The time of day is dropped.
    2024-01-31 is read beside any format, since that is how the date cells of a workbook come.
    """
    encoded = pc.replace_substring_regex(texts, _TIME, "").dictionary_encode()
    days, which = encoded.dictionary.to_pylist(), to_numpy(encoded.indices)
    if preferred and not np.isnan(dates := _read(days, preferred)).any():
        return {preferred: dates[which]}
    iso = _read(days, _ISO)
    others = [day for day, date in zip(days, iso, strict=True) if np.isnan(date)]

    def read(form: str) -> np.ndarray:
        dates = iso.copy()
        dates[np.isnan(iso)] = _read(others, form)
        return dates

    if preferred and not np.isnan(dates := read(preferred)).any():
        return {preferred: dates[which]}
    readings = {
        form: read(form) for form in _FORMATS if not np.isnan(_read(others[:20], form)).all()
    }
    if not readings and np.isfinite(iso).any():
        return {_ISO: iso[which]}
    most = max((np.isfinite(dates).sum() for dates in readings.values()), default=0)
    best: dict[str, np.ndarray] = {}
    for form, dates in readings.items():
        new = not any(np.array_equal(dates, other, equal_nan=True) for other in best.values())
        if new and np.isfinite(dates).sum() == most:
            best[form] = dates
    return {form: dates[which] for form, dates in best.items()}


def date_fault(
    texts: pa.StringArray, form: str, dates: np.ndarray, stated: bool
) -> tuple[np.ndarray, str, str] | None:
    """Dates that were read but cannot be trusted: which, why, and the mend.

    `stated`: the config gives this form.
    """
    iso = matching(texts, r"\d{4}-.*")
    if not stated and "%y" in form and (unclear := ~iso & (dates >= _UNCLEAR_CENTURY)).any():
        return unclear, "does not give the century", "Write years in full."
    if (odd := (dates < _PLAUSIBLE[0]) | (dates > _PLAUSIBLE[1])).any():
        return odd, "has an impossible year", "Mend it, or list it under data.missing."
    # A spreadsheet that expects the other order takes what it can, swapped, and leaves the rest.
    early = dates % 100 <= 12
    if iso.sum() >= _TELLING and not iso.all() and (early == iso).all():
        return (
            iso,
            "mixes two forms of dates, and those up to the 12th may have day and month swapped",
            "Check them, and write all in one form.",
        )
    return None


def _read(days: Sequence[str], form: str) -> np.ndarray:
    def number(text: str) -> float:
        try:
            day = datetime.strptime(text, form)
        except (ValueError, re.error):
            return np.nan
        return day.year * 10_000 + day.month * 100 + day.day

    return np.array([number(text) for text in days], dtype=float)
