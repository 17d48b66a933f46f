"""The columns of a pandas data frame, as those of a file."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from relspace_cli.errors import UserError, quote
from relspace_cli.tables.cells import Cells, Codebook, TextTable, for_columns
from relspace_cli.tables.limits import check_size


def frame_table(frame: pd.DataFrame, name: str = "X") -> TextTable:
    """Every row, and every column under its name as text. The frame is not changed."""
    check_size(len(frame), len(frame.columns), Path(name))
    names = list(map(str, frame.columns))
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"two columns are named {quote(twice[0])}. Rename one of them.")
    read = for_columns(series_cells, (series for _, series in frame.items()), len(frame))
    orders = {name: order for name, (_, order) in zip(names, read, strict=True) if order}
    columns = {name: cells for name, (cells, _) in zip(names, read, strict=True)}
    return TextTable(Path(name), columns, len(frame), codebook=Codebook(orders=orders))


def series_cells(series: pd.Series) -> tuple[Cells, list[str]]:
    """A column, and its levels from low to high if its type gives them an order."""
    if isinstance(series.dtype, pd.IntervalDtype | pd.PeriodDtype):
        series = series.astype(pd.CategoricalDtype(ordered=True))
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return _cells(series), []
    categories = series.cat.categories
    if isinstance(categories.dtype, pd.IntervalDtype | pd.PeriodDtype):
        categories = categories.map(str)
    levels = _cells(categories.to_series())
    order = [levels.text(i) for i in range(len(categories))]
    texts = Cells.of_objects([*order, None])
    cells = texts.take(np.where(series.isna(), len(order), series.cat.codes))
    return cells, order if series.cat.ordered else []


def _cells(series: pd.Series) -> Cells:
    if series.dtype == object:
        values = series.where(series.notna(), None).tolist()
        if not any(isinstance(value, list | tuple | dict | set | np.ndarray) for value in values):
            return Cells.of_objects(values)
    try:
        return Cells.of(pa.table({"values": pa.array(series, from_pandas=True)})["values"])
    except (pa.ArrowException, TypeError):
        raise UserError(
            f"column {quote(series.name)} holds other things than numbers or text. Leave it out."
        ) from None
