"""How large a table may be."""

from pathlib import Path

from relspace_cli.errors import UserError

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000  # a workbook is packed, and takes many times its size to open
MAX_ROWS = 10_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 400_000_000


def check_size(rows: int, columns: int, path: Path) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise UserError(
                f"it has {count:,} {unit}, more than the limit of {limit:,}. Save a part of it.",
                path,
            )
