"""A table as text, which is what every file format is read into."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.errors import UserError, quote, suggestion

Key = TypeVar("Key")
Result = TypeVar("Result")

_ROWS_WORTH_THREADS = 50_000
_MOST_THREADS = 8  # each holds a copy of its column
_SAMPLE = 20_000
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


def for_columns(work: Callable[[Key], Result], columns: Iterable[Key], rows: int) -> list[Result]:
    """Arrow and NumPy let go of the GIL, so long columns are worth a thread for each core."""
    if rows < _ROWS_WORTH_THREADS:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        results = list(pool.map(work, columns))
    pa.default_memory_pool().release_unused()
    return results


def matching(texts: pa.StringArray, pattern: str) -> np.ndarray:
    """Which texts match a regular expression from end to end."""
    return to_numpy(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


@dataclass(frozen=True)
class Cells:
    """One column: texts without their padding, and for each row which one it holds.

    Rows share their texts where that saves work, so that each is looked at once.
    """

    texts: pa.StringArray
    codes: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        """From values of any type. Numbers become the shortest text that reads back the same."""
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_null(column.type) or column.type == pa.float16():
            column = column.cast(pa.float32())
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
        return cls(pc.utf8_trim(texts, _PADDING), codes)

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
        return type(self)(texts, (np.cumsum(held) - 1).astype(codes.dtype)[codes])

    def same_as(self, other: Self) -> bool:
        mine, theirs = (np.array(cells.texts.to_pylist(), object) for cells in (self, other))
        return bool((self.by_row(mine) == other.by_row(theirs)).all())


@dataclass(frozen=True)
class TextTable:
    path: Path
    columns: dict[str, Cells]
    rows: int
    delimiter: str = ""  # none, unless the file is delimited text
    faults: Mapping[str, str] = field(default_factory=dict)  # of columns that can only be left out

    def require(self, name: str, key: str) -> None:
        """Check that a column named by a config key exists."""
        if name not in self.columns:
            raise UserError(
                f"{key}: {self.path.name} has no column {quote(name)}. "
                f"{suggestion(name, self.columns)}"
            )

    def cells(self, name: str) -> Cells:
        if name in self.faults:
            raise UserError(self.faults[name], self.path)
        return self.columns[name]
