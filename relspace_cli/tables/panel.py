"""A study seen as a serology panel: clinical groups, and a reading of each antigen."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, config_key, listing, quote
from relspace_cli.study.columns import Column
from relspace_cli.study.identifiers import may_hold_names
from relspace_cli.study.levels import YES_NO
from relspace_cli.study.study import Study

MAX_GROUPS = 40
_CALLS = {
    **{word: float(answer == "yes") for word, answer in YES_NO.items()},
    **dict.fromkeys(("pos", "positive", "+"), 1.0),
    **dict.fromkeys(("neg", "negative", "-"), 0.0),
}
_CONTROL_NAMES = ("control", "controls", "ctrl", "healthy", "none", "uninfected", "unexposed")


@dataclass(frozen=True, eq=False)
class Groups:
    names: tuple[str, ...]
    codes: np.ndarray  # each row's
    positive: int  # of two groups, the cases

    @classmethod
    def of(cls, names: tuple[str, ...], codes: np.ndarray, cases: Collection[str] = ()) -> Self:
        """Unless `cases` or the names say which group holds the cases, it is the smaller."""
        if len(names) != 2:
            return cls(names, codes, 0)

        def likeness(group: int) -> tuple[bool, float, bool, int]:
            name, size = names[group].casefold(), int(np.count_nonzero(codes == group))
            return names[group] in cases, _CALLS.get(name, 0.5), name not in _CONTROL_NAMES, -size

        return cls(names, codes, max((0, 1), key=likeness))


def clinical_groups(outcome: Column, data: DataConfig, rows: np.ndarray) -> Groups:
    """The groups that these rows have, in alphabetical order, and each row's."""
    if isinstance(data.positive, Range):
        with config_key("data.positive"):
            names, codes = ["negative", "positive"], outcome.within(data.positive)[rows].astype(int)
    else:
        names, codes = _merged_levels(outcome, data), outcome.codes[rows]
    present = sorted({names[code] for code in np.unique(codes)})
    if len(present) > MAX_GROUPS:
        raise UserError(
            f"data.outcome: {quote(outcome.name)} has {len(present):,} groups, and the limit is "
            f"{MAX_GROUPS}. Name the column of clinical groups, or merge some under data.groups."
        )
    position = {name: i for i, name in enumerate(present)}
    groups = np.array([position.get(name, -1) for name in names])[codes]
    cases = []
    if isinstance(data.positive, tuple):
        places = (outcome.find(level) for level in data.positive)
        cases = [*data.positive, *(names[place] for place in places if place is not None)]
    return Groups.of(tuple(present), groups, cases)


def _merged_levels(outcome: Column, data: DataConfig) -> list[str]:
    merged: dict[int, str] = {}
    for name, levels in data.groups.items():
        for level in levels:
            with config_key(f"data.groups.{name}"):
                if merged.setdefault(outcome.position(level), name) != name:
                    raise UserError(f"{quote(level)} is in another group too. Keep it in one.")
    return [merged.get(i, level) for i, level in enumerate(outcome.levels)]


def antigen_readings(
    study: Study, rows: np.ndarray, skip: Collection[str]
) -> dict[str, np.ndarray]:
    """Each variable as numbers. Words such as yes and negative are calls."""
    columns = [column for name, column in study.variables.items() if name not in skip]
    wordy = [c for c in columns if any(level.casefold() not in _CALLS for level in c.levels)]
    if wordy:
        strays = [level for level in wordy[0].levels if level.casefold() not in _CALLS]
        held = "text" if may_hold_names(wordy[0].name, len(strays)) else listing(strays, 3)
        raise UserError(
            f"column {quote(wordy[0].name)} holds {held}, not antibody readings. "
            f"List {listing(column.name for column in wordy)} under data.exclude, "
            "or codes for no reading under data.missing."
        )

    def numbers(column: Column) -> np.ndarray:
        calls = [*(_CALLS[level.casefold()] for level in column.levels), np.nan]
        return column.values if column.kind == "numeric" else np.take(calls, column.codes)

    return {column.name: numbers(column)[rows] for column in columns}
