"""Each column of a table as it reads with no config, and what was noticed about it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from relspace_cli.config.days import iso_day
from relspace_cli.errors import UserError
from relspace_cli.study.columns import Column
from relspace_cli.tables.drafting import clues
from relspace_cli.tables.roles import DataReader


@dataclass(eq=False)
class Entry:
    column: Column  # without its clear sentinels
    values: np.ndarray  # the distinct ones
    counts: np.ndarray
    sentinels: list[str] = field(default_factory=list)
    clear: bool = False  # the sentinels can only be codes
    fault: str = ""  # why it cannot be read
    excluded: str = ""  # why it is left out
    hint: str = ""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def repeats(self) -> bool:
        return bool(self.counts.sum() > len(self.values))

    @property
    def numbers(self) -> bool:
        return self.column.kind == "numeric" and not self.column.dated and len(self.values) > 0

    @property
    def whole(self) -> bool:
        return self.numbers and not (self.values % 1).any()

    @property
    def full(self) -> bool:
        """Rows without a value in a column of the design are left out, so it must lack few."""
        return bool(self.column.missing.mean() < 0.1)

    @property
    def could_name(self) -> bool:
        """Whether its values could be the names of people or places."""
        return self.full and (self.whole or self.column.kind != "numeric")

    def rank(self, patterns: tuple[str, ...]) -> int | None:
        """As `clues.rank`, by its name or else by its label."""
        by_name = clues.rank(self.name, patterns)
        return clues.rank(self.column.label, patterns) if by_name is None else by_name

    def named(self, patterns: tuple[str, ...]) -> bool:
        return self.rank(patterns) is not None

    def nested(self, unit: "Entry") -> float:
        """The share of the values of `unit` that go with a single value of this column."""
        pairs = np.unique(unit.column.values + 1j * self.column.values)
        _, counts = np.unique(pairs[~np.isnan(pairs)].real, return_counts=True)
        return float(np.mean(counts == 1)) if len(counts) else 0.0


def named(entries: Iterable[Entry], patterns: tuple[str, ...]) -> list[Entry]:
    """Those whose names fit, the likeliest first."""
    return sorted((x for x in entries if x.named(patterns)), key=lambda x: x.rank(patterns) or 0)


def read_entry(reader: DataReader, name: str) -> Entry:
    fault = ""
    try:
        column = reader.variable(name)
    except UserError as error:
        fault = str(error)
        column = DataReader(replace(reader.table, faults={}), reader.data, quiet=True).labels(name)
    entry = Entry(column, *column.tally()[:2])
    entry.fault = fault
    names = (*clues.SUBJECTS, *clues.HOUSEHOLDS, *clues.AREAS, *clues.SETS)
    if column.dated:
        entry.sentinels = clues.sentinel_days(entry.values)
        _drop(entry, [iso_day(day) or 0 for day in entry.sentinels])
    elif entry.numbers and not (entry.named(names) or clues.named_as_identifier(name)):
        entry.sentinels, clear = clues.sentinels(entry.values, entry.counts)
        _drop(entry, list(map(float, entry.sentinels)) if clear else [])
    serial = entry.whole and 20_000 < entry.values[0] <= entry.values[-1] < 60_000
    if serial and re.search("(?i)date|dob", name):
        entry.hint = "may be dates saved as day counts"
    if assumed := reader.assumed.get(name):
        entry.sentinels = [*(entry.sentinels if entry.clear else ()), *assumed]
        entry.clear = True
    return entry


def _drop(entry: Entry, sentinels: list[float]) -> None:
    if sentinels:
        kept = ~np.isin(entry.values, sentinels)
        values = entry.column.values
        entry.column = replace(
            entry.column, values=np.where(np.isin(values, sentinels), np.nan, values)
        )
        entry.values, entry.counts, entry.clear = entry.values[kept], entry.counts[kept], True
