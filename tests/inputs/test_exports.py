"""Each export is run on a file, and must select the rows that `predict` does."""

import csv
from functools import partial

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from relspace_cli.config.conditions import Condition
from relspace_cli.config.data import DataConfig
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.study.rule import Rule
from relspace_cli.tables.new_rows import condition_columns
from relspace_cli.tables.roles import DataReader
from tests.inputs import export_engines as engines
from tests.inputs.conftest import cohort

ROWS = 200
GONE, THERE = {"missing": True}, {"missing": False}
# Each column's cells, and the conditions on it.
PLAIN = {
    "hb (g/dL) = x-1": (
        ["0.001", "0.0025", "0.004", "", "999", "999.0", "-1e-07"],
        [{"min": 0.001, "max": 0.0025}, {"min": 0.0025}, {"max": 0}, GONE, THERE],
    ),
    'it\'s "a" `b` \\n {0}': (
        ["O'Neil", 'say "hi"', "a\\b", "Other", "x); --", "{0} $y", "<RULES>", ""],
        [{"levels": ["O'Neil", 'say "hi"', "a\\b"]}, {"levels": ["x); --", "{0} $y", "<RULES>"]}],
    ),
    "two\nlines": (
        ["1", "2", "3.5", "0.30000000000000004", "0.3", "0.12345678901234568"],
        [{"min": 0.30000000000000004, "max": 2}, {"max": 0.12345678901234568}],
    ),
    "dose": (["0.2", "0.7", " 0.4 ", "N/A", "NA", ".", "#DIV/0!", "null"], [{"max": 0.5}, GONE]),
    "select": (["yes", "Yes", " YES\u00a0", "no", "#N/A"], [{"levels": ["yes"]}, GONE]),
    "âge β": (["Thiès", "Dakar", "北京"], [{"levels": ["Thiès", "北京"]}]),
    "flag": (["TRUE", "FALSE", ""], [{"levels": ["FALSE"]}]),
    "house": (["1", "02", "100000", "999", ""], [{"levels": ["02", "100000"]}, GONE]),
    "seen": (
        ["2021-03-14 00:00:00", "2021-04-02 10:30:00", "2020-12-31 23:00:00", ""],
        [{"min": "2021-01-01", "max": "2021-04-02"}, GONE],
    ),
}
SPRING = [{"min": "2021-03-04", "max": "2021-04-02"}, {"max": "2021-03-03"}, GONE]
LOCAL = {
    "comma": (["0,5", "1,25", "2", "−3,5", "999,0", "N/A"], [{"max": 0.5}, {"min": 1.25}, GONE]),
    "grouped": (["1.234,5", "12.000", "7,5", "2 500"], [{"min": 1234.5, "max": 2500}]),
    "grade": (["1,5", "2", "2,5"], [{"levels": ["1.5", "2"]}]),
    "icd": (["042", "42", "0042", "250"], [{"levels": ["042"]}, {"levels": ["42", "250"]}]),
    "day first": (
        ["14/03/2021", "2/4/2021", "3/04/2021 10:30", "25/12/2020", "2021-03-15", "99/99/9999"],
        SPRING,
    ),
    "month first": (["03/14/21", "4/2/21", "12/25/98", "5/1/21", "N/A"], SPRING),
    "stata": (["14mar2021", "2apr2021", "25DEC2020", "03apr2021", "."], SPRING),
    "in words": (["March 14, 2021", "May 2, 2021", "December 25, 2020", ""], SPRING),
    "stay": (
        ["3 days 12:00:00", "34 days 05:00:00", "0 days 00:30:00", "26:00:00", "4 days", ""],
        [{"min": 3.5}, {"max": 26 / 24}, GONE],
    ),
}
GROUPED = {"count": (["1,234.5", "12,000", "7.5", "2'500"], [{"min": 1234.5, "max": 2500}])}


@pytest.fixture(scope="module")
def psql():
    with engines.postgres_server() as command:
        yield command


@pytest.fixture(params=["pandas", "r", "sqlite", "duckdb", "postgres"])
def run(request):
    engine = getattr(engines, f"in_{request.param}")
    if request.param == "postgres":
        return partial(engine, request.getfixturevalue("psql"))
    return engine


def write(path, columns):
    rng = np.random.default_rng(0)
    cells = {"row": range(ROWS)} | {name: rng.choice(x, ROWS) for name, x in columns.items()}
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerows([cells, *zip(*cells.values(), strict=True)])
    return path


def reader(path):
    roles = {"outcome": "y", "subject": None, "missing": [999], "categorical": ["house", "grade"]}
    return DataReader.open(DataConfig(path=path.name, **roles), path.parent)


def check(run, learned_from, applied_to, conditions, typed=False):
    learned = {name: reader(learned_from).variable(name) for name in conditions}
    parts = [Condition(variable=name, **keys) for name, its in conditions.items() for keys in its]
    rules = {f"R{i}": Rule((part,)) for i, part in enumerate(parts)}
    if len(conditions) > 1:
        rules["W1"] = Rule((parts[0], parts[-1]))
    new = condition_columns(reader(applied_to), parts, learned)
    selected = run(export_files(rules, learned), applied_to, typed)
    for name, rule in rules.items():
        expected = rule.rows(new)
        assert 0 < expected.sum() < ROWS, str(rule)
        assert selected[name].astype(bool).tolist() == expected.tolist(), str(rule)


@pytest.mark.parametrize(
    ("columns", "typed"),
    [(PLAIN, False), (PLAIN, True), (LOCAL, False), (GROUPED, False)],
    ids=["text", "typed", "local", "grouped"],
)
def test_the_learning_table(tmp_path, run, columns, typed):
    path = write(tmp_path / "t.csv", {name: cells for name, (cells, _) in columns.items()})
    check(run, path, path, {name: its for name, (_, its) in columns.items()}, typed)


def test_a_new_table_that_writes_its_values_in_other_ways(tmp_path, run):
    old = {
        "x": ["0.2", "0.7"],
        "sex": ["Male", "Female"],
        "day": ["14/03/2021"],
        "ill": ["yes", "no"],
    }
    new = {
        "x": ["0,2", "0,7", "N/A", "NULL", "#N/A", ".a"],
        "sex": ["MALE", "female", "N/A"],
        "day": ["2021-03-14", "2021-05-01", "2021-01-01", "9999-12-31"],
        "ill": ["1", "0", ""],
    }
    conditions = {
        "x": [{"max": 0.5}, GONE],
        "sex": [{"levels": ["Male"]}, THERE],
        "day": SPRING,
        "ill": [{"levels": ["yes"]}],
    }
    check(run, write(tmp_path / "old.csv", old), write(tmp_path / "new.csv", new), conditions)


@pytest.mark.parametrize("form", ["codes", "labels"])
def test_labelled_data(tmp_path, run, form):
    labels = {
        "fever": {1: "No", 2: "Yes", 9: "Refused"},
        "births": {0: "None", 1: "1", 2: "2", 3: "3 or more", 98: "Don't know"},
    }
    frame = pd.DataFrame({name: np.resize(list(x), ROWS) for name, x in labels.items()})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    learned = {name: reader(tmp_path / "t.sav").variable(name) for name in labels}
    shown = frame if form == "codes" else frame.apply(lambda x: x.map(labels[x.name]))
    shown.to_csv(tmp_path / "t.csv", index_label="row")
    cases = {
        "R1": (Condition(variable="fever", levels=["Yes"]), frame.fever == 2),
        "R2": (Condition(variable="fever", missing=True), frame.fever == 9),
        "R3": (Condition(variable="births", min=2), frame.births.isin([2, 3])),
        "R4": (Condition(variable="births", max=0), frame.births == 0),
    }
    rules = {name: Rule((condition,)) for name, (condition, _) in cases.items()}
    selected = run(export_files(rules, learned), tmp_path / "t.csv", False)
    for name, (_, expected) in cases.items():
        assert rules[name].rows(learned).tolist() == expected.tolist()
        assert selected[name].astype(bool).tolist() == expected.tolist(), name


def test_a_cell_that_predict_refuses_meets_no_range(tmp_path, run, request):
    learned = {"x": reader(write(tmp_path / "old.csv", {"x": ["0.2", "0.7"]})).variable("x")}
    code = export_files({"R1": Rule((Condition(variable="x", max=0.5),))}, learned)
    path = write(tmp_path / "new.csv", {"x": ["<0.1", "ND", "0.2 mg", "-"]})
    if request.node.callspec.params["run"] in ("pandas", "r"):
        with pytest.raises(ValueError, match="cannot read"):
            run(code, path, False)
    else:
        assert run(code, path, False)["R1"].tolist() == [0] * ROWS


def test_no_rules(tmp_path, run):
    assert len(run(export_files({}, {}), write(tmp_path / "t.csv", {"x": [1]}), True)) == ROWS


def test_what_mine_rules_writes_selects_the_rows_that_predict_does(project):
    path, folder = project.folder / "t.csv", project.folder / "results/study"
    cohort().to_csv(path, index_label="row")
    data = {"path": "t.csv", "outcome": "attack", "subject": "person", "exclude": ["row"]}
    config = project.configure(data=data, split={"validation_fraction": 0})
    project.run("mine-rules", config)
    project.run("predict", config, "t.csv")
    code = {file.name: file.read_bytes() for file in folder.glob("rules.*")}
    names = [rule["id"] for rule in project.result("rules.json")["rules"]]
    predicted = pd.read_csv(folder / "predictions-t.csv")[names].to_numpy()
    assert predicted.any()
    for run in (engines.in_pandas, engines.in_sqlite):
        assert np.array_equal(run(code, path, True)[names].to_numpy(int), predicted)
