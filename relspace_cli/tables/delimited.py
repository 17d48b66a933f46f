"""Finding the header of a table, and splitting its lines into columns."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from relspace_cli.errors import UserError, quote
from relspace_cli.tables.limits import MAX_CELLS, MAX_ROWS, check_size

_SAMPLE_LINES = 60
_VALUE = re.compile(r"[-+<>]?[\d.,]+|NA")


class Sheet(NamedTuple):
    """The columns of a file as it has them: a name may be empty, or be there twice."""

    names: list[str]
    columns: list[pa.ChunkedArray]
    delimiter: str = ""


def split_text(content: bytes, path: Path, delimiter: str = "") -> Sheet:
    """The table in UTF-8 text, below any title."""
    lines = list(itertools.islice(_lines(content), _SAMPLE_LINES))
    if not delimiter:
        delimiter = _delimiter(lines)
    names, skipped = _header(list(_records(lines, delimiter, path)), path)
    check_size(0, len(names), path)
    if len(content) > min(MAX_ROWS, MAX_CELLS // len(names)) * len(names):
        rows = content.count(b"\n") or content.count(b"\r")
        check_size(rows - skipped, len(names), path)

    body = memoryview(content)[len("".join(lines[:skipped]).encode()) :]
    padded_quotes = delimiter != " " and re.search(f'{re.escape(delimiter)} +"', "".join(lines))
    table = None if padded_quotes else _parse(body, len(names), delimiter, b'"' in content)
    if table is None:  # Arrow takes only tidy lines, so the slower reader evens them out first
        records = _records(_lines(content), delimiter, path)
        rows_below = (pair for pair in records if pair[1] > skipped)
        table = _parse(as_csv(_evened(rows_below, names, delimiter, path)), len(names), ",")
    if table is None:
        raise UserError("a line is too long for this to be a table. Save it as CSV.", path)
    last = table.columns[-1][-1].as_py() if table.num_rows else ""
    if re.search("[\r\n]", last) and not content[-4096:].rstrip().endswith(b'"'):
        raise UserError(f"the quote before {quote(last, 30)} is never closed. Remove it.", path)
    return Sheet(names, table.columns, delimiter)


def as_csv(records: Iterable[Sequence[object]]) -> bytes:
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(records)
    stream.flush()
    return stream.buffer.getvalue()


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _delimiter(lines: list[str]) -> str:
    sample = "".join(line[:2000].rstrip("\r\n") + "\n" for line in lines)
    bare = re.sub(r'"[^"\n]*"', '""', sample)
    marks = [mark for mark in ",;\t|" if mark in bare] + [" "] * ('"" ""' in bare)
    if len(marks) > 1:
        import clevercsv  # a tenth of a second, which is wasted if there is nothing to choose

        dialect = clevercsv.Detector().detect(sample, delimiters=marks)
        if dialect and dialect.delimiter:
            return dialect.delimiter
    return max(marks, key=bare.count, default=",")


def _records(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[tuple[list[str], int]]:
    """The cells of each row that is not empty, and the number of its last line."""
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for record in reader:
            if any(cell.strip() for cell in record):
                yield record, reader.line_num
            start = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"a cell that starts on line {start} does not end. Close its quote, or save the "
            "table as CSV.",
            path,
        ) from None


def _header(records: list[tuple[list[str], int]], path: Path) -> tuple[list[str], int]:
    """The column names, and how many lines the header and any title above it take."""
    if not records:
        raise UserError("it is empty. Save the table again.", path)
    rows = [[cell.strip() for cell in record] for record, _ in records]
    filled = [sum(map(bool, row)) for row in rows]
    values = [any(map(_VALUE.fullmatch, row)) for row in rows]
    # A title fills a cell or two, and the header most. A wordy title may fill as many, but then
    # a fuller row of words follows before the values start.
    start = next(i for i, count in enumerate(filled) if count > max(filled) / 2)
    if values[start + 1 : start + 3] == [False, True] and filled[start + 1] > filled[start]:
        start += 1
    names, below = rows[start], rows[start + 1 :]
    if all(map(_VALUE.fullmatch, names)):
        raise UserError(
            f"line {records[start][1]} starts the table with numbers, not column names. "
            "Add a header that names every column.",
            path,
        )
    if {len(row) for row in below} == {len(names) + 1}:
        # Either a separator ends each row, or R wrote row names and gave them no heading.
        labels = {row[0] for row in below}
        row_names = any(row[-1] for row in below) and len(labels) == len(below)
        names = ["", *names] if row_names else [*names, ""]
    return names, records[start][1]


def _evened(
    records: Iterable[tuple[list[str], int]], names: list[str], delimiter: str, path: Path
) -> Iterator[list[str]]:
    """Rows of one length. Only separators at the end of a line may differ from the header's."""
    named = max(i for i, name in enumerate(names, start=1) if name)
    for record, line in records:
        if len(record) < named or "".join(record[len(names) :]).strip():
            raise UserError(
                f"line {line} does not have the header's {named} cells, but {len(record)}: "
                f"{quote(delimiter.join(record), 40)}. Mend or remove the line; a cell that holds "
                f"{delimiter!r} needs a quote at each end.",
                path,
            )
        yield (record + [""] * (len(names) - len(record)))[: len(names)]


def _parse(
    body: bytes | memoryview, width: int, delimiter: str, quoted: bool = True
) -> pa.Table | None:
    names = [str(position) for position in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
