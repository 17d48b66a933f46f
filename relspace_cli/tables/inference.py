"""Deciding what a column of text holds: numbers, dates or levels, and which cells are missing."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from relspace_cli.config.days import iso_day
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.coding import Coded, for_rows
from relspace_cli.study.columns import Column
from relspace_cli.study.identifiers import may_hold_names
from relspace_cli.study.levels import RESPELLED, YES_NO, case_variants, fold, is_word, level_name
from relspace_cli.tables import value_labels
from relspace_cli.tables.cells import TextTable, matching, text_array
from relspace_cli.tables.dates import DATE_LIKE, NO_DATE, date_fault, date_readings, look_like_dates
from relspace_cli.tables.durations import duration_days
from relspace_cli.tables.numbers import (
    DecimalMarks,
    are_codes,
    read_numbers,
    thousands_marks,
    written_numbers,
)
from relspace_cli.tables.present import MISSING, Present, present_values

_NUMBER_LIKE = r"[<>≤≥~=+\-−$€£(\s]*[.,]?\d[\d.,'\s\x{a0}\x{202f}]*([-%)*]|\s[\pL/]{1,6})?"
_MOST_NUMBERED_LEVELS = 20
_MOST_SHARED_TEXTS = 8


class ColumnReader:
    """Types the columns of one table. `missing` is a column's further codes for no value.

    `decimal` and `date_format` settle what the table itself leaves open.
    """

    def __init__(
        self,
        table: TextTable,
        decimal: str | None = None,
        date_format: str | None = None,
        quiet: bool = False,
    ) -> None:
        self.table, self.date_format, self.quiet = table, date_format, quiet
        self.marks = DecimalMarks(table.columns.values(), decimal)
        self.assumed: dict[str, list[str]] = {}  # codes taken for missing that no config listed
        self._said: set[str] = set()
        self._shared: dict[Hashable, tuple[Column, Coded] | None] = {}

    def infer(self, name: str, missing: Sequence[str] = ()) -> Column:
        """Numbers or dates if every cell is one, levels if most are not, and otherwise an error.

        The many columns of a table of genotypes hold the same few texts, which are read once.
        """
        cells, codebook = self.table.raw(name), self.table.codebook
        described = name in codebook.orders or name in codebook.value_labels
        if described or len(cells.texts) > _MOST_SHARED_TEXTS:
            return self._infer(name, missing)
        typed = None if cells.typed is None else frozenset(cells.typed.to_pylist())
        key = (tuple(cells.texts.to_pylist()), typed, tuple(missing))
        if shared := self._shared.get(key):
            return replace(shared[0], name=name, values=shared[1].take(cells.codes))
        column = self._infer(name, missing)
        if key not in self._shared:
            self._shared[key] = None
            if _follows_from_texts(column, cells.texts):
                rows = np.unique(cells.codes, return_index=True)[1]  # one for each text
                if len(rows) == len(cells.texts):
                    self._shared[key] = column, Coded.of(column.values[rows])
        return column

    def _infer(self, name: str, missing: Sequence[str]) -> Column:
        if order := self.table.codebook.orders.get(name):
            return self.ordered(name, [x for x in order if x not in (*MISSING, *missing)], missing)
        present = self._present(name, missing)
        if present.labelled:
            return self._labelled(present, missing) or self.nominal(name, missing)
        if are_codes(name, present.texts):
            return self.nominal(name, missing)
        return self._measured(present, False) or self.nominal(name, missing)

    def numeric(self, name: str, missing: Sequence[str] = ()) -> Column:
        """Numbers or dates, where they are known to be due. Any other cell is an error."""
        present = self._present(name, missing)
        column = self._labelled(present, missing) if present.labelled else None
        if not column:
            codes = self._present(name, missing, codes=True) if present.labelled else present
            column = self._measured(codes, True)
        assert column is not None
        return column

    def nominal(
        self,
        name: str,
        missing: Sequence[str] = (),
        any_case: bool = False,
        keep: Sequence[str] | bool = False,
    ) -> Column:
        """Levels in alphabetical order. Yes, yes and YES are one, and so are Male and MALE.

        With `any_case`, so are codes such as p01 and P01. See `present_values` for `keep`.
        """
        present = self._present(name, missing, keep)
        texts = present.texts.to_pylist()
        names = list(texts)
        for i in np.flatnonzero(matching(present.texts, RESPELLED)):
            names[i] = level_name(names[i])
        if self._decimal_commas():
            names = [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", text) for text in names]
        if not present.labelled and (codes := number_codes(missing)):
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
            for_rows(present.spread(values), present.cells.codes),
            tuple(levels),
            missing_codes=present.missing_codes,
            spellings={
                text: to for text, to in zip(texts, names, strict=True) if to and text != to
            },
            aliases=present.aliases,
        )

    def ordered(self, name: str, order: Sequence[str], missing: Sequence[str] = ()) -> Column:
        """Levels in the given order, which must name every level of the column."""
        column = self.nominal(name, missing, keep=order)
        places = [column.find(level) for level in order]  # a level of the scale may have no rows
        levels = [
            level_name(column.aliases.get(level, level)) if place is None else column.levels[place]
            for level, place in zip(order, places, strict=True)
        ]
        for level in (*column.levels, *levels):
            if levels.count(level) != 1:
                raise UserError(f"data.ordered.{name} must list the level {quote(level)} once.")
        column = column.on_levels(levels)
        return replace(column, values=column.stored, kind="ordered")

    def _present(
        self,
        name: str,
        missing: Sequence[str],
        keep: Sequence[str] | bool = False,
        codes: bool = False,
    ) -> Present:
        present = present_values(self.table, name, missing, keep, codes)
        if present.assumed:
            self.assumed[name] = list(present.assumed)
            meant = listing((f"{code} = {label}" for code, label in present.assumed.items()), 5)
            self._warn(
                f"column {quote(name)}: {meant} taken as missing. List the codes under "
                "data.missing to confirm it, or the column under data.categorical to keep them."
            )
        return present

    def _labelled(self, present: Present, missing: Sequence[str]) -> Column | None:
        """Numbers or dates if the labels are, or if they say that the codes are a quantity."""
        if value_labels.is_top_coded(self._held_labels(present)):
            return self._measured(self._present(present.name, missing, codes=True), True)
        if matching(present.texts, rf"[-+]?[\d.,]+|{DATE_LIKE}").all():
            return self._measured(present, False)
        return None

    def _held_labels(self, present: Present) -> dict[str, str]:
        """The labels of the codes that are values, whether or not any row has them."""
        labels = self.table.codebook.value_labels[present.name]
        absent = value_labels.sentinel_codes(labels, list(labels))
        return {
            code: label
            for code, label in labels.items()
            if code not in absent and label not in present.missing_codes
        }

    def _measured(self, present: Present, required: bool) -> Column | None:
        """The column as numbers, dates or durations, or None if it holds levels."""
        values, open_ = read_numbers(present.texts, present.cells.typed, self.marks)
        if open_.any():
            raise self._error(
                present,
                f"can be read in two ways: {present.first_row(open_)}, where the mark may or may "
                "not set off decimals. Name the decimal mark under data.decimal, or list the "
                "column under data.categorical.",
            )
        what, no_value, form = "number", np.zeros(len(values), dtype=bool), ""
        if np.isnan(values).any():
            if (dates := self._dates(present)) is not None:
                what, (values, no_value, form) = "date", dates
            elif (days := duration_days(present.texts, required)) is not None:
                what, values = "duration", days
                self._warn(f"column {quote(present.name)} holds durations, which are read in days.")
            elif not (required or _meant_as_numbers(present, ~np.isnan(values))):
                return None
        if (strays := np.isnan(values) & ~no_value).any():
            fault = f"but {present.first_row(strays)}. Write a plain {what}"
            mend = "" if required else ", or the column under data.categorical or data.exclude"
            raise self._error(
                present, f"holds {what}s, {fault}, or list the value under data.missing{mend}."
            )
        values[np.isin(values, number_codes(present.missing_codes))] = np.nan
        codes = present.missing_codes
        if no_value.any():
            codes = tuple(sorted({*codes, *_among(present.texts, no_value)}))
        return Column(
            present.name,
            "numeric",
            for_rows(present.spread(values), present.cells.codes),
            dated=what == "date",
            date_format=form,
            thousands=thousands_marks(present.texts, values) if what == "number" else "",
            missing_codes=codes,
            aliases=present.aliases,
            unit="days" if what == "duration" else None,
        )

    def _dates(self, present: Present) -> tuple[np.ndarray, np.ndarray, str] | None:
        """Each value's date or NaN, which of them stand for no date, and their format."""
        if not look_like_dates(present.texts, self.date_format):
            return None
        coded = matching(present.texts, NO_DATE) & matching(present.texts, DATE_LIKE)
        real = present.without(coded)
        readings = date_readings(real.texts, self.date_format) if len(real.texts) else {}
        (form, dates), *others = readings.items() or [("", np.full(len(real.texts), np.nan))]
        if len(dates) and not readings:
            return None
        listed = np.isin(dates, [day for code in present.missing_codes if (day := iso_day(code))])
        if not np.isnan(dates).any():
            if others:
                raise self._error(
                    present,
                    f"can be read in two ways: {real.first_row(dates != others[0][1])}, where the "
                    "day or the month may be first. Set data.date_format to "
                    f"{' or '.join(map(quote, readings))}, or write dates as 2024-01-31.",
                )
            real = real.without(listed)
            if found := date_fault(real.texts, form, dates[~listed], form == self.date_format):
                which, fault, mend = found
                raise self._error(present, f"{fault}: {real.first_row(which)}. {mend}")
        if coded.any():
            self.assumed[present.name] = _among(present.texts, coded)
            self._warn(
                f"column {quote(present.name)}: {listing(self.assumed[present.name], 4)} taken as "
                "missing, since it is no date. List it under data.missing to confirm that."
            )
        values, no_value = np.full(len(coded), np.nan), coded.copy()
        values[~coded], no_value[~coded] = np.where(listed, np.nan, dates), listed
        return values, no_value, form

    def _decimal_commas(self) -> bool:
        """Whether a level such as 1,5 is the level 1.5 of a file with decimal points."""
        marks = self.marks
        return marks.commas and ("," in (marks.given, *marks.proven) or marks.in_doubt)

    def _error(self, present: Present, fault: str) -> UserError:
        return UserError(f"column {quote(present.name)} {fault}", self.table.path)

    def _warn(self, message: str) -> None:
        if not self.quiet and message not in self._said:
            self._said.add(message)
            warn(message)


def _follows_from_texts(column: Column, texts: pa.StringArray) -> bool:
    """Whether neither its name nor how often each text occurs had a say, and nothing was said."""
    if column.dated or column.unit or matching(texts, r"0\d.*").any():
        return False
    if column.kind == "numeric":
        return True
    numbers = any(np.isfinite(written_numbers(texts, mark)).any() for mark in ".,")
    spelled_alike = len(set(map(fold, column.levels))) < len(column.levels)
    return not (numbers or spelled_alike or column.spellings)


def _among(texts: pa.StringArray, marked: np.ndarray) -> list[str]:
    return sorted({texts[int(i)].as_py() for i in np.flatnonzero(marked)})


def number_codes(codes: Sequence[str]) -> list[float]:
    """The missing codes that are numbers: 999 also stands for 999.0 and 0999."""
    return [float(code) for code in codes if re.fullmatch(r"[-+]?\d+(\.\d*)?", code)]


def _meant_as_numbers(present: Present, numeric: np.ndarray) -> bool:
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
        which = (
            f"{len(apart):,} values" if may_hold_names(column, len(count)) else listing(apart, 4)
        )
        warn(
            f"column {quote(column)}: {which} are nearly the same, but are taken as "
            "different levels. If they are not, spell them alike."
        )
    return [usual.get(name, name) for name in names]
