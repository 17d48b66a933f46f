"""Deciding what a column of text holds: numbers, dates or levels, and which cells are missing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.levels import RESPELLED, YES_NO, case_variants, fold, is_word, level_name
from relspace_cli.tables.cells import Cells, TextTable, matching, text_array, to_numpy
from relspace_cli.tables.dates import DATE_LIKE, date_readings, unclear_century
from relspace_cli.tables.numbers import decimal_marks, has_commas, plain_numbers, written_numbers

MISSING = (
    *("", ".", "NA", "N/A", "n/a", "NaN", "nan", "<NA>"),
    *("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
)
# These are missing among numbers, dates, or yes and no. Among words, NULL may be a genotype.
_MISSING_AMONG_VALUES = text_array(("NULL", "null", "na", *(f".{x}" for x in ascii_lowercase)))
_VALUE = rf"[-+−]?[\d.,]+([eE][-+]?\d+)?|{DATE_LIKE}|(?i:yes|no|true|false)"
_NUMBER_LIKE = r"[<>≤≥~=+\-−$€£(\s]*[.,]?\d[\d.,'\s\x{a0}\x{202f}]*([-%)*]|\s[\pL/]{1,6})?"
_MOST_NUMBERED_LEVELS = 20


@dataclass(frozen=True)
class _Present:
    """A column's cells, with the texts that mean missing set aside."""

    name: str
    cells: Cells
    held: np.ndarray  # for each of the cells' texts: it is a value
    texts: pa.StringArray  # those values
    missing_codes: tuple[str, ...]  # the config's, and the usual ones that the column has

    def spread(self, values: np.ndarray, rest: float = np.nan) -> np.ndarray:
        """From an entry for each value to one for each of the cells' texts."""
        full = np.full(len(self.held), rest, values.dtype)
        full[self.held] = values
        return full

    def first_row(self, among: np.ndarray) -> str:
        row, text = self.cells.first_row(self.spread(among, False))
        return f"row {row} has {quote(text)}"

    @cached_property
    def rows(self) -> np.ndarray:
        """How many rows hold each value."""
        return np.bincount(self.cells.codes, minlength=len(self.held))[self.held]


class ColumnReader:
    """Types the columns of one table. `missing` is a column's further codes for no value.

    `decimal` and `date_format` settle what the table itself leaves open.
    """

    def __init__(
        self, table: TextTable, decimal: str | None = None, date_format: str | None = None
    ) -> None:
        self.table, self.decimal, self.date_format = table, decimal, date_format

    def infer(self, name: str, missing: Sequence[str] = ()) -> Column:
        """Numbers or dates if every cell is one, levels if most are not, and otherwise an error."""
        return self._measured(self._present(name, missing), False) or self.nominal(name, missing)

    def numeric(self, name: str, missing: Sequence[str] = ()) -> Column:
        """Numbers or dates, where they are known to be due. Any other cell is an error."""
        column = self._measured(self._present(name, missing), True)
        assert column is not None
        return column

    def nominal(self, name: str, missing: Sequence[str] = (), any_case: bool = False) -> Column:
        """Levels in alphabetical order. Yes, yes and YES are one, and so are Male and MALE.

        With `any_case`, so are codes such as p01 and P01.
        """
        present = self._present(name, missing)
        texts = present.texts.to_pylist()
        names = list(texts)
        for i in np.flatnonzero(matching(present.texts, RESPELLED)):
            names[i] = level_name(names[i])
        if self._commas and "," in self._marks:
            names = [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", text) for text in names]
        if codes := number_codes(missing):
            for i in np.flatnonzero(np.isin(written_numbers(text_array(names), "."), codes)):
                names[i] = ""
        if len(set(map(fold, names))) < len(set(names)):
            names = _join_cases(name, names, present.rows, any_case)

        levels = sorted(dict.fromkeys(filter(None, names)), key=lambda x: (x.casefold(), x))
        position = dict(zip(levels, range(len(levels)), strict=True)) | {"": np.nan}
        values = np.fromiter(map(position.__getitem__, names), float, len(names))
        return Column(
            name,
            "nominal",
            present.cells.by_row(present.spread(values)),
            tuple(levels),
            missing_codes=present.missing_codes,
            spellings={
                text: to for text, to in zip(texts, names, strict=True) if to and text != to
            },
        )

    def ordered(self, name: str, order: Sequence[str], missing: Sequence[str] = ()) -> Column:
        """Levels in the given order, which must name every level of the column."""
        column = self.nominal(name, missing)
        places = [column.find(level) for level in order]  # a level of the scale may have no rows
        levels = [
            level_name(level) if place is None else column.levels[place]
            for level, place in zip(order, places, strict=True)
        ]
        for level in (*column.levels, *levels):
            if levels.count(level) != 1:
                raise UserError(f"data.ordered.{name} must list the level {quote(level)} once.")
        return replace(column.on_levels(levels), kind="ordered")

    def _present(self, name: str, missing: Sequence[str]) -> _Present:
        cells = self.table.cells(name)
        absent = pc.is_in(cells.texts, text_array((*MISSING, *missing)))
        doubtful = pc.is_in(cells.texts, _MISSING_AMONG_VALUES)
        if doubtful.true_count:
            either = pc.or_(absent, doubtful)
            if matching(cells.texts.filter(pc.invert(either)), _VALUE).all():
                absent = either
        texts = cells.texts.filter(pc.invert(absent)) if absent.true_count else cells.texts
        codes = {*missing, *cells.texts.filter(absent).unique().to_pylist()}
        return _Present(name, cells, ~to_numpy(absent), texts, tuple(sorted(codes)))

    def _measured(self, present: _Present, required: bool) -> Column | None:
        """The column as numbers or dates, or None if it holds levels."""
        values, dated = self._numbers(present), False
        if np.isnan(values).any():
            dated = bool(matching(present.texts[:200], DATE_LIKE).mean() > 0.5)
            if dated and (dates := self._dates(present)) is not None:
                values = dates
            elif required or _meant_as_numbers(present, ~np.isnan(values)):
                dated = False
            else:
                return None
        if (strays := np.isnan(values)).any():
            what = "date" if dated else "number"
            fault = f"but {present.first_row(strays)}. Write a plain {what}"
            mend = "" if required else ", or the column under data.categorical or data.exclude"
            raise self._error(
                present, f"holds {what}s, {fault}, or list the value under data.missing{mend}."
            )
        values[np.isin(values, number_codes(present.missing_codes))] = np.nan
        by_row = present.cells.by_row(present.spread(values))
        return Column(present.name, "numeric", by_row, (), dated, present.missing_codes)

    def _numbers(self, present: _Present) -> np.ndarray:
        """Each value's number, or NaN, with the decimal mark that reads the most of them."""
        delimiter, point = self.table.delimiter, plain_numbers(present.texts)
        if point is not None and not (delimiter and self._commas and "," in self._marks):
            return point  # in a workbook, say, 7.412 is a number whatever the text beside it
        comma = written_numbers(present.texts, ",")
        settled = self._marks == {","} and (delimiter != "," or self.decimal == ",")
        if settled and not np.isnan(comma).any():
            return comma
        if point is None:
            point = written_numbers(present.texts, ".")
        # Where points mark decimals and commas may separate, a cell such as "1,2" is a list.
        if self._marks == {"."} or (delimiter in (",", "") and "." in self._marks):
            return point
        lead = int(np.isnan(comma).sum() - np.isnan(point).sum())
        differ = np.abs(point - comma) > 0
        if not lead and differ.any() and not np.isnan(point).any():
            raise self._error(
                present,
                f"can be read in two ways: {present.first_row(differ)}, where the mark may set "
                "off decimals or thousands. Name the decimal mark under data.decimal.",
            )
        return comma if lead < 0 else point

    def _dates(self, present: _Present) -> np.ndarray | None:
        readings = date_readings(present.texts, self.date_format)
        if not readings:
            return None
        (form, dates), *others = readings.items()
        if np.isnan(dates).any() or form == self.date_format:
            return dates
        if others:
            forms = " or ".join(map(quote, readings))
            raise self._error(
                present,
                f"can be read in two ways: {present.first_row(dates != others[0][1])}, where the "
                f"day or the month may be first. Set data.date_format to {forms}, "
                "or write dates as 2024-01-31.",
            )
        if (unclear := unclear_century(form, dates)).any():
            raise self._error(
                present,
                f"does not give the century: {present.first_row(unclear)}. Write years in full.",
            )
        return dates

    def _error(self, present: _Present, fault: str) -> UserError:
        return UserError(f"column {quote(present.name)} {fault}", self.table.path)

    @cached_property
    def _commas(self) -> bool:
        return self.decimal == "," or has_commas(self.table.columns.values())

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the table is known to use."""
        found = decimal_marks(self.table.columns.values())
        return {self.decimal} if self.decimal and len(found) != 1 else found


def number_codes(codes: Sequence[str]) -> list[float]:
    """The missing codes that are numbers: 999 also stands for 999.0 and 0999."""
    return [float(code) for code in codes if re.fullmatch(r"[-+]?\d+(\.\d*)?", code)]


def _meant_as_numbers(present: _Present, numeric: np.ndarray) -> bool:
    """Whether cells such as <0.5 or ND are strays among numbers, and not levels."""
    alike = numeric | matching(present.texts, _NUMBER_LIKE)
    if alike.sum() > _MOST_NUMBERED_LEVELS and alike.sum() > (~alike).sum():
        return True
    most_rows = 2 * present.rows[alike].sum() >= present.rows.sum()
    return bool(numeric.any() and (most_rows or numeric.sum() > 2 * (~numeric).sum()))


def _join_cases(column: str, names: list[str], rows: np.ndarray, any_case: bool) -> list[str]:
    count: Counter[str] = Counter()
    for name, held in zip(names, rows.tolist(), strict=True):
        count[name] += held
    usual: dict[str, str] = {}
    apart = []
    for spellings in case_variants(count):
        if any_case or all(map(is_word, spellings)):
            usual |= dict.fromkeys(spellings, spellings[0])
        else:
            apart += spellings
    if any(fold(name) in YES_NO for name in usual):
        usual |= {name: fold(name) for name in count if fold(name) in YES_NO}
    if apart:
        warn(
            f"column {quote(column)}: {listing(apart, 4)} are nearly the same, but are taken as "
            "different levels. If they are not, spell them alike."
        )
    return [usual.get(name, name) for name in names]
