"""Typed columns, and which of their rows meet a condition."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from relspace_cli.config.conditions import Condition, Range
from relspace_cli.errors import UserError, listing, quote, suggestion

YES_NO = {"1": "yes", "true": "yes", "yes": "yes", "0": "no", "false": "no", "no": "no"}


def level_name(text: str) -> str:
    """1.0 and 1 are one level, since programs write the same code either way."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, or positions in `levels`. NaN is missing in both."""

    name: str
    kind: Literal["numeric", "nominal", "ordered"]
    values: np.ndarray
    levels: tuple[str, ...] = ()

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values)

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `levels`, or -1 where it is missing."""
        return np.nan_to_num(self.values, nan=-1).astype(np.int64)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def position(self, level: str) -> int:
        """Where a level, as a config spells it, stands in `levels`."""
        name = level_name(level.strip())
        if name in self.levels:
            return self.levels.index(name)
        word = YES_NO.get(name.casefold())
        alike = [i for i, known in enumerate(self.levels) if YES_NO.get(known.casefold()) == word]
        if word and len(alike) == 1:
            return alike[0]
        raise UserError(
            f"column {quote(self.name)} has no level {quote(level)}. "
            f"{suggestion(level, self.levels)}"
        )

    def among(self, levels: tuple[str, ...]) -> np.ndarray:
        """The rows that hold one of these levels or numbers."""
        if self.kind != "numeric":
            return np.isin(self.values, [self.position(level) for level in levels])
        try:
            return np.isin(self.values, [float(level) for level in levels])
        except ValueError:
            raise UserError(
                f"column {quote(self.name)} holds numbers, not {listing(levels)}. Use min and max."
            ) from None

    def within(self, ends: Range) -> np.ndarray:
        """The rows whose number lies in a closed interval."""
        if self.kind != "numeric":
            raise UserError(
                f"column {quote(self.name)} holds the levels {listing(self.levels)}. "
                "Use levels, not min and max."
            )
        low = -np.inf if ends.min is None else ends.min
        high = np.inf if ends.max is None else ends.max
        return (self.values >= low) & (self.values <= high)

    def meets(self, condition: Condition) -> np.ndarray:
        if condition.missing is not None:
            return self.missing == condition.missing
        return self.among(condition.levels) if condition.levels else self.within(condition)
