"""Columns that are stored coded, and tables of thousands of them."""

import numpy as np
import pandas as pd
import pytest

from relspace_cli.errors import UserError
from relspace_cli.study.coding import Coded
from relspace_cli.study.columns import Column
from relspace_cli.tables.inference import ColumnReader
from relspace_cli.tables.limits import MAX_COLUMNS
from relspace_cli.tables.reading import read_table


@pytest.mark.parametrize("distinct", [1, 3, 255, 256, 1000])
def test_a_coded_column_and_its_parts_read_as_plain_ones(distinct):
    rng = np.random.default_rng(distinct)
    values = rng.permutation(np.r_[np.arange(2000) % distinct / 7 - 1, [np.nan] * 50])
    for stored in (values, Coded.of(values)):
        for rows in (slice(None), np.arange(20), values > 0, np.isnan(values)):
            column, part = Column("x", "numeric", stored).take(rows), values[rows]
            held, counts = np.unique(part[~np.isnan(part)], return_counts=True)
            expected = (part, np.isnan(part), held, counts, np.searchsorted(held, part))
            np.testing.assert_equal((column.values, column.missing, *column.tally()), expected)


def test_columns_with_the_same_texts_are_read_as_each_would_be_alone(tmp_path):
    def outcome(reader, name):
        try:
            column = reader.infer(name)
        except UserError as error:
            return str(error)
        return column.name, column.kind, column.levels, column.missing_codes, column.values

    kinds = ("0 1 2 NA", "AA AG GG .", "0/0 0/1 1/1 ./.", "1 a b c", "Male MALE x y", "01 02 11 12")
    columns = {
        f"{name} {i}": np.array(texts.split())[[0, 1, 2, 3, *[commonest] * 9]]
        for i, texts in enumerate(kinds)
        for name, commonest in (("one", 1), ("other", 0), ("zip", 2), ("last", 1))
    }
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    together = ColumnReader(table)
    for name in columns:
        np.testing.assert_equal(outcome(together, name), outcome(ColumnReader(table), name))


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
def test_a_wide_table_of_genotypes_takes_a_byte_a_cell(tmp_path, delimiter):
    genotypes = np.random.default_rng(0).integers(3, size=(30, 400))
    frame = pd.DataFrame(genotypes).add_prefix("rs")
    frame.to_csv(tmp_path / "t.txt", sep=delimiter, index=False)
    reader = ColumnReader(read_table(tmp_path / "t.txt"))
    columns = list(map(reader.infer, frame))
    assert (np.column_stack([column.values for column in columns]) == genotypes).all()
    assert sum(column.stored.places.nbytes for column in columns) == genotypes.size


def test_too_many_columns_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("x," * MAX_COLUMNS + "x\n")
    with pytest.raises(UserError, match="200,001 columns, more than the limit of 200,000"):
        read_table(tmp_path / "t.csv")
