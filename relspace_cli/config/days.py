"""A date is kept as the number YYYYMMDD, which sorts by time, and is shown as 2024-01-31."""

import calendar
import math
import re
from datetime import date, timedelta

FIRST_DAY, LAST_DAY = 1000_01_01, 9999_12_31


def day_number(day: date) -> float:
    return day.year * 10_000.0 + day.month * 100 + day.day


def day_text(number: float) -> str:
    digits = f"{number:08.0f}"
    return f"{digits[:4]}-{digits[4:6]}-{digits[6:]}"


def iso_day(text: str) -> float | None:
    """The number of a real date written as 2024-01-31."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return None
    try:
        return day_number(date.fromisoformat(text))
    except ValueError:
        return None


def last_day_to(number: float) -> float:
    """The last real day that is at most a number such as 20210300, which is no day."""
    year, rest = divmod(math.floor(min(max(number, FIRST_DAY), LAST_DAY)), 10_000)
    month, day = divmod(rest, 100)
    if not 1 <= month <= 12:
        return day_number(date(year - (month < 1), 12, 31))
    day = min(day, calendar.monthrange(year, month)[1])
    return day_number(date(year, month, 1) + timedelta(day - 1))


def first_day_from(number: float) -> float:
    """The first real day that is at least this number."""
    before = last_day_to(number)
    if before >= min(number, LAST_DAY):
        return before
    return day_number(date.fromisoformat(day_text(before)) + timedelta(1))
