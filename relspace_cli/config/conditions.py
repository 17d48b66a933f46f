"""Conditions on one variable: the parts of a rule and of a row filter."""

import re
from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_serializer, model_validator

from relspace_cli.config.base import ConfigSection, Names
from relspace_cli.config.days import (
    FIRST_DAY,
    LAST_DAY,
    day_number,
    day_text,
    first_day_from,
    iso_day,
    last_day_to,
)
from relspace_cli.errors import quote


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def _is_date(value: Any) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and iso_day(value) is not None)


def _date_as_number(value: Any) -> Any:
    """Columns hold a date as the number YYYYMMDD."""
    if isinstance(value, date):
        return day_number(value)
    if not isinstance(value, str):
        return value
    if parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", value):
        first, second, year = parts.groups()
        forms = (f"{year}-{second:0>2}-{first:0>2}", f"{year}-{first:0>2}-{second:0>2}")
        meant = " or ".join(dict.fromkeys(filter(iso_day, forms))) or "2024-01-31"
        raise ValueError(f"{quote(value)} is not allowed. Write the date as {meant}.")
    if re.search(r"\d[-/ ]\w|\d\.\d+\.|\d[a-zA-Z]{3}\d", value) and not iso_day(value):
        raise ValueError(f"{quote(value)} is not allowed. Write a number, or a day as 2024-01-31.")
    return iso_day(value) or value


Bound = Annotated[float | None, BeforeValidator(_date_as_number)]


class Range(ConfigSection):
    """A closed interval. Either end may be absent."""

    min: Bound = Field(
        None, description="The lowest value that is inside: a number, or a date as 2024-01-31."
    )
    max: Bound = Field(None, description="The highest value that is inside.")
    _dated: bool = PrivateAttr(False)

    @property
    def bounded(self) -> bool:
        return self.min is not None or self.max is not None

    @property
    def dated(self) -> bool:
        """The ends were given as dates, and are shown as dates. `min` and `max` are YYYYMMDD."""
        return self._dated

    @property
    def ends(self) -> tuple[float | str | None, float | str | None]:
        """As a config or a result writes them."""
        if not self.dated:
            return self.min, self.max
        return (
            None if self.min is None else day_text(first_day_from(self.min)),
            None if self.max is None else day_text(last_day_to(self.max)),
        )

    @model_validator(mode="wrap")
    @classmethod
    def _in_order(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        ends = validate(given)
        if isinstance(given, dict):
            ends._dated = _is_date(given.get("min")) or _is_date(given.get("max"))
        numbers = [end for end in (ends.min, ends.max) if end is not None]
        if ends.dated and not all(FIRST_DAY <= end <= LAST_DAY for end in numbers):
            raise ValueError("one end is a date and the other is not. Write both as 2024-01-31.")
        if numbers != sorted(numbers):
            low, high = map(_end_text, ends.ends)
            raise ValueError(f"min {low} is above max {high}. Swap them.")
        return ends

    @model_serializer
    def _used_keys(self) -> dict[str, Any]:
        return dict(zip(("min", "max"), self.ends, strict=True))


class Condition(Range):
    """A range, a set of levels, or whether the value is missing.

    A missing value meets no range and no set of levels.
    """

    variable: str = Field(description="The column.")
    levels: Names = Field((), description="The levels that meet the condition.")
    missing: bool | None = Field(
        None, description="true asks that the value is missing, and false that it was measured."
    )
    unit: Literal["days"] | None = Field(
        None, description="Stated with a range on a column of durations, which are read in days."
    )

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.bounded + bool(self.levels) + (self.missing is not None) != 1:
            raise ValueError(
                f"the condition on {self.variable!r} needs exactly one of: "
                "min and/or max, levels, missing."
            )
        return self

    @model_serializer
    def _used_keys(self) -> dict[str, Any]:
        low, high = self.ends
        keys = {"min": low, "max": high, "unit": self.unit, "levels": list(self.levels) or None}
        given = {"variable": self.variable, **keys, "missing": self.missing}
        return {key: value for key, value in given.items() if value is not None}

    def __str__(self) -> str:
        name = self.variable
        if self.missing is not None:
            return f"{name} is missing" if self.missing else f"{name} was measured"
        if len(self.levels) > 1:
            return f"{name} in {{{', '.join(map(_level_text, self.levels))}}}"
        if self.levels:
            return f"{name} = {_level_text(self.levels[0])}"
        low, high = (None if end is None else _end_text(end, self.unit) for end in self.ends)
        if low is None or high is None:
            return f"{name} >= {low}" if low else f"{name} <= {high}"
        return f"{name} = {low}" if low == high else f"{low} <= {name} <= {high}"


def _end_text(end: float | str | None, unit: str | None = None) -> str:
    text = number_text(end) if isinstance(end, float | int) else str(end)
    return f"{text} {unit}" if unit else text


def _level_text(level: str) -> str:
    """Quoted where it could be taken for the rule's own punctuation."""
    if re.fullmatch(r"[(\[][^,]+,[^,]+[)\]]", level):  # an interval, held by its brackets
        return level
    return repr(level) if any(mark in level for mark in (",", "{", "}", " and ")) else level
