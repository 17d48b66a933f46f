"""Workbooks, Parquet, and the files of Stata, SPSS and SAS. Each library loads when needed."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.runtime.console import warn
from relspace_cli.tables.delimited import Sheet, as_csv, split_text
from relspace_cli.tables.limits import check_size

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
STATISTICAL = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_workbook(content: bytes, path: Path, name: str | None) -> Sheet:
    """The named sheet, or else the first visible one that holds more than a note."""
    import python_calamine as calamine

    try:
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
            book.get_sheet_by_name(title, load_merged_cells=False)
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
        check_size(sheet.height, sheet.width, path)
        rows = ([_whole(cell) for cell in row] for row in sheet.iter_rows())
        return split_text(as_csv(rows), path, ",")._replace(delimiter="")
    except calamine.CalamineError as error:
        raise _unreadable(error, path) from None


def _whole(cell: object) -> object:
    """A workbook keeps 12 as 12.0, also in a header."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def read_parquet(content: bytes, path: Path) -> Sheet:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        check_size(file.metadata.num_rows, file.metadata.num_columns, path)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(error, path) from None
    kept = [i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    table = table.select(kept)  # without the row labels of pandas
    return Sheet(table.column_names, table.columns)


def read_statistical(content: bytes, path: Path, suffix: str) -> Sheet:
    import pyreadstat

    read = getattr(pyreadstat, STATISTICAL[suffix])
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, output_format="dict")
        check_size(about.number_rows or 0, about.number_columns, path)
        values, about = read(io.BytesIO(content), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(error, path) from None
    columns = []
    for name in about.column_names:
        # In single precision, 8.1 would otherwise come back as 8.100000381469727.
        kind = pa.float32() if about.readstat_variable_types[name] == "float" else None
        labels = about.variable_value_labels.get(name, {})
        columns.append(pa.chunked_array([_labelled(values.pop(name), labels, kind)]))
    return Sheet(about.column_names, columns)


def _labelled(values: list[Any], labels: Mapping[Any, str], kind: pa.DataType | None) -> pa.Array:
    """Labels in place of codes, if every code has one. A scale with labelled ends stays numbers."""
    array = pa.array(values, from_pandas=True)
    if labels and all(
        code in labels for code in array.drop_null().unique().to_pylist() if code != ""
    ):
        return pa.array(map(labels.get, values), pa.string())
    return array.cast(kind) if kind and pa.types.is_floating(array.type) else array


def _unreadable(error: Exception, path: Path) -> UserError:
    return UserError(
        f"cannot read it as the format that its name gives: {quote(error, 80)}. "
        "Save the table alone, with no password, or as CSV.",
        path,
    )
