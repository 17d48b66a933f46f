"""A table as text, which is what every file format is read into."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.runtime.workers import on_threads

Key = TypeVar("Key")
Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 50_000
_MOST_THREADS = 8  # each holds a copy of its column
_SAMPLE = 20_000
_TOP_CELLS = 20
_MOST_COPIED = 50_000_000
_PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


def to_numpy(array: pa.Array) -> np.ndarray:
    """Arrow's own `to_numpy` imports pandas, which would add a fifth to a short run."""
    if pa.types.is_boolean(array.type):
        return np.from_dlpack(array.cast(pa.uint8())) > 0
    return np.from_dlpack(array)


def text_array(texts: Iterable[str]) -> pa.StringArray:
    """`pa.array` imports pandas too."""
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def arrow_reader(content: bytes | memoryview) -> pa.BufferReader:
    """A thread of Arrow's that lets go of Python's bytes while Python exits aborts the process.

    So Arrow reads a copy, unless the table is so large that the exit is still far off.
    """
    if len(content) > _MOST_COPIED:
        return pa.BufferReader(content)
    copy = pa.allocate_buffer(len(content))
    memoryview(copy).cast("B")[:] = content
    return pa.BufferReader(copy)


def for_columns(work: Callable[[Key], Result], columns: Iterable[Key], rows: int) -> list[Result]:
    """Arrow and NumPy let go of the GIL, so long columns are worth a thread for each core."""
    if rows < _ROWS_WORTH_THREADS:
        return list(map(work, columns))
    jobs = min(pa.cpu_count(), _MOST_THREADS)
    results = list(on_threads(work, list(columns), lambda: False, jobs))
    pa.default_memory_pool().release_unused()
    return results


def matching(texts: pa.StringArray, pattern: str) -> np.ndarray:
    """Which texts match a regular expression from end to end."""
    return to_numpy(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def column_name(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def cell_text(value: object) -> str:
    """A cell of a workbook or a data frame. Both keep 12 as 12.0, also in a header."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.seconds + value.microseconds / 1e6, 60)
        return f"{value.days} days {minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Cells:
    """One column: texts without their padding, and for each row which one it holds.

    Rows share their texts where that saves work, so that each is looked at once.
    """

    texts: pa.StringArray
    codes: np.ndarray
    typed: pa.StringArray | None = None  # texts that the file stores as numbers, with no marks

    @classmethod
    def of_objects(cls, values: Sequence[object]) -> Self:
        """From Python's values, which may be of several types."""
        texts = [value if isinstance(value, str) else cell_text(value) for value in values]
        numbers = {text for text, x in zip(texts, values, strict=True) if isinstance(x, float)}
        cells = cls.of(pa.chunked_array([text_array(texts)]))
        return replace(cells, typed=text_array(numbers))

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        """From values of any type. Numbers become the shortest text that reads back the same."""
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_null(column.type) or column.type == pa.float16():
            column = column.cast(pa.float32())
        if pa.types.is_duration(column.type):
            micro = column.cast(pa.duration("us"), safe=False).cast(pa.int64()).to_pylist()
            return cls.of_objects([x if x is None else timedelta(microseconds=x) for x in micro])
        if len(column) > _SAMPLE and len(column[:_SAMPLE].unique()) > 0.9 * _SAMPLE:
            values, codes = column.combine_chunks(), np.arange(len(column), dtype=np.int32)
        else:
            encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
            values = encoded.dictionary
            codes = to_numpy(encoded.indices).astype(np.min_scalar_type(-len(values)))
        texts = values.cast(pa.string())
        if pa.types.is_timestamp(values.type):
            texts = pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "")
        if pa.types.is_boolean(values.type):
            texts = pc.ascii_capitalize(texts)  # as pandas and workbooks give them
        if texts.null_count:
            texts = texts.fill_null(text_array([""])[0])
        texts = pc.utf8_trim(texts, _PADDING)
        stored = pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
        return cls(texts, codes, texts if stored else None)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def filled(self) -> np.ndarray:
        """The rows that are not empty."""
        return self.by_row(to_numpy(pc.binary_length(self.texts)) > 0)

    def by_row(self, of_texts: np.ndarray) -> np.ndarray:
        return of_texts.take(self.codes)

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    def first_row(self, among: np.ndarray) -> tuple[int, str]:
        """The first row (counted from 1) that holds one of the marked texts, and that text."""
        row = int(np.argmax(self.by_row(among)))
        return row + 1, self.text(row)

    def take(self, rows: np.ndarray) -> Self:
        """Some rows, and only the texts that they hold."""
        codes = self.codes[rows]
        held = np.bincount(codes, minlength=len(self.texts)) > 0
        bits = pa.py_buffer(np.packbits(held, bitorder="little"))
        texts = self.texts.filter(pa.Array.from_buffers(pa.bool_(), len(held), [None, bits]))
        return replace(self, texts=texts, codes=(np.cumsum(held) - 1).astype(codes.dtype)[codes])

    def same_as(self, other: Self) -> bool:
        mine, theirs = (np.array(cells.texts.to_pylist(), object) for cells in (self, other))
        return bool((self.by_row(mine) == other.by_row(theirs)).all())


@dataclass(frozen=True)
class Codebook:
    """What a file says about its columns, by their names."""

    labels: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by code
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # levels from low to high


@dataclass(frozen=True)
class Sheet:
    """The columns of a file as it has them: a name may be empty, or be there twice."""

    names: list[str]
    columns: list[pa.ChunkedArray | Cells]
    codebook: Codebook = field(default_factory=Codebook)


@dataclass(frozen=True)
class TextTable:
    path: Path
    columns: dict[str, Cells]
    rows: int
    faults: Mapping[str, str] = field(default_factory=dict)  # of columns that can only be left out
    codebook: Codebook = field(default_factory=Codebook)
    antigens: tuple[str, ...] = ()  # the columns that were made from a long table's readings

    def require(self, name: str, key: str) -> None:
        """Check that a column named by a config key exists."""
        if name not in self.columns:
            raise UserError(
                f"{key}: {self.path.name} has no column {quote(name)}. {self.advice(name)}"
            )

    def advice(self, name: str) -> str:
        """Why a column may be absent, and what to do."""
        tops = (cells.texts[:_TOP_CELLS].to_pylist() for cells in self.columns.values())
        if any(name in top for top in tops):
            return "A row below the header holds it: set data.header_row, or --header-row."
        if any(name in re.split(r'"?[,;\t|:]"?', other) for other in self.columns):
            return "It is part of a longer name: set data.delimiter, or --delimiter."
        if not name.isascii():
            mend = "If its letters were misread, set data.encoding, or --encoding."
            return f"{suggestion(name, self.columns)} {mend}"
        return suggestion(name, self.columns)

    def raw(self, name: str) -> Cells:
        """A column as it is stored: codes, not their labels."""
        if name in self.faults:
            raise UserError(self.faults[name], self.path)
        return self.columns[name]

    def cells(self, name: str) -> Cells:
        """A column as its author sees it: labels, if every code has one."""
        cells = self.raw(name)
        if labels := self.codebook.value_labels.get(name):
            codes = cells.texts.to_pylist()
            if all(code in labels for code in codes if code):
                return Cells(text_array(labels.get(code, "") for code in codes), cells.codes)
        return cells
