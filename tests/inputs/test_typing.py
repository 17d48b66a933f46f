"""What a column is taken to hold."""

import numpy as np
import pandas as pd
import pytest

from relspace_cli.api.inputs import as_columns
from relspace_cli.config.conditions import Condition
from relspace_cli.errors import UserError


@pytest.mark.parametrize("stray", ["<0.5", "ND", "None", "-", "inf", "1e999", "3,5", "12 kg"])
def test_a_stray_cell_does_not_turn_numbers_into_levels(column, stray):
    with pytest.raises(UserError, match=f"'x' holds numbers, but row 3 has '{stray}'"):
        column(["1.5", "2.5", stray, "4"])


def test_numbers_that_are_mostly_below_a_limit_are_not_levels_either(column):
    with pytest.raises(UserError, match="row 1 has 'BLD'"):
        column(["BLD"] * 40 + ["0.7", "1.3", "2.9"])
    with pytest.raises(UserError, match="row 1 has '0%'"):
        column([f"{i}%" for i in range(40)])


def test_the_config_settles_a_stray_cell(column):
    cells = ["1.5", "<0.5", "2"]
    np.testing.assert_array_equal(column(cells, missing=["<0.5"]).values, [1.5, np.nan, 2])
    assert column(cells, categorical="x").levels == ("1.5", "2", "<0.5")


@pytest.mark.parametrize(
    "levels",
    [
        ("Mild", "None"),
        ("null", "present"),
        ("NULL", "PRESENT"),
        ("NO", "SE"),
        ("False", "True"),
        ("5-14", "<5", ">=15"),
        ("AA", "Aa", "aa"),
        ("CDE", "cde"),
        ("+", "-"),
    ],
)
def test_real_levels_stay_as_they_are(column, levels):
    found = column(levels * 2)
    assert found.levels == levels
    assert found.values.tolist() == list(range(len(levels))) * 2


def test_levels_that_may_be_one_are_pointed_out(column, caplog):
    assert column(["m", "M", "F"]).levels == ("F", "M", "m")
    assert "'m', 'M' are nearly the same" in caplog.text


def test_subjects_that_differ_in_case_are_one_person(load):
    assert load("id,y\np01,0\nP01,1\nP02,0\n", subject="id").subjects.tolist() == [0, 0, 1]


def test_codes_keep_their_digits(column):
    codes = ("007", "250.1", "250.10", "7", "9007199254740992", "9007199254740993")
    assert column(codes, categorical="x").levels == codes


@pytest.mark.parametrize("categorical", [(), "x"])
def test_a_missing_code_matches_however_the_number_is_written(column, categorical):
    found = column(
        ["1", "999", "999.0", "0999", "99.90"], missing=[999, 99.9], categorical=categorical
    )
    assert found.missing.tolist() == [False, True, True, True, True]


def test_missing_codes_for_one_column_and_not_for_subjects(load):
    text = "id,a,b,y\n999,999,999,0\n2,1,1,1\n"
    study = load(text, subject="id", missing={"a": [999]})
    assert study.variables["a"].missing.any() and not study.variables["b"].missing.any()
    assert load(text, subject="id", missing=[999]).used.all()


def test_a_comma_that_could_be_either_mark(column, load):
    with pytest.raises(UserError, match=r"row 1 has '1,200'.* data\.decimal"):
        column(["1,200", "350"], ";")
    assert column(["1,200", "350"], ";", decimal=",").values.tolist() == [1.2, 350]
    assert column(["1,200", "350"], ";", decimal=".").values.tolist() == [1200, 350]
    assert column(["1.200", "350"], ";").values.tolist() == [1.2, 350]
    assert load("x;z;y\n1,200;0,5;0\n7;1;1\n").variables["x"].values[0] == 1.2
    with pytest.raises(UserError, match=r"'ph' can be read in two ways"):
        load("ph;a;b;y\n7.412;0,5;0.5;0\n7.301;1;1;1\n")


def test_a_list_of_answers_is_not_a_decimal(load):
    with pytest.raises(UserError, match="row 1 has '1,2'"):
        load('x,hb,y\n"1,2",8.5,0\n3,9.1,1\n')


def test_commas_in_text_do_not_turn_decimals_into_thousands(load, tmp_path):
    frame = pd.DataFrame({"ph": [7.412, 7.301], "answers": ["1,2", "3"], "y": [0, 1]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert load(name="t.xlsx", exclude="answers").variables["ph"].values[0] == 7.412
    with pytest.raises(UserError, match="'ph' can be read in two ways"):
        load(frame.to_csv(index=False), exclude="answers")


@pytest.mark.parametrize("categorical", [(), "x"])
def test_a_column_with_no_values(column, categorical):
    assert column(["", "NULL", "NA"], categorical=categorical).missing.all()


def test_dates_that_could_be_either_way_round(column):
    days = ["01/02/2024", "03/04/2024"]
    with pytest.raises(UserError, match=r"row 1 has '01/02/2024'.* '%d/%m/%Y' or '%m/%d/%Y'"):
        column(days)
    assert column(days, date_format="%d/%m/%Y").values.tolist() == [20240201, 20240403]
    assert column(days, date_format="%m/%d/%Y").values.tolist() == [20240102, 20240304]


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["2021-01-05", "2021-02-30", "2021-03-01"], "holds dates, but row 2 has '2021-02-30'"),
        (["2021-01-05", "unknown", "2021-03-01"], "holds dates, but row 2 has 'unknown'"),
        (["25/01/2021", "26/01/2021", "01/27/2021"], "holds dates, but row 3"),
        (["25/01/98", "26/01/55"], "does not give the century: row 2"),
    ],
)
def test_faulty_dates(column, days, message):
    with pytest.raises(UserError, match=message):
        column(days)


def test_a_filter_on_dates(load):
    where = [{"variable": "seen", "min": "2021-02-01"}]
    study = load("seen,y\n31/01/2021,0\n01/02/2021,1\n,1\n", where=where)
    assert study.used.tolist() == [False, True, False]


def test_ordered_levels(column):
    found = column(["High", "low", "", "high"], ordered={"x": ["low", "middle", "high"]})
    assert (found.kind, found.levels) == ("ordered", ("low", "middle", "high"))
    np.testing.assert_array_equal(found.values, [2, 0, np.nan, 2])
    with pytest.raises(UserError, match="must list the level 'top' once"):
        column(["low", "top"], ordered={"x": ["low", "high"]})


def test_yes_matches_1_only_in_a_yes_no_column(column):
    assert column(["0", "1"], categorical="x").among(("yes",)).tolist() == [False, True]
    with pytest.raises(UserError, match="no level 'yes'"):
        column(["1", "2"], categorical="x").among(("yes",))


def test_rows_without_an_outcome_or_a_subject_are_counted(load):
    study = load("id,x,y\na,1,0\nb,2,NA\n,3,1\nc,4,\nd,5,1\n", subject="id")
    assert study.used.tolist() == [True, False, False, False, True]
    assert study.left_out == {"y": 2, "id": 1}


def test_codes_with_leading_zeros_are_levels_and_padded_numbers_are_not(column, load):
    assert column(["042", "0042", "4280"]).levels == ("0042", "042", "4280")
    assert load("icd9,y\n042,0\n250,1\n").variables["icd9"].levels == ("042", "250")
    for padded in (["034", "120", "008"], ["05", "5", "100"], ["09.0", "05.9", "12.5"]):
        assert column(padded).values.tolist() == list(map(float, padded))


@pytest.mark.parametrize("way", ["comma", "semicolon", "xlsx", "parquet", "frame"])
def test_the_decimal_mark_is_one_rule_in_every_format(load, tmp_path, way):
    def read(**texts):
        frame = pd.DataFrame({**texts, "y": [0, 1]})
        if way == "frame":
            columns = as_columns(frame, dict.fromkeys(texts))
        elif way in ("xlsx", "parquet"):
            getattr(frame, "to_excel" if way == "xlsx" else "to_parquet")(tmp_path / f"t.{way}")
            columns = load(name=f"t.{way}").variables
        else:
            columns = load(frame.to_csv(index=False, sep=",;"[way == "semicolon"])).variables
        return columns["x"].values.tolist()

    assert read(x=["14,5", "13,0"], bmi=["15.8", "16.0"]) == [14.5, 13]
    assert read(x=["1.200", "350"], hb=["10,5", "9"]) == [1200, 350]
    assert read(x=["1,200", "350"], hb=["10.5", "9"]) == [1200, 350]
    assert read(x=["1,200", "350"], hb=["10,5", "9"]) == [1.2, 350]
    with pytest.raises(UserError, match=r"data\.decimal"):
        read(x=["1,200", "350"])


def test_number_cells_among_typed_decimal_commas(load, tmp_path):
    frame = pd.DataFrame({"ph": [7.412, "7,3", 7.25], "y": [0, 1, 0]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert load(name="t.xlsx").variables["ph"].values.tolist() == [7.412, 7.3, 7.25]
    assert as_columns(frame, {"ph": None})["ph"].values.tolist() == [7.412, 7.3, 7.25]


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (pd.cut([20, 3, np.nan], [0, 5, 15, 50]), ("(0, 5]", "(5, 15]", "(15, 50]")),
        (
            pd.arrays.IntervalArray.from_tuples([(15, 50), (5, 15), None]),
            ("(5.0, 15.0]", "(15.0, 50.0]"),
        ),
        (pd.PeriodIndex(["2021Q1", "2020Q4", None], freq="Q"), ("2020Q4", "2021Q1")),
        (pd.Categorical(["high", "low", None], ["low", "high"], ordered=True), ("low", "high")),
    ],
)
def test_the_ordered_types_of_pandas(load, tmp_path, values, levels):
    frame = pd.DataFrame({"x": values, "y": [0, 1, 0]})
    found = [as_columns(frame, {"x": None})["x"]]
    if len(levels) == 2:  # pandas cannot read back a category of intervals
        frame.to_parquet(tmp_path / "t.parquet")
        found.append(load(name="t.parquet").variables["x"])
    for column in found:
        assert (column.kind, column.levels) == ("ordered", levels)
        np.testing.assert_array_equal(column.values, [len(levels) - 1, 0, np.nan])


def test_an_interval_is_printed_as_it_is():
    condition = Condition(variable="band", levels=("(5, 15]", "a, b"))
    assert str(condition) == "band in {(5, 15], 'a, b'}"
