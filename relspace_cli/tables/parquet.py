"""Parquet files, with the types that pandas and R keep in them."""

from pathlib import Path

import pyarrow as pa

from relspace_cli.tables.cells import Cells, Codebook, Sheet, arrow_reader, column_name
from relspace_cli.tables.limits import check_size
from relspace_cli.tables.text import unreadable

PARQUET = (".parquet", ".pq")


def read_parquet(content: bytes, path: Path) -> Sheet:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(arrow_reader(content))
        check_size(file.metadata.num_rows, file.metadata.num_columns, path)
        special = _pandas_levels(file.schema_arrow)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise unreadable(error, path) from None
    names: list[str] = []
    columns: list[pa.ChunkedArray | Cells] = []
    orders = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name.startswith("__index_level_"):  # the row labels of pandas
            continue
        if name in special:
            from relspace_cli.tables.frames import series_cells  # pandas is slow to import

            column, order = series_cells(table.select([name]).to_pandas()[name])
            if order:
                orders[column_name(name)] = order
        names.append(name)
        columns.append(column)
    return Sheet(names, columns, Codebook(orders=orders))


def _pandas_levels(schema: pa.Schema) -> set[str]:
    """The columns of ordered categories, intervals and periods."""
    ordered = {x.name for x in schema if pa.types.is_dictionary(x.type) and x.type.ordered}
    described = (schema.pandas_metadata or {}).get("columns", ())
    return ordered | {
        column["field_name"]
        for column in described
        if str(column["numpy_type"]).startswith(("period", "interval"))
    }
