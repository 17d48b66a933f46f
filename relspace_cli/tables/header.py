"""Which row of a file holds the column names."""

import re
from collections.abc import Sequence
from pathlib import Path

from relspace_cli.errors import UserError

SAMPLE_ROWS = 60
NAME_THE_HEADER = "data.header_row, or --header-row in init and predict"
_VALUE = re.compile(r"[-+<>]?[\d.,]+|NA|\d{4}-\d\d-\d\d.*")

Record = tuple[list[str], int]  # a row that is not empty, and its number in the file


def find_header(records: Sequence[Record], path: Path, header_row: int | None) -> Record:
    """The column names and their row, among the first rows of a file."""
    if not records:
        raise UserError("it is empty. Save the table again.", path)
    rows = [[cell.strip() for cell in record] for record, _ in records]
    numbers = [number for _, number in records]
    if header_row is None:
        start = _below_the_notes(rows, numbers)
        if all(map(_VALUE.fullmatch, rows[start])):
            raise UserError(
                f"line {numbers[start]} starts the table with numbers, not column names. Add a "
                f"header that names every column, or give its row with {NAME_THE_HEADER}.",
                path,
            )
    elif header_row in numbers:
        start = numbers.index(header_row)
    else:
        raise UserError(f"row {header_row} is empty. Check {NAME_THE_HEADER}.", path)

    names, below = rows[start], rows[start + 1 :]
    if {len(row) for row in below} == {len(names) + 1}:
        # Either a separator ends each row, or R wrote row names and gave them no heading.
        labels = {row[0] for row in below}
        row_names = any(row[-1] for row in below) and len(labels) == len(below)
        names = ["", *names] if row_names else [*names, ""]
    return names, numbers[start]


def _below_the_notes(rows: list[list[str]], numbers: list[int]) -> int:
    """A title fills a cell or two, and the header most.

    Notes may fill as many. They are told by what follows them: a row of words alone, which is
    fuller than any of them or stands after a gap, and then values.
    """
    filled = [sum(map(bool, row)) for row in rows]
    values = [any(map(_VALUE.fullmatch, row)) for row in rows]
    start = next(i for i, count in enumerate(filled) if count > max(filled) / 2)
    for i in range(start + 1, len(rows) - 1):
        fuller = filled[i] > max(filled[start:i])
        after_gap = numbers[i] > numbers[i - 1] + 1 and filled[i] == max(filled)
        if values[i : i + 2] == [False, True]:
            return i if fuller or after_gap else start
        if all(values[i - 1 : i + 1]) and filled[i - 1] == filled[i] == max(filled):
            break  # the values have begun
    return start
