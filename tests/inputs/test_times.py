"""Dates and durations, in columns and in conditions."""

from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from relspace_cli.api.inputs import as_column
from relspace_cli.config.conditions import Condition
from relspace_cli.config.loading import checked
from relspace_cli.errors import UserError
from relspace_cli.rules.validation.cards import distribution

DAYS = [str(day.date()) for day in pd.date_range("2019-12-25", "2020-03-05")]


def test_a_range_of_dates_prints_and_is_stored_as_dates(column):
    condition = column(DAYS).between(20200100, 20200250)
    assert str(condition) == "2020-01-01 <= x <= 2020-02-29"
    assert condition.model_dump() == {"variable": "x", "min": "2020-01-01", "max": "2020-02-29"}
    assert Condition(**condition.model_dump()) == condition


@pytest.mark.parametrize("bound", [20200000, 20191250, 20195000, 20200230, 20200215, 20200215.5])
@pytest.mark.parametrize("end", ["min", "max"])
def test_a_bound_stored_as_a_number_keeps_its_rows(column, end, bound):
    dates, stored = column(DAYS), Condition(variable="x", **{end: bound})
    worded = Condition(**dates.worded(stored).model_dump())
    assert worded.dated and 0 < dates.meets(stored).sum() < len(DAYS)
    np.testing.assert_array_equal(dates.meets(worded), dates.meets(stored))


def test_dates_on_an_even_scale(column):
    days = column([*DAYS, ""]).quantity
    assert days[0] == (date(2019, 12, 25) - date(1970, 1, 1)).days
    assert (np.diff(days[:-1]) == 1).all() and np.isnan(days[-1])


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ({"min": "15/01/2021"}, "Write the date as 2021-01-15"),
        ({"min": "01/02/2021"}, "2021-02-01 or 2021-01-02"),
        ({"max": "2021-02-30"}, "a day as 2024-01-31"),
        ({"min": "2021-02-03", "max": "2021-01-01"}, "min 2021-02-03 is above max 2021-01-01"),
        ({"min": 5, "max": "2021-01-01"}, "one end is a date"),
    ],
)
def test_faulty_bounds(ends, message):
    with pytest.raises(UserError, match=message):
        checked(Condition, {"variable": "x", **ends})


def test_a_bound_must_be_of_its_columns_kind(column):
    with pytest.raises(UserError, match="does not hold dates, so 2021-01-15 cannot"):
        column(["3", "40"], where=[{"variable": "x", "max": "2021-01-15"}])
    with pytest.raises(UserError, match="holds dates, so 2020 cannot"):
        column(DAYS, where=[{"variable": "x", "min": 2020}])
    numbers = column(["20210114", "20210116"])
    assert numbers.meets(Condition(variable="x", max="2021-01-15")).tolist() == [True, False]


@pytest.mark.parametrize("code", ["09/09/9999", "99/99/9999", "9999-12-31", "0000-00-00"])
def test_a_date_that_stands_for_none(column, caplog, code):
    np.testing.assert_array_equal(column(["25/01/2021", code]).values, [20210125, np.nan])
    assert f"'{code}' taken as missing" in caplog.text


def test_an_impossible_year(column):
    with pytest.raises(UserError, match="impossible year: row 2 has '3021-01-25'"):
        column(["2021-01-25", "3021-01-25"])


def test_a_stated_format_may_be_an_unusual_one(column):
    assert column(["2021年3月4日"] * 2, date_format="%Y年%m月%d日").values[0] == 20210304


def workbook(path, cells, number_format):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_column(1, 0, cells, book.add_format({"num_format": number_format}))
        sheet.write_column(1, 1, [i % 2 for i in range(len(cells))])
    return path.name


def test_date_cells_among_typed_dates(load, tmp_path):
    def read(*cells):
        return load(name=workbook(tmp_path / "t.xlsx", cells, "dd/mm/yyyy")).variables["x"].values

    assert read(date(2021, 4, 3), "27/03/2021", "01/02/2021").tolist() == [
        20210403,
        20210327,
        20210201,
    ]
    with pytest.raises(UserError, match="day or the month may be first"):
        read(date(2021, 4, 3), "01/02/2021")
    with pytest.raises(UserError, match="day and month swapped"):
        read(*(date(2021, month, 3) for month in range(1, 12)), "27/03/2021")


STAYS = [timedelta(hours=6), timedelta(hours=36), timedelta(days=40)]


@pytest.mark.parametrize("way", ["s", "ns", "csv", "[h]:mm", "h:mm", "frame"])
def test_durations_are_days(load, tmp_path, way):
    frame = pd.DataFrame({"x": STAYS, "y": [0, 1, 0]})
    if way == "frame":
        stay = as_column(frame.x)
    elif way == "csv":
        stay = load(frame.to_csv(index=False)).variables["x"]
    elif ":" in way:
        cells = [time(6), 1.5, 40.0]
        stay = load(name=workbook(tmp_path / "t.xlsx", cells, way)).variables["x"]
    else:
        frame.astype({"x": f"timedelta64[{way}]"}).to_parquet(tmp_path / "t.parquet")
        stay = load(name="t.parquet").variables["x"]
    assert stay.values.tolist() == [0.25, 1.5, 40]
    assert str(stay.between(1.5, None)) == "x >= 1.5 days"


@pytest.mark.parametrize(
    "levels", [("3 days", "7 days"), ("1:20", "1:40"), ("08:00:00", "20:00:00")]
)
def test_levels_that_look_like_durations(column, levels):
    assert column(levels).levels == levels


def test_a_mined_rule_is_about_dates_from_end_to_end(project):
    rng = np.random.default_rng(0)
    days = rng.choice(DAYS, 600)
    ill = rng.random(600) < np.where(days >= "2020-02-10", 0.8, 0.1)
    pd.DataFrame({"seen": days, "y": ill}).to_csv(project.folder / "t.csv", index=False)
    config = project.configure(
        data={"path": "t.csv", "outcome": "y", "subject": None},
        rules={"permutations": 19},
        validate={"resamples": 0},
    )
    assert "seen >= 2020-02-1" in project.run("mine-rules", config).stdout
    project.run("validate-rules", config)
    for name in ("rules.json", "validation.json"):
        assert project.result(name)["rules"][0]["conditions"][0]["min"].startswith("2020-02-1")
    texts = [x.read_text() for x in (project.folder / "results").rglob("*.csv")]
    assert texts and not any("= 20200" in text for text in texts)


def test_the_bars_of_dates_hold_equally_many_days(column):
    dates = column(DAYS)
    bars = distribution(dates.between(20200101, None), dates)
    assert len(set(bars.rows[:-1])) == 1 and bars.levels[0].startswith("2019-12-25 to 2019-12-")
