"""A study seen as a serology panel: clinical groups, and a reading of each antigen."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from relspace_cli.config.conditions import Condition, Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.tables.columns import YES_NO, Column
from relspace_cli.tables.inference import ColumnReader
from relspace_cli.tables.reading import read_table
from relspace_cli.tables.study import Study, config_key

MAX_GROUPS = 40
_CALLS = {
    **{word: float(answer == "yes") for word, answer in YES_NO.items()},
    **dict.fromkeys(("pos", "positive", "+"), 1.0),
    **dict.fromkeys(("neg", "negative", "-"), 0.0),
}


def clinical_groups(
    outcome: Column, data: DataConfig, rows: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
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
    return tuple(present), np.array([position.get(name, -1) for name in names])[codes]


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
        raise UserError(
            f"column {quote(wordy[0].name)} holds {listing(strays, 3)}, not antibody readings. "
            f"List {listing(column.name for column in wordy)} under data.exclude, "
            "or codes for no reading under data.missing."
        )

    def numbers(column: Column) -> np.ndarray:
        calls = [*(_CALLS[level.casefold()] for level in column.levels), np.nan]
        return column.values if column.kind == "numeric" else np.take(calls, column.codes)

    return {column.name: numbers(column)[rows] for column in columns}


def subject_names(data: DataConfig, folder: Path) -> list[str] | None:
    """Each row's subject, as the file spells it."""
    if data.subject is None:
        return None
    cells = read_table(folder / Path(data.path).expanduser()).columns[data.subject]
    return np.array(cells.texts.to_pylist(), object)[cells.codes].tolist()


class Controls:
    """Negative controls: the rows of a table that meet some conditions."""

    def __init__(self, path: Path, where: Sequence[Condition], data: DataConfig) -> None:
        self.path, self.data = path, data
        self.reader = ColumnReader(read_table(path))
        self.rows = np.ones(self.reader.table.rows, bool)
        for condition in where:
            column = self._column(condition.variable, "where", bool(condition.levels))
            with config_key("antigens.cutoff.where"):
                self.rows &= column.meets(condition)

    def readings(self, antigen: str, log: bool) -> np.ndarray:
        column = self._column(antigen, "file")
        values = column.values[self.rows]
        if column.kind != "numeric" or np.count_nonzero(~np.isnan(values)) < 2:
            raise UserError(
                f"the negative controls have fewer than 2 readings of {quote(antigen)}. "
                "Add some, or list it under data.exclude.",
                self.path,
            )
        if log and (values <= 0).any():
            raise UserError(
                f"a negative control reads {np.nanmin(values):g} for {quote(antigen)}, which has "
                "no log. Set antigens.cutoff.log to false, or mend the reading.",
                self.path,
            )
        return values

    def _column(self, name: str, key: str, levels: bool = False) -> Column:
        self.reader.table.require(name, f"antigens.cutoff.{key}")
        missing = self.data.missing
        codes = missing.get(name, ()) if isinstance(missing, dict) else missing
        return (self.reader.nominal if levels else self.reader.infer)(name, codes)
