"""A panel with one reading a row, turned into one with a row for each sample."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from relspace_cli.config.data import LongConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.study.columns import Column
from relspace_cli.tables.cells import Cells, TextTable, text_array
from relspace_cli.tables.limits import check_size


def combinations(columns: Sequence[Column]) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each combination of values, in order, and each row's combination."""
    codes = np.zeros(len(columns[0].values), dtype=np.int64)
    for column in columns:
        own = np.unique(column.values, return_inverse=True)[1]
        codes = np.unique(codes * (own.max() + 1) + own, return_inverse=True)[1]
    first = np.unique(codes, return_index=True)[1]
    return np.sort(first), np.argsort(np.argsort(first))[codes]


def differing_rows(values: np.ndarray, first: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The rows whose value is not that of their sample's first row."""
    due = values[first][sample]
    return (values != due) & ~(np.isnan(values) & np.isnan(due))


def widen(
    table: TextTable,
    long: LongConfig,
    labels: Callable[[str], Column],
    readings: Column,
    rows: np.ndarray,
) -> TextTable:
    """Samples come in the order of their first row. Only `rows` are read.

    A column that differs within a sample, such as the well, can only be left out.
    """
    keys = {name: labels(name).take(rows) for name in (*long.sample, *long.antigen)}
    for name, key in keys.items():
        if key.missing.any():
            row = rows[key.missing.argmax()] + 1
            raise UserError(f"row {row} has no {quote(name)}. Fill it in or remove it.", table.path)
    first, sample = combinations([keys[name] for name in long.sample])
    examples, antigen = combinations([keys[name] for name in long.antigen])
    parts = [map(keys[x].text, keys[x].values[examples]) for x in long.antigen]
    names = list(map(" ".join, zip(*parts, strict=True)))
    check_size(len(first), len(names), table.path)

    columns, faults = {}, dict(table.faults)
    for name, cells in table.columns.items():
        columns[name] = cells.take(rows[first])
        differs = _differing_cells(cells.take(rows), first, sample)
        if differs.any() and name not in (*faults, *long.sample):
            row = int(differs.argmax())
            faults[name] = (
                f"column {quote(name)} differs between rows {rows[first[sample[row]]] + 1} and "
                f"{rows[row] + 1}, which are of one sample. Mend it, or add what tells the "
                "samples apart to data.long.sample."
            )
    if taken := [name for name in names if name in columns]:
        raise UserError(
            f"{quote(taken[0])} is both an antigen and a column. Rename one.", table.path
        )

    cell = antigen * len(first) + sample
    if long.replicates == "refuse" or readings.kind != "numeric":
        _refuse_replicates(table, cell, rows)
    values = _means(readings.values[rows], cell, len(names) * len(first))
    for name, its in zip(names, values.reshape(len(names), -1), strict=True):
        columns[name] = _cells(replace(readings, values=its))
    return replace(table, columns=columns, rows=len(first), faults=faults, antigens=tuple(names))


def _differing_cells(cells: Cells, first: np.ndarray, sample: np.ndarray) -> np.ndarray:
    texts = cells.texts.dictionary_encode().indices
    return differing_rows(cells.by_row(np.from_dlpack(texts)), first, sample)


def _refuse_replicates(table: TextTable, cell: np.ndarray, rows: np.ndarray) -> None:
    if len(twice := np.flatnonzero(np.bincount(cell)[cell] > 1)):
        one, other = rows[cell == cell[twice[0]]][:2] + 1
        raise UserError(
            f"rows {one} and {other} are of the same sample and antigen. Add what tells them apart "
            "to data.long.sample or data.long.antigen, choose one with data.where, or set "
            "data.long.replicates to mean.",
            table.path,
        )


def _means(values: np.ndarray, cell: np.ndarray, cells: int) -> np.ndarray:
    order = np.argsort(values)  # so that the sums do not depend on the order of the rows
    order = order[~np.isnan(values[order])]
    counts = np.bincount(cell[order], minlength=cells)
    return np.bincount(cell[order], values[order], cells) / np.where(counts, counts, np.nan)


def _cells(readings: Column) -> Cells:
    if readings.kind != "numeric":
        return Cells(text_array(("", *readings.levels)), readings.codes + 1)
    numbers = pa.Array.from_buffers(
        pa.float64(), len(readings.values), [None, pa.py_buffer(readings.values)]
    )
    return Cells.of(pa.chunked_array([numbers]))
