"""Each export is run on the file itself, and must select the rows that relspace does."""

import csv
import shutil
import sqlite3
import subprocess

import numpy as np
import pandas as pd
import pytest

from relspace_cli.config.conditions import Condition
from relspace_cli.config.data import DataConfig
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.study.rule import Rule
from relspace_cli.tables.roles import load_study
from tests.inputs.conftest import cohort

CELLS = {
    "hb (g/dL) = x-1": ["0.001", "0.0025", "0.004", "", "NA", ".", "999", "999.0", "-1e-07"],
    'it\'s "a" `b` \\n {0}': ["O'Neil", 'say "hi"', "a\\b", "None", "x); --", "{0} $y", ""],
    "two\nlines": ["1", "2", "3.5", "0.30000000000000004", "0.3"],
    "select": ["yes", "Yes", " YES ", "no", "#N/A"],
    "âge β": ["Thiès", "Dakar", "北京"],
    "flag": ["TRUE", "FALSE", ""],
    "house": ["1", "02", "100000", "999", ""],
    "seen": ["2021-03-14", "2021-04-02 10:30:00", "2020-12-31", ""],
}
HB, ODD, LINES, *_ = CELLS
CONDITIONS = [
    {"variable": HB, "min": 0.001, "max": 0.0025},
    {"variable": HB, "min": 0.0025},
    {"variable": HB, "max": 0},
    {"variable": HB, "missing": True},
    {"variable": HB, "missing": False},
    {"variable": ODD, "levels": ["O'Neil", 'say "hi"', "a\\b"]},
    {"variable": ODD, "levels": ["x); --", "{0} $y"]},
    {"variable": LINES, "min": 0.31, "max": 2},
    {"variable": "select", "levels": ["yes"]},
    {"variable": "select", "missing": True},
    {"variable": "âge β", "levels": ["Thiès", "北京"]},
    {"variable": "flag", "levels": ["FALSE"]},
    {"variable": "house", "levels": ["02", "100000"]},
    {"variable": "house", "missing": True},
    {"variable": "seen", "min": 20210000, "max": 20210402},
]


def in_pandas(code, path, **options):
    scope = {}
    exec(code["rules.py"], scope)
    data = pd.read_csv(path, **options)
    before = data.copy()
    selected = scope["relspace_rules"](data)
    pd.testing.assert_frame_equal(data, before)
    return selected


def in_pandas_as_text(code, path):
    return in_pandas(code, path, dtype=str, keep_default_na=False)


def in_sql(code, path, **options):
    with sqlite3.connect(":memory:") as database:
        pd.read_csv(path, **options).to_sql("data", database, index=False)
        return pd.read_sql(code["rules.sql"].decode(), database)


def in_sql_as_text(code, path):
    return in_sql(code, path, dtype=str, keep_default_na=False)


def in_r(code, path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    (path.parent / "rules.R").write_bytes(code["rules.R"])
    script = (
        f'source("rules.R"); data <- read.csv("{path.name}", check.names = FALSE); '
        'write.csv(relspace_rules(data), "selected.csv")'
    )
    subprocess.run(["Rscript", "-e", script], cwd=path.parent, check=True)
    return pd.read_csv(path.parent / "selected.csv")


RUNNERS = [in_pandas, in_pandas_as_text, in_sql, in_sql_as_text, in_r]


@pytest.mark.parametrize("run", RUNNERS)
def test_awkward_names_and_values(tmp_path, run):
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(cells, 300) for name, cells in {**CELLS, "y": ["0", "1"]}.items()}
    with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([columns, *zip(*columns.values(), strict=True)])
    data = DataConfig(path="t.csv", outcome="y", subject=None, missing=[999], categorical="house")
    variables = load_study(data, tmp_path).variables
    parts = [Condition(**condition) for condition in CONDITIONS]
    rules = {f"R{i}": Rule((part,)) for i, part in enumerate(parts)}
    rules["W1"] = Rule((parts[4], parts[5], parts[8]))

    selected = run(export_files(rules, variables), tmp_path / "t.csv")
    for name, rule in rules.items():
        expected = rule.rows(variables)
        assert 0 < expected.sum() < 300
        assert selected[name].astype(bool).tolist() == expected.tolist(), str(rule)


@pytest.mark.parametrize("run", [in_pandas, in_sql, in_r])
def test_no_rules(tmp_path, run):
    (tmp_path / "t.csv").write_text("x,y\n1,0\n2,1\n")
    assert len(run(export_files({}, {}), tmp_path / "t.csv")) == 2


def test_what_mine_rules_writes_selects_the_rows_that_it_counted(project):
    cohort().to_csv(project.folder / "t.csv", index=False)
    data = {"path": "t.csv", "outcome": "attack", "subject": "person"}
    config = project.configure(data=data, split={"validation_fraction": 0})
    project.run("mine-rules", config)
    code = {path.name: path.read_bytes() for path in (project.folder / "results/study").iterdir()}
    rules = project.result("rules.json")["rules"]
    for run in (in_pandas, in_sql):
        selected = run(code, project.folder / "t.csv")
        assert rules and all(selected[rule["id"]].sum() == rule["size"] for rule in rules)
