"""The simulated studies hold what the calibration says they hold."""

import numpy as np
import pytest
from pytest import approx

from benchmarks import calibration_trials as trials
from benchmarks.calibration_studies import Design, paper_study, small_study
from relspace_cli.study.rule import Rule


@pytest.mark.parametrize(
    ("shape", "share"), [("mixed", 0.08), ("person", 0.08), ("checkerboard", 0.25)]
)
def test_planted_boxes_have_the_stated_lift_and_size(shape, share):
    planted = paper_study(shape, True, 0.197, np.random.default_rng(0))
    events, variables = planted.events, planted.study.variables
    inside = np.any([Rule(box).rows(variables) for box in planted.boxes], axis=0)
    assert (len(variables), len(events)) == (34, approx(23_800, rel=0.1))
    assert (inside.mean(), events.mean()) == approx((share, 0.197), rel=0.08)
    assert events[inside].mean() / events.mean() == approx(3, rel=0.1)
    if shape == "checkerboard":
        for met in Rule(planted.boxes[1]).met(variables):
            assert events[met].mean() == approx(events.mean(), rel=0.08)


def test_no_variable_follows_risk_though_the_number_of_rows_does():
    design = Design(20_000, 15, frailty=1, stay_effect=-0.7)
    planted = small_study(design, False, np.random.default_rng(0))
    stay = np.bincount(planted.study.subjects)[planted.study.subjects]
    assert np.corrcoef(stay, planted.events)[0, 1] < -0.1
    for column in planted.study.variables.values():
        known = ~column.missing
        assert abs(np.corrcoef(column.values[known], planted.events[known])[0, 1]) < 0.015


def test_splitting_by_row_finds_what_splitting_by_subject_does_not():
    results = [trials.null_trial("Few large clusters", 0, number) for number in range(5)]
    assert sum(x["paper"] for x in results) >= 3
    assert sum(x["validated"] for x in results) <= 1
