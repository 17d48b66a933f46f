"""Typed columns, and which of their rows meet a condition."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from relspace_cli.config.conditions import Condition, Range
from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.study.levels import YES_NO, fold, is_word, level_name


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, or positions in `levels`. NaN is missing in both."""

    name: str
    kind: Literal["numeric", "nominal", "ordered"]
    values: np.ndarray
    levels: tuple[str, ...] = ()
    # How the file wrote the column, which code that is to run on the file must know.
    dated: bool = False  # the numbers are dates, as YYYYMMDD
    missing_codes: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)  # other texts, and their levels

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values)

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `levels`, or -1 where it is missing."""
        return np.nan_to_num(self.values, nan=-1).astype(np.int64)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def find(self, level: str) -> int | None:
        """Where a level, as a config or another table spells it, stands in `levels`."""
        name = level_name(level.strip())
        exact, loose = self._places
        return exact.get(name, loose.get(fold(name)) if is_word(name) else None)

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str, int]]:
        """By name, and by name in any case. In a yes/no column, true and 1 are yes as well."""
        exact = {level: i for i, level in enumerate(self.levels)}
        folded = list(map(fold, self.levels))
        count = Counter(folded)
        loose = {name: i for i, name in enumerate(folded) if count[name] == 1}
        answers = [YES_NO.get(name) for name in folded]
        if None not in answers:
            loose |= {w: answers.index(a) for w, a in YES_NO.items() if answers.count(a) == 1}
        return exact, loose

    def position(self, level: str) -> int:
        """As `find`, for a level that must be there."""
        place = self.find(level)
        if place is None:
            raise UserError(
                f"column {quote(self.name)} has no level {quote(level)}. "
                f"{suggestion(level, self.levels)}"
            )
        return place

    def on_levels(self, levels: Sequence[str]) -> Self:
        """The same rows, coded by these levels. Any others of the column come after them."""
        known, codes = replace(self, levels=tuple(levels)), []
        others: list[str] = []
        for level in self.levels:
            place = known.find(level)
            if place is None:
                place = len(levels) + len(others)
                others.append(level)
            codes.append(place)
        values = np.array([*codes, np.nan])[self.codes]
        return replace(self, values=values, levels=(*levels, *others))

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
