"""Reading new rows the way that a saved model needs them. Columns are matched by name."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable
from relspace_cli.tables.panel import antigen_readings
from relspace_cli.tables.roles import DataReader

_TELLING = 20  # fewer values could all be 0 or 1 by chance


def require_columns(table: TextTable, names: Collection[str], user: str) -> None:
    if absent := [name for name in names if name not in table.columns]:
        raise UserError(
            f"it has no column {listing(absent)}, which {user} needs. {table.advice(absent[0])}",
            table.path,
        )


def condition_columns(
    reader: DataReader, conditions: Iterable[Condition], learned: Mapping[str, Column]
) -> dict[str, Column]:
    """The columns that some conditions ask about, each of the kind that they expect.

    `learned` has the columns as they were in learning, without their rows.
    """
    asked: dict[str, list[Condition]] = {}
    for condition in conditions:
        asked.setdefault(condition.variable, []).append(condition)
    require_columns(reader.table, asked, "the model")
    columns = {}
    for name, its in asked.items():
        before = learned.get(name)
        if any(condition.bounded for condition in its) or (before and before.kind == "numeric"):
            columns[name] = like_learned(reader.numbers(name), before)
        elif levels := [level for condition in its for level in condition.levels]:
            column = reader.labels(name, keep=(*levels, *(before.levels if before else ())))
            if before and before.levels:
                columns[name] = like_learned(column, before)
            else:
                absent = [level for level in dict.fromkeys(levels) if column.find(level) is None]
                if absent:
                    warn(f"column {quote(name)}: no row has {listing(absent)}.")
                columns[name] = column.on_levels((*column.levels, *absent))
        else:
            columns[name] = reader.labels(name)
    return columns


def like_learned(column: Column, before: Column | None) -> Column:
    """A new column, coded as the old one was. A level that is new meets no set of levels."""
    if before is None:
        return column
    if column.kind == "numeric":
        if column.dated != before.dated and not column.missing.all():
            then, now = ("dates", "numbers") if before.dated else ("numbers", "dates")
            raise UserError(
                f"column {quote(column.name)} held {then} when the rules were learned, and now "
                f"holds {now}. Save it as {then}."
            )
        if before.unit and not column.unit and not column.missing.all():
            warn(f"column {quote(column.name)} held durations. Its numbers are taken as days.")
        return column
    column = column.on_levels(before.levels, before.aliases)
    if unseen := column.levels[len(before.levels) :]:
        rows = (column.values >= len(before.levels)).sum()
        warn(
            f"column {quote(column.name)} has levels that were not seen in learning: "
            f"{listing(unseen, 4)}. Their rows ({rows:,}) meet no condition on its levels."
        )
    return column


def antigen_matrix(reader: DataReader, raw: Mapping[str, bool]) -> np.ndarray:
    """[row, antigen] readings. `raw` says of each antigen whether it was learned from readings."""
    table = reader.table
    require_columns(table, raw, "the model")
    columns = {name: (reader.numbers if raw[name] else reader.variable)(name) for name in raw}
    readings = antigen_readings(Study.of(columns), np.arange(table.rows), ())
    check_scale(readings, raw)
    return np.array(list(readings.values())).T


def check_scale(readings: Mapping[str, np.ndarray], raw: Mapping[str, bool]) -> None:
    """A cut-off for raw readings means nothing on calls, and the other way round."""
    calls = {name: (x == 0) | (x == 1) for name, x in readings.items()}
    others = {name: ~calls[name] & ~np.isnan(x) for name, x in readings.items()}
    for name in readings:
        if not raw[name] and others[name].any():
            row = int(others[name].argmax())
            raise UserError(
                f"column {quote(name)} held calls of 0 or 1 in learning, but row {row + 1} has "
                f"{readings[name][row]:g}. Give calls here too."
            )
    measured = [name for name in readings if raw[name]]
    if sum(calls[x].sum() for x in measured) >= _TELLING and not any(
        others[x].any() for x in measured
    ):
        raise UserError(
            f"column {quote(measured[0])} held raw readings in learning, and now only 0 and 1. "
            "Give raw readings here too."
        )


def in_scope(reader: DataReader) -> np.ndarray | None:
    """The rows that pass the `data.where` of learning; None if there was none, or no telling."""
    where = reader.data.where
    if absent := [part.variable for part in where if part.variable not in reader.table.columns]:
        warn(
            f"The model was learned on rows with {' and '.join(map(str, where))}. Without "
            f"{listing(absent)}, there is no telling whether these rows are such rows."
        )
    if absent or not where:
        return None
    columns = condition_columns(reader, where, {})
    inside = np.logical_and.reduce([columns[part.variable].meets(part) for part in where])
    if not inside.all():
        warn(
            f"The model was learned on rows with {' and '.join(map(str, where))}. The others "
            f"({(~inside).sum():,}) are answered too, and marked with in_scope 0."
        )
    return inside
