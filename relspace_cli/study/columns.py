"""Typed columns, and which of their rows meet a condition."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from relspace_cli.config.conditions import Condition, Range, number_text
from relspace_cli.config.days import (
    FIRST_DAY,
    LAST_DAY,
    day_text,
    first_day_from,
    iso_day,
    last_day_to,
)
from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.study.coding import Coded, Numbers, Tally, for_rows
from relspace_cli.study.levels import YES_NO, fold, is_word, level_name

FEWEST_NAMES = 20  # so many levels may be the names of people, which no message should list


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, or positions in `levels`. NaN is missing in both.

    Few distinct values are stored coded, and each use of `values` then makes a new array.
    """

    name: str
    kind: Literal["numeric", "nominal", "ordered"]
    values: Numbers = Numbers()  # noqa: RUF009, since a descriptor is no default
    levels: tuple[str, ...] = ()
    # How the file wrote the column, which code that is to run on the file must know.
    dated: bool = False  # the numbers are dates, as YYYYMMDD
    date_format: str = field(default="", kw_only=True)  # as for `strptime`
    thousands: str = field(default="", kw_only=True)  # each mark that sets them off
    missing_codes: tuple[str, ...] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)  # other texts, and their levels
    # Value labels give a value two names. These are the others, each with its level or number.
    aliases: Mapping[str, str] = field(default_factory=dict)
    unit: Literal["days"] | None = None  # of durations
    label: str = ""  # what figures and the report call it, if not by its name

    if TYPE_CHECKING:

        @property
        def stored(self) -> np.ndarray | Coded: ...

    @property
    def missing(self) -> np.ndarray:
        if isinstance(self.stored, Coded):
            return self.stored.places == len(self.stored.distinct) - 1
        return np.isnan(self.stored)

    def tally(self) -> Tally:
        return (self.stored if isinstance(self.stored, Coded) else Coded.of(self.stored)).tally()

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `levels`, or -1 where it is missing."""
        return self._by_value(lambda x: np.nan_to_num(x, nan=-1).astype(np.int64))

    def _by_value(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`function(values)`, worked out once for each distinct value where they are known."""
        if isinstance(self.stored, Coded):
            return function(self.stored.distinct).take(self.stored.places)
        return function(self.stored)

    @property
    def quantity(self) -> np.ndarray:
        """The values on an even scale, for means and models: dates as days since 1970."""
        if not self.dated:
            return self.values
        year, rest = np.divmod(np.nan_to_num(self.values, nan=1970_01_01).astype(np.int64), 10_000)
        months = (12 * (year - 1970) + rest // 100 - 1).astype("M8[M]")
        days = months.astype("M8[D]").astype(np.int64) + rest % 100 - 1
        return np.where(self.missing, np.nan, days)

    def text(self, value: float) -> str:
        """One value as the user knows it. A cut between two dates is the earlier date."""
        if self.kind != "numeric":
            return self.levels[int(value)]
        if self.dated and np.isfinite(value):
            return day_text(last_day_to(value))
        return f"{number_text(value)} {self.unit}" if self.unit else number_text(value)

    def between(self, low: float | None, high: float | None) -> Condition:
        """The condition for a closed range of these values, which prints as dates if they are."""
        ends: dict[str, Any] = {"min": low, "max": high}
        if self.dated:
            first = None if low is None else first_day_from(low)
            last = None if high is None else last_day_to(high)
            if first is None or last is None or first <= last:
                ends = {"min": first and day_text(first), "max": last and day_text(last)}
        return Condition(variable=self.name, unit=self.unit, **ends)

    def worded(self, condition: Condition) -> Condition:
        """A condition that selects the same rows, in the column's own dates, unit or levels."""
        if condition.levels and self.kind != "numeric":
            named = (self.levels[self.position(level)] for level in condition.levels)
            return Condition(variable=self.name, levels=tuple(dict.fromkeys(named)))
        if condition.levels and self.aliases:
            numbers = (self.text(self._number(level)) for level in condition.levels)
            return Condition(variable=self.name, levels=tuple(numbers))
        if not condition.bounded:
            return condition
        if self.kind == "numeric":
            self._check_ends(condition)
            return self.between(condition.min, condition.max)
        inside = np.unique(self.codes[self.within(condition)])
        levels = tuple(self.levels[code] for code in inside)
        return Condition(variable=self.name, levels=levels) if levels else condition

    def description(self) -> dict[str, Any]:
        """What a saved model must know of the column, to read new rows the same way."""
        about = {"kind": self.kind, "levels": self.levels, "dated": self.dated}
        extras = {"aliases": dict(self.aliases), "unit": self.unit}
        return about | {key: value for key, value in extras.items() if value}

    def take(self, rows: np.ndarray | slice) -> Self:
        stored = self.stored
        taken = stored.take(rows) if isinstance(stored, Coded) else stored[rows]
        return replace(self, values=taken)

    def find(self, level: str) -> int | None:
        """Where a level, as a config or another table spells it, stands in `levels`."""
        name = level_name(level.strip())
        if name not in self._places[0] and (meant := self._alias(name)) is not None:
            name = meant
        return self._find(name)

    def _find(self, name: str) -> int | None:
        exact, loose = self._places
        return exact.get(name, loose.get(fold(name)) if is_word(name) else None)

    def _alias(self, name: str) -> str | None:
        if name in self.aliases:
            return self.aliases[name]
        meant = {value for alias, value in self.aliases.items() if fold(alias) == fold(name)}
        return meant.pop() if len(meant) == 1 else None

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str, int]]:
        """By name, and by name in any case. In a yes/no column, true and 1 are yes as well.

        Under value labels, 1 is only ever the code 1.
        """
        exact = {level: i for i, level in enumerate(self.levels)}
        folded = list(map(fold, self.levels))
        count = Counter(folded)
        loose = {name: i for i, name in enumerate(folded) if count[name] == 1}
        answers = [YES_NO.get(name) for name in folded]
        if None not in answers:
            words = {w: a for w, a in YES_NO.items() if not (self.aliases and w.isdigit())}
            loose |= {w: answers.index(a) for w, a in words.items() if answers.count(a) == 1}
        return exact, loose

    def check_named(self, level: str) -> None:
        """Refuse a config's name that is one value's code and another's label."""
        name = level_name(level.strip())
        by_code, by_label = (self.aliases.get(f"{kind} {name}") for kind in ("code", "label"))
        if by_code and by_label and by_code != by_label:
            raise UserError(
                f"in column {quote(self.name)}, {quote(name)} is the code of one value and the "
                f"label of another. Write {quote(f'code {name}')} or {quote(f'label {name}')}."
            )

    def position(self, level: str) -> int:
        """As `find`, for a level that must be there."""
        place = self.find(level)
        if place is None:
            few = len(self.levels) < FEWEST_NAMES
            advice = suggestion(level, self.levels) if few else "Check its spelling in the table."
            raise UserError(f"column {quote(self.name)} has no level {quote(level)}. {advice}")
        return place

    def on_levels(self, levels: Sequence[str], aliases: Mapping[str, str] | None = None) -> Self:
        """The same rows, coded by these levels. Any others of the column come after them.

        `aliases` are those of the table that the levels come from.
        """
        known, codes = replace(self, levels=tuple(levels), aliases=aliases or {}), []
        others: list[str] = []
        for level in self.levels:
            place = self._place_in(known, level)
            if place is None:
                place = len(levels) + len(others)
                others.append(level)
            codes.append(place)
        values = for_rows(np.array([*codes, np.nan]), self.codes)
        return replace(self, values=values, levels=(*levels, *others))

    def _place_in(self, known: Self, level: str) -> int | None:
        if level in known._places[0]:
            return known._places[0][level]
        # Among 1 and 2, nothing says that 1 is yes.
        if level.isdigit() and not known.aliases and not set(self.levels) <= {"0", "1"}:
            place = None
        else:
            place = known.find(level)
        others = (alias for alias, value in self.aliases.items() if value == level)
        exact = (known._places[0][alias] for alias in others if alias in known._places[0])
        return next(exact, None) if place is None else place

    def among(self, levels: tuple[str, ...]) -> np.ndarray:
        """The rows that hold one of these levels or numbers."""
        wanted = list(map(self._number if self.kind == "numeric" else self.position, levels))
        return self._by_value(lambda values: np.isin(values, wanted))

    def _number(self, level: str) -> float:
        text = level if level in self.aliases.values() else self._alias(level) or level
        if self.dated and (day := iso_day(text)):
            return day
        try:
            return float(text)
        except ValueError:
            what = "dates" if self.dated else "numbers"
            raise UserError(
                f"column {quote(self.name)} holds {what}, not {quote(level)}. Use min and max."
            ) from None

    def within(self, ends: Range) -> np.ndarray:
        """The rows whose number, or whose code under value labels, lies in a closed interval."""
        numbers = self.values if self.kind == "numeric" else self._label_codes()
        self._check_ends(ends)
        low = -np.inf if ends.min is None else ends.min
        high = np.inf if ends.max is None else ends.max
        return (numbers >= low) & (numbers <= high)

    def _label_codes(self) -> np.ndarray:
        numbers = np.full(len(self.levels) + 1, np.nan)
        for alias, level in self.aliases.items():
            if re.fullmatch(r"code -?[\d.]+", alias) and (place := self._find(level)) is not None:
                numbers[place] = float(alias.removeprefix("code "))
        if not self.aliases or np.isnan(numbers[:-1]).any():
            few = len(self.levels) < FEWEST_NAMES
            held = f"the levels {listing(self.levels)}" if few else "text"
            raise UserError(f"column {quote(self.name)} holds {held}. Use levels, not min and max.")
        return numbers[self.codes]

    def _check_ends(self, ends: Range) -> None:
        """Dates go with dates. On either side, they may be written as the number YYYYMMDD."""
        if ends.dated and not self.dated:
            if ((self.values < FIRST_DAY) | (self.values > LAST_DAY)).any():
                raise UserError(
                    f"column {quote(self.name)} does not hold dates, so "
                    f"{ends.ends[0] or ends.ends[1]} cannot be its bound. Write a number."
                )
        elif self.dated:
            for end in (ends.min, ends.max):
                if end is not None and not 1000_00_00 <= end <= 1_0000_00_00:
                    raise UserError(
                        f"column {quote(self.name)} holds dates, so {number_text(end)} cannot be "
                        "its bound. Write a date as 2024-01-31."
                    )

    def meets(self, condition: Condition) -> np.ndarray:
        if condition.missing is not None:
            return self.missing == condition.missing
        return self.among(condition.levels) if condition.levels else self.within(condition)
