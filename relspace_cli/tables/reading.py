"""From a file of any format to named columns of text."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import warn
from relspace_cli.tables.cells import Cells, Sheet, TextTable, column_name, for_columns, matching
from relspace_cli.tables.delimited import split_text
from relspace_cli.tables.limits import MAX_BYTES, MAX_WORKBOOK_BYTES, check_size
from relspace_cli.tables.parquet import PARQUET, read_parquet
from relspace_cli.tables.statistical import STATISTICAL, read_statistical
from relspace_cli.tables.text import as_utf8, read_bytes
from relspace_cli.tables.workbooks import WORKBOOKS, read_workbook

_FREED = pa.chunked_array([], pa.null())
_TOTAL = r"(?i)(grand )?(totals?|sum|mean|average):?"


def read_table(
    path: Path,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
) -> TextTable:
    """Read a table. Titles, empty rows, unnamed row labels and a row of totals are skipped."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in WORKBOOKS:
        found = read_workbook(read_bytes(path, MAX_WORKBOOK_BYTES), path, sheet, header_row)
    elif suffix in PARQUET:
        found = read_parquet(read_bytes(path, MAX_BYTES), path)
    elif suffix in STATISTICAL:
        found = read_statistical(read_bytes(path, MAX_BYTES), path, suffix, encoding)
    else:
        found = split_text(
            as_utf8(read_bytes(path, MAX_BYTES), path, encoding), path, delimiter, header_row
        )
    return _assemble(found, path)


def beside(folder: Path, name: str) -> Path:
    """The file that a config in `folder` names."""
    return folder / Path(name).expanduser()


def table_stem(path: Path) -> str:
    """The file's name without its endings: cohort for cohort.csv.gz."""
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def _assemble(sheet: Sheet, path: Path) -> TextTable:
    names = list(map(column_name, sheet.names))
    count = len(sheet.columns[0]) if sheet.columns else 0
    check_size(count, len(names), path)
    columns = _as_cells(sheet, count, path) if count else []

    wanted = np.zeros(count, dtype=bool)
    for name, cells in zip(names, columns, strict=False):
        if name and not wanted.all():
            wanted |= cells.filled
    if not wanted.any():
        raise UserError("it has a header but no rows. Save the table again.", path)
    last = int(np.flatnonzero(wanted)[-1])
    if wanted.sum() > 2 and (label := _total_label(columns, last)):
        warn(f"{path.name}: the last row, {quote(label)}, sums up the others and is left out.")
        wanted[last] = False
    if not wanted.all():
        columns = [cells.take(wanted) for cells in columns]

    named: dict[str, Cells] = {}
    faults = {}
    for position, (name, cells) in enumerate(zip(names, columns, strict=True), start=1):
        if not name:
            if position == 1 or not cells.filled.any():  # row labels, or a trailing separator
                continue
            name = f"column {position}"
            faults[name] = (
                f"{name} has values but no name. Name it, or list {quote(name)} under data.exclude."
            )
        if name in named and not named[name].same_as(cells):
            faults[name] = (
                f"two columns are named {quote(name)}, and their values differ. Rename one of "
                "them, or list the name under data.exclude."
            )
        named[name] = cells
    return TextTable(path, named, int(wanted.sum()), faults, sheet.codebook)


def _as_cells(sheet: Sheet, rows: int, path: Path) -> list[Cells]:
    def convert(position: int) -> Cells:
        column, sheet.columns[position] = sheet.columns[position], _FREED
        if isinstance(column, Cells):
            return column
        try:
            return Cells.of(column)
        except pa.ArrowException:
            raise UserError(
                f"column {quote(sheet.names[position])} holds {quote(column.type)}, not numbers "
                "or text. Save the table without it.",
                path,
            ) from None

    return for_columns(convert, range(len(sheet.columns)), rows)


def _total_label(columns: list[Cells], row: int) -> str | None:
    """The label of a row that has a word such as Total, found nowhere above it, then numbers."""
    filled = ((cells, text) for cells in columns if (text := cells.text(row)))
    cells, label = next(filled)
    if not re.fullmatch(_TOTAL, label) or cells.by_row(matching(cells.texts, _TOTAL)).sum() > 1:
        return None
    return label if all(re.fullmatch(r"[-+\d.,%\s]+", text) for _, text in filled) else None
