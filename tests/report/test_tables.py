"""One declaration gives the CSV file and the page."""

import math

import numpy as np
import pytest

from relspace_cli.render.numbers import p_clause, p_text
from relspace_cli.results.table import Table, count, flag, ratio, share, text, with_interval
from relspace_cli.results.wording import condition_text

TABLE = Table(
    "groups.csv",
    "Some groups.",
    {
        "name": text("The group.", "group"),
        "rows": count("Its rows."),
        "events": count("Its events."),
        "risk": share("Their ratio."),
        **with_interval("lift", ratio("Against everybody.")),
        "mean_<site>": share("At that site."),
        "chosen": flag("It was chosen."),
    },
    lambda document: document["groups"],
)


def document(*groups, min_cell=5):
    return {"groups": groups, "config": {"report": {"min_cell": min_cell}}}


def written(grid):
    return [[cell.written for cell in row] for row in grid.rows]


def test_the_file_has_the_declared_columns_in_their_order():
    group = {"chosen": True, "mean_b": 1, "mean_ci": 0, "private": 1, "lift_ci": [1, 2]}
    lines = TABLE.csv(document(group | {"name": ["=a", "b"]})).decode().splitlines()
    assert lines == ["name,lift_low,lift_high,mean_b,mean_ci,chosen", "'=a; b,1,2,1,0,true"]
    assert TABLE.csv(document()) is None


def test_a_page_shows_intervals_open_ends_and_long_cells():
    groups = (
        {"name": "a", "lift": None, "lift_ci": [2.5, None], "risk": None},
        {"name": "b", "lift": 0.0, "lift_ci": [0.0, 0.81], "risk": None},
        {"name": "c" * 200_000, "lift": None, "lift_ci": None, "risk": None},
    )
    grid = TABLE.show(document(*groups))
    assert [heading.text for heading in grid.headings] == ["group", "lift (95% CI)"]
    lifts = [row[1] for row in written(grid)]
    assert lifts == ["infinity (2.50 to infinity)", "0.00 (0.00 to 0.81)", ""]
    assert written(grid)[2][0].endswith("(see the file)")
    assert TABLE.show(document(*groups), most=1).more == 2
    assert TABLE.show(document(*groups), keep=lambda row: False) is None


def test_a_misspelt_column_raises():
    with pytest.raises(KeyError, match="rsik"):
        TABLE.show(document({"name": "a"}), "name rsik")


def test_a_page_hides_small_counts_and_their_shares_but_the_file_does_not():
    groups = [{"rows": 40, "events": x, "risk": x / 40, "mean_a": 0.5} for x in (0, 4, 5)]
    assert written(TABLE.show(document(*groups))) == [
        ["40", "0", "0.0%", "50.0%"],
        ["40", "<5", "", "50.0%"],
        ["40", "5", "12.5%", "50.0%"],
    ]
    assert written(TABLE.show(document(*groups), "rows risk"))[1] == ["40", ""]
    assert written(TABLE.show(document(*groups, min_cell=1)))[1][1:3] == ["4", "10.0%"]
    assert b"40,4,0.1," in TABLE.csv(document(*groups))


def test_no_p_is_rounded_across_the_level():
    near = 0.05 + np.outer([-1, 1], 10.0 ** -np.arange(2, 17)).ravel()
    for p in [*near.tolist(), 0.05, math.nextafter(0.05, 1), 0.0549, 0.0451]:
        assert (float(p_text(p)) <= 0.05) == (p <= 0.05), p
    assert [p_text(p) for p in (0.0504, 0.0312, 1, 0.0, None)] == [
        *("0.0504", "0.031", "1", "<0.001", "-")
    ]


def test_a_p_at_its_floor_says_so():
    assert p_clause(1 / 200, 199) == "p = 0.005, the smallest possible with 199 shuffles"
    assert p_clause(2 / 200, 199) == "p = 0.01"
    assert p_clause(1e-9) == "p < 0.001"


@pytest.mark.parametrize(
    ("label", "condition", "expected"),
    [
        ("Haemoglobin (g/dL)", {"max": 5}, "Haemoglobin <= 5 g/dL"),
        ("Age (years)", {"min": 1, "max": 6}, "1 <= Age <= 6 years"),
        ("Saturation (%)", {"max": 90}, "Saturation <= 90%"),
        ("Platelets (10^9/L)", {"max": 50}, "Platelets <= 50 10^9/L"),
        ("Coma score (0-5)", {"max": 2}, "Coma score (0-5) <= 2"),
        ("Net (treated)", {"levels": ["no"]}, "Net (treated) = no"),
        ("Admitted (local)", {"min": "2020-01-31"}, "Admitted (local) >= 2020-01-31"),
    ],
)
def test_a_unit_follows_its_number(label, condition, expected):
    assert condition_text({"labels": {"x": label}}, {"variable": "x", **condition}) == expected
