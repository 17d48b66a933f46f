"""Splitting a delimited file into named columns of text."""

import csv
import io
import itertools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.tables.text import read_text

MAX_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
_SAMPLE_LINES = 30


@dataclass(frozen=True)
class Cells:
    """One column's text: each distinct cell once, and for each row which one it holds."""

    texts: pa.StringArray
    codes: np.ndarray

    def matching(self, pattern: str) -> np.ndarray:
        """Which of the distinct texts match a regular expression."""
        return to_numpy(pc.match_substring_regex(self.texts, pattern).cast(pa.uint8())) > 0

    def first_row(self, among: np.ndarray) -> tuple[int, str]:
        """The first row (counted from 1) that holds one of the marked texts, and that text."""
        row = int(np.argmax(among[self.codes]))
        return row + 1, self.texts[self.codes[row]].as_py()


@dataclass(frozen=True)
class TextTable:
    path: Path
    columns: dict[str, Cells]
    rows: int
    delimiter: str

    def require(self, name: str, key: str) -> None:
        """Check that a column named by a config key exists."""
        if name not in self.columns:
            raise UserError(
                f"{key}: {self.path.name} has no column {quote(name)}. "
                f"{suggestion(name, self.columns)}"
            )


def to_numpy(array: pa.Array) -> np.ndarray:
    """Arrow's own `to_numpy` imports pandas, which would add a fifth to a short run."""
    return np.from_dlpack(array)


def read_table(path: Path) -> TextTable:
    """Read a table. Titles above the header, empty rows and unnamed row labels are skipped."""
    text = read_text(path, MAX_BYTES)
    lines = list(itertools.islice(io.StringIO(text[:5_000_000], newline=""), _SAMPLE_LINES))
    sample = "".join(line[:2000].rstrip("\r\n") + "\n" for line in lines)
    dialect = sample and clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    delimiter = (dialect and dialect.delimiter) or ","
    names, skipped = _header(lines, delimiter, path)
    body = memoryview(text.encode())[len("".join(lines[:skipped]).encode()) :]
    del text
    parsed = _parse(body, len(names), delimiter, path)
    if parsed.num_rows > MAX_ROWS:
        raise UserError(f"it has more than the limit of {MAX_ROWS:,} rows.", path)

    columns = [_cells(column) for column in parsed.columns]
    filled = [~cells.matching("^$")[cells.codes] for cells in columns]
    rows = np.flatnonzero(np.logical_or.reduce(filled))
    if not len(rows):
        raise UserError("it has a header but no rows.", path)
    named: dict[str, Cells] = {}
    for position, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if name in named:
            raise UserError(f"two columns are named {quote(name)}. Rename one of them.", path)
        if name:
            named[name] = Cells(cells.texts, cells.codes[rows])
        elif position > 0 and filled[position].any():
            raise UserError(f"column {position + 1} has values but no name. Name it.", path)
    return TextTable(path, named, len(rows), delimiter)


def _header(lines: list[str], delimiter: str, path: Path) -> tuple[list[str], int]:
    """The column names, and how many lines the header and any title above it take."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        records = [([cell.strip() for cell in record], reader.line_num) for record in reader]
    except csv.Error as error:
        raise UserError(f"this is not a table: {error}. Save it as CSV.", path) from None
    widest = max((sum(map(bool, record)) for record, _ in records), default=0)
    if not widest:
        raise UserError("it is empty.", path)
    # A title fills a cell or two; the header fills most.
    start = next(i for i, (record, _) in enumerate(records) if sum(map(bool, record)) > widest / 2)
    names, skipped = records[start]
    if len(names) > MAX_COLUMNS:
        raise UserError(f"it has more than the limit of {MAX_COLUMNS:,} columns.", path)
    below = [record for record, _ in records[start + 1 :] if any(record)]
    if Counter(map(len, below)).keys() == {len(names) + 1}:
        # Either a separator ends each row, or R wrote row names and gave them no heading.
        names = ["", *names] if any(record[-1] for record in below) else [*names, ""]
    return names, skipped


def _parse(body: memoryview, width: int, delimiter: str, path: Path) -> pa.Table:
    names = [str(position) for position in range(width)]
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise UserError(f"this is not a table: {error}. Save it as CSV.", path) from None
        raise UserError(
            f"the line {quote(ragged[0].text)} has {ragged[0].actual_columns} cells, and the "
            f"header {width}. Mend or remove it; a cell that holds {delimiter!r} needs quotes.",
            path,
        ) from None


def _cells(column: pa.ChunkedArray) -> Cells:
    encoded = pc.utf8_trim_whitespace(column.combine_chunks()).dictionary_encode()
    return Cells(encoded.dictionary, to_numpy(encoded.indices))
