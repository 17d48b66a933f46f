"""Panels with one reading a row."""

import numpy as np
import pandas as pd
import pytest

from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError
from tests.inputs.conftest import panel

LONG = {"sample": "id", "antigen": "analyte", "reading": "mfi"}


def tables(rows=30):
    wide = panel(rows, raw=True).assign(id=[f"s{i}" for i in range(rows)])
    long = wide.melt(["id", "group"], var_name="analyte", value_name="mfi")
    return wide, long.assign(well=np.arange(len(long)), age=np.resize(np.arange(rows), len(long)))


def read(load, table, **data):
    return load(table.to_csv(index=False), **{"outcome": "group", "subject": "id", **data})


def test_a_long_table_is_the_wide_one(load):
    wide, long = tables()
    wide.loc[3, "ag 9"] = np.nan
    assert read(load, long.drop(273), long=LONG).sha256() == read(load, wide).sha256()


def test_calls_in_words(load):
    _, long = tables()
    study = read(load, long.assign(mfi=np.where(long.mfi > 300, "pos", "neg")), long=LONG)
    assert study.variables["ag 0"].among(("pos",)).tolist() == (long.mfi[:30] > 300).tolist()


def test_readings_that_are_there_twice(load):
    wide, long = tables()
    twice = pd.concat([long.assign(isotype="IgG"), long.assign(isotype="IgM", mfi=3 * long.mfi)])
    with pytest.raises(UserError, match="rows 1 and 301 are of the same sample and antigen"):
        read(load, twice, long=LONG)

    def readings(name, long=LONG, **data):
        return read(load, twice, long=long, **data).variables[name].values

    first = wide["ag 0"]
    np.testing.assert_allclose(readings("ag 0", {**LONG, "replicates": "mean"}), 2 * first)
    both = {**LONG, "antigen": ["isotype", "analyte"]}
    np.testing.assert_allclose(readings("IgM ag 0", both), 3 * first)
    only = [{"variable": "isotype", "levels": "IgG"}]
    np.testing.assert_array_equal(readings("ag 0", where=only), first)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("group", "other", "'group' differs between rows 5 and 35, which are of one sample"),
        ("mfi", "<LOD", "row 35 has '<LOD'"),
        ("analyte", "", "row 35 has no 'analyte'"),
    ],
)
def test_faults_name_the_rows_of_the_file(load, column, value, message):
    long = tables()[1].astype(object)
    long.loc[34, column] = value
    with pytest.raises(UserError, match=message):
        read(load, long, long=LONG)


def test_a_classifier_is_learned_from_a_long_table_and_applied_to_either_shape(project):
    wide, long = tables(60)
    wide.to_csv(project.folder / "wide.csv", index=False)
    long.to_csv(project.folder / "long.csv", index=False)
    config = project.configure(
        data={"path": "long.csv", "outcome": "group", "subject": None, "long": LONG},
        relational={"folds": 0, "permutations": 0},
    )
    project.run("relational-classify", config)
    answers = []
    for name in ("long", "wide"):
        project.run("predict", config, f"{name}.csv")
        answers.append(pd.read_csv(next(project.folder.rglob(f"predictions-{name}.csv"))))
    pd.testing.assert_frame_equal(*answers)
    assert answers[0].id.tolist() == wide.id.tolist()


def test_the_missing_codes_of_the_readings_hold_in_a_wide_table_too():
    data = DataConfig(path="", outcome="group", subject="id", long=LONG, missing={"mfi": 999})
    assert (data.codes_for("ag 0"), data.codes_for("id")) == (("999",), ())
