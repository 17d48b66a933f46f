"""The labels, dates and encodings of Stata, SPSS and SAS files."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from relspace_cli.config.conditions import Condition
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.tables.new_rows import like_learned

NO_YES = {1: "No", 2: "Yes"}


@pytest.fixture(params=["dta", "sav"])
def labelled(request, load, tmp_path):
    """Save codes and their labels as the column `x`, or as the outcome, and read the study."""

    def read(codes, labels, name="x", **data):
        frame = pd.DataFrame({"y": np.arange(len(codes)) % 2, name: np.array(codes, float)})
        path = tmp_path / f"t.{request.param}"
        write = getattr(pyreadstat, f"write_{request.param}")
        write(frame, path, variable_value_labels={name: labels}, column_labels={name: "Its label"})
        return load(name=path.name, **data)

    return read


def events(study, positive):
    data = DataConfig(path="", outcome="y", subject=None, positive=positive)
    return with_outcome(study, data).events.tolist()


@pytest.mark.parametrize(
    ("positive", "expected"),
    [(1, [1, 0, 1]), (2, [0, 1, 0]), ("no", [1, 0, 1]), (None, [0, 1, 0]), ({"min": 2}, [0, 1, 0])],
)
def test_the_event_is_named_by_code_or_label(labelled, positive, expected):
    assert events(labelled([1, 2, 1], NO_YES, "y", positive=positive), positive) == expected


def test_a_name_that_matches_nothing(labelled):
    with pytest.raises(UserError, match="no level '0'"):
        events(labelled([1, 2], NO_YES, "y"), 0)
    with pytest.raises(UserError, match=r"data\.missing\.x: no code or label is 'Yse'"):
        labelled([1, 2], NO_YES, missing={"x": "Yse"})


def test_a_name_that_is_both_a_code_and_a_label(labelled):
    with pytest.raises(UserError, match=r"data\.positive: .* 'code 1' or 'label 1'"):
        labelled([1, 2], {1: "0", 2: "1"}, "y", positive=1)
    study = labelled([1, 2], {1: "0", 2: "1"}, "y")
    assert (events(study, "code 1"), events(study, "label 1")) == ([1, 0], [0, 1])
    assert events(study, None) == [0, 1]


def test_codes_serve_in_every_key(labelled):
    wealth = {1: "poor", 2: "middle", 3: "rich"}
    where = [{"variable": "x", "levels": [1, "rich"]}]
    assert labelled([1, 2, 3], wealth, where=where).used.tolist() == [True, False, True]
    column = labelled([3, 1, 2], wealth, ordered={"x": [1, 2, 3]}).variables["x"]
    assert (column.levels, column.values.tolist()) == (("poor", "middle", "rich"), [2, 0, 1])
    assert str(column.worded(Condition(variable="x", min=2))) == "x in {middle, rich}"
    for code in (2, "Middle"):
        assert labelled([1, 2], wealth, missing={"x": code}).variables["x"].levels == ("poor",)


def test_labels_mark_sentinels(labelled, caplog):
    labels = {95: "95 or more", 994: "not present", 995: "refused", 996: "other"}
    column = labelled([12, 95, 994, 995, 996], labels).variables["x"]
    np.testing.assert_array_equal(column.values, [12, 95, *[np.nan] * 3])
    assert "'995 = refused'" in caplog.text and column.label == "Its label"

    answers = {**NO_YES, 3: "Other", 8: "Don't know"}
    assert labelled([1, 2, 3, 8], answers).variables["x"].levels == ("No", "Other", "Yes")
    assert "Don't know" in labelled([1, 8], answers, categorical="x").variables["x"].levels
    assert labelled([1, 2, 8], answers, "y").used.tolist() == [True, True, False]


def test_labels_that_hold_numbers(labelled):
    def read(labels):
        return labelled(list(labels), labels).variables["x"]

    births = read({0: "None", 1: "1", 2: "2 or more"})
    assert births.values.tolist() == [0, 1, 2]
    assert births.among(("2 or more",)).tolist() == [False, False, True]
    assert read({1: "0", 2: "1", 3: "2+"}).levels == ("0", "1", "2+")
    assert read({0: "0", 1: "1-2", 2: "3-5"}).levels == ("0", "1-2", "3-5")
    assert read({1: "2019", 2: "2020"}).values.tolist() == [2019, 2020]


def test_new_rows_may_have_the_codes_alone(labelled, column):
    learned = labelled([1, 2], NO_YES).variables["x"]
    new = like_learned(column(["2", "1"], categorical="x"), learned)
    assert new.among(("Yes",)).tolist() == [True, False]
    unlabelled = column(["No", "Yes"])
    assert not like_learned(column(["2", "1"], categorical="x"), unlabelled).among(("Yes",)).any()


SPSS_DAY = (pd.Timestamp("2021-04-01").date() - pd.Timestamp("1582-10-14").date()).days * 86_400


@pytest.mark.parametrize(
    ("kind", "display", "count", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 22371, 20210401),
        ("dta", "%tcCCYY.NN.DD_HH:MM", 22371.5 * 86_400_000, 20210401),
        ("dta", "%tm", 735, 20210401),
        ("dta", "%tq", 245, 20210401),
        ("dta", "%tw", 61 * 52 + 1, 20210108),
        ("dta", "%9.0g", 22371, 22371),
        ("sav", "MOYR8", SPSS_DAY, 20210401),
        ("sav", "DTIME11", 36 * 3600, 1.5),
        ("sav", "TIME8", 36 * 3600, 1.5),
        ("xport", "YYMMDDS10.", 22371, 20210401),
        ("xport", "MONYY7.", 22371, 20210401),
        ("xport", "HHMM5.", 36 * 3600, 1.5),
    ],
)
def test_formats_of_time(load, tmp_path, kind, display, count, expected):
    path = tmp_path / f"t.{kind.replace('xport', 'xpt')}"
    frame = pd.DataFrame({"x": [float(count), np.nan], "y": [0, 1]})
    getattr(pyreadstat, f"write_{kind}")(frame, path, variable_format={"x": display})
    column = load(name=path.name).variables["x"]
    np.testing.assert_array_equal(column.values, [expected, np.nan])
    assert (column.dated, column.unit) == (expected > 1e7, "days" if expected == 1.5 else None)


@pytest.mark.parametrize("written", ["Sé".encode(), "Sé ".encode("cp1252")])
@pytest.mark.parametrize("name", ["13.dta", "14.dta", "t.xpt"])
def test_text_whose_encoding_the_file_does_not_give(load, tmp_path, caplog, name, written):
    frame, path = pd.DataFrame({"x": ["QQQ", "Gao"], "y": [0, 1]}), tmp_path / name
    if name == "t.xpt":
        pyreadstat.write_xport(frame, path)
    else:
        pyreadstat.write_dta(frame, path, version=int(name[:2]))
    assert load(path.read_bytes().replace(b"QQQ", written), name).variables["x"].levels[1] == "Sé"
    assert ("is not UTF-8" in caplog.text) == written.endswith(b" ")


def test_a_wrongly_stated_encoding_can_be_overruled(load, tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": ["QQQQ", "a"], "y": [0, 1]}), tmp_path / "t.sav")
    content = (tmp_path / "t.sav").read_bytes().replace(b"QQQQ", "Łódź".encode("cp1250"))
    with pytest.raises(UserError, match=r"data\.encoding"):
        load(content, "t.sav")
    assert load(content, "t.sav", encoding="cp1250").variables["x"].levels == ("a", "Łódź")
