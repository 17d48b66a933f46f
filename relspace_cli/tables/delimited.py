"""Splitting the lines of a text file into columns."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from relspace_cli.errors import UserError, quote
from relspace_cli.tables.cells import Sheet, arrow_reader
from relspace_cli.tables.header import SAMPLE_ROWS, Record, find_header
from relspace_cli.tables.limits import MAX_CELLS, MAX_ROWS, check_size

_DELIMITERS = [",", ";", "\t", "|", " "]
_SAMPLE_WIDTH = 500
_BLOCK, _BLOCK_A_COLUMN = 1 << 22, 1000  # bytes. Arrow makes an array for each column of each block
NAME_THE_DELIMITER = "data.delimiter, or --delimiter in init and predict"


def split_text(content: bytes, path: Path, delimiter: str | None, header_row: int | None) -> Sheet:
    """The table in UTF-8 text, below any title."""
    above = (header_row or 1) - 1
    lines = list(itertools.islice(_lines(content), above + SAMPLE_ROWS))
    delimiter = delimiter or _delimiter(lines[above:])
    sample = list(_records(["\n"] * len(lines[:above]) + lines[above:], delimiter, path))
    if header_row:  # a record bears the number of its last line, and a name may span several
        header_row = sample[0][1] if sample and lines[above].strip() else header_row
    names, skipped = find_header(sample, path, header_row)
    check_size(0, len(names), path)
    if len(content) > min(MAX_ROWS, MAX_CELLS // len(names)) * len(names):
        rows = content.count(b"\n") or content.count(b"\r")
        check_size(rows - skipped, len(names), path)

    body = memoryview(content)[len("".join(lines[:skipped]).encode()) :]
    padded_quotes = delimiter != " " and re.search(f'{re.escape(delimiter)} +"', "".join(lines))
    table = None if padded_quotes else _parse(body, len(names), delimiter, b'"' in content)
    if table is None:  # Arrow takes only tidy lines, so the slower reader evens them out first
        below = itertools.chain(["\n"] * skipped, _lines(bytes(body)))
        rows_below = _evened(_records(below, delimiter, path), names, delimiter, path)
        table = _parse(_as_csv(rows_below), len(names), ",")
    if table is None:
        raise UserError("a line is too long for this to be a table. Save it as CSV.", path)
    last = table.columns[-1][-1].as_py() if table.num_rows else ""
    if re.search("[\r\n]", last) and not content[-4096:].rstrip().endswith(b'"'):
        raise UserError(f"the quote before {quote(last, 30)} is never closed. Remove it.", path)
    return Sheet(names, table.columns)


def _as_csv(records: Iterable[Sequence[object]]) -> bytes:
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(records)
    stream.flush()
    return stream.buffer.getvalue()


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _delimiter(lines: list[str]) -> str:
    import clevercsv  # slow to import, and needed only here

    sample = "".join(line[:_SAMPLE_WIDTH].rstrip("\r\n") + "\n" for line in lines)
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","  # a single column has none


def _records(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Record]:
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


def _evened(
    records: Iterable[Record], names: list[str], delimiter: str, path: Path
) -> Iterator[list[str]]:
    """Rows of one length. Only separators at the end of a line may differ from the header's."""
    named = max(i for i, name in enumerate(names, start=1) if name)
    for record, line in records:
        if len(record) < named or "".join(record[len(names) :]).strip():
            raise UserError(
                f"line {line} does not have the header's {named} cells, but {len(record)}: "
                f"{quote(delimiter.join(record), 40)}. Mend or remove the line; a cell that holds "
                f"{delimiter!r} needs a quote at each end. If the table is split wrongly, set "
                f"{NAME_THE_DELIMITER}; if its header is elsewhere, data.header_row.",
                path,
            )
        yield (record + [""] * (len(names) - len(record)))[: len(names)]


def _parse(
    body: bytes | memoryview, width: int, delimiter: str, quoted: bool = True
) -> pa.Table | None:
    names = [str(position) for position in range(width)]
    block = max(_BLOCK, _BLOCK_A_COLUMN * width)
    threads = block == _BLOCK  # each would keep the memory of a large block
    try:
        return pyarrow.csv.read_csv(
            arrow_reader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=threads),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
