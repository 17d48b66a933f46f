"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.runtime.console import warn
from relspace_cli.tables.cells import Cells, Sheet, cell_text
from relspace_cli.tables.header import SAMPLE_ROWS, find_header
from relspace_cli.tables.limits import check_size
from relspace_cli.tables.text import unreadable

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DAY_ZERO = datetime(1899, 12, 31)

Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell


def read_workbook(content: bytes, path: Path, name: str | None, header_row: int | None) -> Sheet:
    """The named sheet, or else the first visible one that holds more than a note."""
    import python_calamine as calamine

    knows_merges = ".ods" not in path.name.lower()
    try:
        sheet = _chosen_sheet(content, path, name, knows_merges)
        check_size(sheet.height, sheet.width, path)
        rows: list[list[Any]] = sheet.to_python()
        top, left = sheet.start or (0, 0)
        merges = [
            ((first[0] - top, first[1] - left), (last[0] - top, last[1] - left))
            for first, last in (sheet.merged_cell_ranges if knows_merges else ())
            if top <= first[0] < top + len(rows) and left <= first[1] < left + len(rows[0])
        ]
    except calamine.CalamineError as error:
        raise unreadable(error, path) from None
    if not knows_merges and _spans_rows(content):
        warn(
            f"{path.name} has merged cells, and all but the first of each are read as missing. "
            "Save it as .xlsx, or fill them in."
        )
    for (first, column), (last, _) in merges:  # only the first of merged cells holds the value
        for row in rows[first + 1 : last + 1]:
            row[column] = rows[first][column]

    sample = ([cell_text(cell) for cell in row] for row in rows[: (header_row or 0) + SAMPLE_ROWS])
    records = [(row, number) for number, row in enumerate(sample, top + 1) if "".join(row).strip()]
    names, number = find_header(records, path, header_row)
    header = number - top - 1
    columns = zip(*rows[header + 1 :], strict=True)
    return Sheet(
        _with_headings(names, rows, header, merges),
        [Cells.of_objects(_unwrapped(column)) for column in columns],
    )


def _chosen_sheet(content: bytes, path: Path, name: str | None, merges: bool) -> "CalamineSheet":
    import python_calamine as calamine

    book = calamine.load_workbook(io.BytesIO(content))
    if name is not None and name not in book.sheet_names:
        raise UserError(
            f"it has no sheet {quote(name)}. {suggestion(name, book.sheet_names)}", path
        )
    visible = [
        entry.name
        for entry in book.sheets_metadata
        if entry.visible == calamine.SheetVisibleEnum.Visible
        and entry.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    sheets = (
        book.get_sheet_by_name(title, load_merged_cells=merges)
        for title in (visible if name is None else [name])
    )
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise UserError("it is empty. Save the table again.", path)
    sheet = next((each for each in filled if min(each.height, each.width) > 1), filled[0])
    if others := [other.name for other in filled if other is not sheet]:
        warn(
            f"{path.name}: reading the sheet {quote(sheet.name)}, not {listing(others)}. "
            "Choose one with data.sheet, or with --sheet in init and predict."
        )
    return sheet


def _spans_rows(content: bytes) -> bool:
    """Whether an OpenDocument workbook has cells merged downwards, which calamine does not tell."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        text = book.read("content.xml") if "content.xml" in book.namelist() else b""
    return bool(re.search(rb'number-rows-spanned="(?!1")', text))


def _with_headings(
    names: list[str], rows: list[list[Any]], header: int, merges: list[Merge]
) -> list[str]:
    """A name that is there twice takes the heading merged above it, as in IgG S and IgM S."""
    full = list(names)
    for (first, left), (last, right) in merges:
        if last == header - 1:
            for i in range(left, min(right + 1, len(names))):
                if names[i] and names.count(names[i]) > 1:
                    full[i] = f"{cell_text(rows[first][left]).strip()} {names[i]}"
    return full


def _unwrapped(column: Sequence[Any]) -> Sequence[Any]:
    """Among times, a cell of 24 hours or more comes as a day early in 1900."""
    if time not in set(map(type, column)):
        return column

    def elapsed(cell: Any) -> Any:
        if isinstance(cell, date) and cell.year == 1900:
            return datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO
        return cell

    return list(map(elapsed, column))
