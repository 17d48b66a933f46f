"""Deciding what a column of text holds: numbers or levels, and which cells are missing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.errors import UserError, quote
from relspace_cli.tables.columns import Column, level_name
from relspace_cli.tables.reading import Cells, TextTable, to_numpy

MISSING = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>")
_NUMBER = r"^[-+]?(\d+{0}?\d*|{0}\d+)([eE][-+]?\d+)?$"
_COULD_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_TRUTH_WORDS = ("yes", "no", "true", "false")


class ColumnReader:
    """Types the columns of one table. `missing` is a column's further codes for no value."""

    def __init__(self, table: TextTable) -> None:
        self.table = table

    def infer(self, name: str, missing: Sequence[str] = ()) -> Column:
        """Numbers if every cell is one, levels if most are not, and otherwise an error."""
        cells = self.table.columns[name]
        absent, numbers = self._read(cells, missing)
        strays = ~absent & np.isnan(numbers)
        if not strays.any():
            return Column(name, "numeric", np.where(absent, np.nan, numbers)[cells.codes])
        rows = np.bincount(cells.codes, minlength=len(absent))
        # Cells such as <0.5 or 1,200 count as numbers here, or a column of them would be levels.
        number_like = ~absent & cells.matching(r"^[<>≤≥~=+\-−$€£\s]*\d[\d.,'\s\x{a0}\x{202f}]*%?$")
        numeric = ~absent & ~strays
        if not (rows[numeric | number_like].sum() * 2 >= rows[~absent].sum() or numeric.sum() > 20):
            return self.nominal(name, missing)
        row, text = cells.first_row(strays)
        raise UserError(
            f"column {quote(name)} holds numbers, but row {row} has {quote(text)}. Write a plain "
            "number, list the value under data.missing, or the column under data.categorical.",
            self.table.path,
        )

    def nominal(self, name: str, missing: Sequence[str] = ()) -> Column:
        """Levels in alphabetical order. Yes, yes and YES are one, in the commonest spelling."""
        cells = self.table.columns[name]
        absent, _ = self._read(cells, missing)
        names = [level_name(text) for text in cells.texts.to_pylist()]
        spelling: dict[str, str] = {}
        rows = np.bincount(cells.codes, minlength=len(names))
        truths = (i for i, text in enumerate(names) if text.casefold() in _TRUTH_WORDS)
        for i in sorted(truths, key=lambda i: (-rows[i], names[i])):
            names[i] = spelling.setdefault(names[i].casefold(), names[i])
        levels = sorted({names[i] for i in np.flatnonzero(~absent)})
        position = {level: i for i, level in enumerate(levels)}
        values = np.where(absent, np.nan, [position.get(text, -1) for text in names])
        return Column(name, "nominal", values[cells.codes], tuple(levels))

    def ordered(self, name: str, order: Sequence[str], missing: Sequence[str] = ()) -> Column:
        """Levels in the given order, which must name every level of the column."""
        column = self.nominal(name, missing)
        levels = [level_name(level) for level in order]
        rank = np.full(len(column.levels) + 1, np.nan)
        for i, level in enumerate(order):
            with suppress(UserError):  # a level of the scale that no row has
                rank[column.position(level)] = i
                levels[i] = column.levels[column.position(level)]
        for level in column.levels:
            if levels.count(level) != 1:
                raise UserError(f"data.ordered.{name} must list the level {quote(level)} once.")
        return Column(name, "ordered", rank[column.codes], tuple(levels))

    def _read(self, cells: Cells, missing: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct text: whether it means missing, and its number or NaN."""
        marks = "[.,]" if self._decimal_comma else r"\."
        is_number = pc.match_substring_regex(cells.texts, _NUMBER.format(marks))
        texts = cells.texts.filter(is_number)
        if self._decimal_comma:
            texts = pc.replace_substring(texts, ",", ".")
        numbers = np.full(len(cells.texts), np.nan)
        numbers[to_numpy(is_number.cast(pa.uint8())) > 0] = to_numpy(texts.cast(pa.float64())) + 0.0
        numbers[np.isinf(numbers)] = np.nan
        absent = cells.matching(f"^({'|'.join(map(re.escape, (*MISSING, *missing)))})$")
        codes = [float(code) for code in missing if re.match(_NUMBER.format(r"\."), code)]
        return absent | np.isin(numbers, codes), numbers

    @cached_property
    def _decimal_comma(self) -> bool:
        """Whether some cell shows that commas are decimal marks. 1,234 alone does not."""
        return self.table.delimiter != "," and any(
            (cells.matching(r"^[-+]?\d+,\d+$") & ~cells.matching(_COULD_BE_THOUSANDS)).any()
            for cells in self.table.columns.values()
        )
