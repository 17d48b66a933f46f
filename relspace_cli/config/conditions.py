"""Conditions on one variable: the parts of a rule and of a row filter."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from relspace_cli.config.base import Names, Section


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def _date_as_number(value: Any) -> Any:
    """Columns hold a date as the number YYYYMMDD."""
    is_date = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return value.replace("-", "") if is_date else value


Bound = Annotated[float | None, BeforeValidator(_date_as_number)]


class Range(Section):
    """A closed interval. Either end may be absent."""

    min: Bound = Field(None, description="The lowest value that is inside: a number or a date.")
    max: Bound = Field(None, description="The highest value that is inside.")

    @property
    def bounded(self) -> bool:
        return self.min is not None or self.max is not None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(
                f"min {number_text(self.min)} is above max {number_text(self.max)}. Swap them."
            )
        return self


class Condition(Range):
    """A range, a set of levels, or whether the value is missing.

    A missing value meets no range and no set of levels.
    """

    variable: str = Field(description="The column.")
    levels: Names = Field((), description="The levels that meet the condition.")
    missing: bool | None = Field(
        None, description="true asks that the value is missing, and false that it was measured."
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
        keys = {"min": self.min, "max": self.max, "levels": list(self.levels) or None}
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
        low, high = (None if end is None else number_text(end) for end in (self.min, self.max))
        if low is None or high is None:
            return f"{name} >= {low}" if low else f"{name} <= {high}"
        return f"{name} = {low}" if low == high else f"{low} <= {name} <= {high}"


def _level_text(level: str) -> str:
    """Quoted where it could be taken for the rule's own punctuation."""
    return repr(level) if any(mark in level for mark in (",", "{", "}", " and ")) else level
