"""Which cells of a column hold values, and which mean that there is none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from string import ascii_lowercase
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.errors import quote
from relspace_cli.tables import value_labels
from relspace_cli.tables.cells import Cells, TextTable, matching, text_array, to_numpy
from relspace_cli.tables.dates import DATE_LIKE

MISSING = (
    *("", ".", "NA", "N/A", "n/a", "NaN", "nan", "<NA>"),
    *("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
)
# These are missing among numbers, dates, or yes and no. Among words, NULL may be a genotype.
_MISSING_AMONG_VALUES = text_array(("NULL", "null", "na", *(f".{x}" for x in ascii_lowercase)))
_VALUE = rf"[-+−]?[\d.,]+([eE][-+]?\d+)?|{DATE_LIKE}|(?i:yes|no|true|false)"


@dataclass(frozen=True)
class Present:
    """A column's cells, with the texts that mean missing set aside."""

    name: str
    cells: Cells
    held: np.ndarray  # for each of the cells' texts: it is a value
    texts: pa.StringArray  # those values
    missing_codes: tuple[str, ...]  # the config's, and the usual ones that the column has
    aliases: Mapping[str, str] = field(default_factory=dict)  # see `Column`
    labelled: bool = False  # the texts are labels, in place of the file's codes
    assumed: Mapping[str, str] = field(default_factory=dict)  # codes whose labels mean missing

    def spread(self, values: np.ndarray, rest: float = np.nan) -> np.ndarray:
        """From an entry for each value to one for each of the cells' texts."""
        full = np.full(len(self.held), rest, values.dtype)
        full[self.held] = values
        return full

    def without(self, marked: np.ndarray) -> Self:
        """With some more of the values set aside."""
        if not marked.any():
            return self
        texts = text_array(compress(self.texts.to_pylist(), ~marked))
        return replace(self, held=self.spread(~marked, False), texts=texts)

    def first_row(self, among: np.ndarray) -> str:
        row, text = self.cells.first_row(self.spread(among, False))
        return f"row {row} has {quote(text)}"

    @cached_property
    def rows(self) -> np.ndarray:
        """How many rows hold each value."""
        return np.bincount(self.cells.codes, minlength=len(self.held))[self.held]


def present_values(
    table: TextTable,
    name: str,
    missing: Sequence[str],
    keep: Sequence[str] | bool = False,
    codes: bool = False,
) -> Present:
    """A column's values: labels if every value has one, unless `codes` are asked for.

    Labels such as "refused" mean missing, but for those to `keep` (True for all).
    """
    cells = table.raw(name)
    labels = table.codebook.value_labels.get(name)
    if not labels:
        return _without(name, cells, missing)
    stored = cells.texts.to_pylist()
    absent = value_labels.codes_named(labels, missing)
    kept = labels if keep is True else value_labels.codes_named(labels, keep or ())
    sentinels = value_labels.sentinel_codes(labels, stored)
    assumed = {code: labels[code] for code in sentinels if code not in (*absent, *kept)}
    present = _without(name, cells, (*missing, *absent, *assumed))
    if codes or not all(code in labels for code in present.texts.to_pylist()):
        return replace(present, aliases=value_labels.aliases(labels, False), assumed=assumed)

    shown = (labels[code] if held else "" for code, held in zip(stored, present.held, strict=True))
    no_values = [labels[code] for code in (*absent, *assumed)]
    return replace(
        _without(name, Cells(text_array(shown), cells.codes), no_values),
        aliases=value_labels.aliases(labels, True),
        labelled=True,
        assumed=assumed,
    )


def _without(name: str, cells: Cells, missing: Sequence[str]) -> Present:
    absent = pc.is_in(cells.texts, text_array((*MISSING, *missing)))
    doubtful = pc.is_in(cells.texts, _MISSING_AMONG_VALUES)
    if doubtful.true_count:
        either = pc.or_(absent, doubtful)
        if matching(cells.texts.filter(pc.invert(either)), _VALUE).all():
            absent = either
    texts = cells.texts.filter(pc.invert(absent)) if absent.true_count else cells.texts
    codes = {*missing, *cells.texts.filter(absent).unique().to_pylist()}
    return Present(name, cells, ~to_numpy(absent), texts, tuple(sorted(codes)))
