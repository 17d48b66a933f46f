"""The figures behind the report's description of a study, against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score, roc_curve

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.description.description import by_outcome
from relspace_cli.rules.description.overlap import overlap
from relspace_cli.rules.description.performance import Predictions, performance
from relspace_cli.rules.description.profiles import profile
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.rule import Rule
from tests.evidence.tables import RULE, cohort_table, outcome_table, study_of

TABLE = cohort_table(people=2000, visits=1)
STUDY = study_of(TABLE)


def test_who_was_studied():
    found = by_outcome(STUDY, ["weight"], Runner())
    lines = {(line["variable"], line["level"]): line for line in found["lines"]}
    assert list(lines)[:3] == [("site", "north"), ("site", "south"), ("weight", None)]
    assert ("net", "no") not in lines
    for name, rows in {"(all)": TABLE, "with": TABLE[TABLE.sick == 1]}.items():
        assert found["groups"][name]["rows"] == len(rows)
        weight = lines["weight", None]["groups"][name]
        quartiles = [weight[x] for x in ("lower_quartile", "median", "upper_quartile")]
        assert quartiles == pytest.approx(rows.weight.quantile([0.25, 0.5, 0.75]).tolist())
        assert weight["measured"] == rows.weight.count()
        assert lines["net", "yes"]["groups"][name]["share"] == (rows.net == "yes").mean()
    assert lines["weight", None]["missing"] == TABLE.weight.isna().sum()


def test_a_few_values_have_no_quartiles():
    table = TABLE.assign(weight=TABLE.weight.where(TABLE.index < 9))
    (line,) = (
        x for x in by_outcome(study_of(table), [], Runner())["lines"] if x["variable"] == "weight"
    )
    assert all(figures.keys() == {"measured"} for figures in line["groups"].values())


def test_a_profile_parts_the_rows_at_the_cut_and_loses_none():
    age, net = (profile((STUDY, 10), (RULE, i)) for i in (0, 1))
    for among, rows in {"all": TABLE, "rest": TABLE[TABLE.net == "no"]}.items():
        bands = [band for band in age["bands"] if band["among"] == among]
        assert len(bands) >= 6
        for meets in (True, False):
            side = rows[(rows.age <= 20) == meets]
            assert sum(x["rows"] for x in bands if x["meets"] == meets) == len(side)
            assert sum(x["events"] for x in bands if x["meets"] == meets) == side.sick.sum()
    (band,) = (x for x in net["bands"] if (x["among"], x["name"]) == ("rest", "no"))
    inside = TABLE[(TABLE.age <= 20) & (TABLE.net == "no")]
    exact = binomtest(inside.sick.sum(), len(inside)).proportion_ci()
    assert (band["level"], *band["level_ci"]) == pytest.approx((inside.sick.mean(), *exact))


def test_a_profile_shows_a_second_rise_in_a_thin_tail():
    rng = np.random.default_rng(0)
    sugar = rng.lognormal(1.7, 0.45, 20_000)
    risk = np.where((sugar < 2.9) | (sugar > 13), 0.25, 0.03)
    table = pd.DataFrame({"person": range(20_000), "site": "one", "sugar": sugar})
    study = study_of(table.assign(sick=(rng.random(20_000) < risk) * 1))
    found = profile((study, 10), (Rule((Condition(variable="sugar", max=2.9),)), 0))
    risks = [band["level"] for band in found["bands"]]
    assert min(risks[0], risks[-1]) > 0.18
    assert np.median(risks) < 0.05


def test_no_band_is_smaller_than_asked():
    table = TABLE.assign(blood=TABLE.blood.where(TABLE.index > 5, "rare"))
    rule = Rule((Condition(variable="blood", levels=("rare", "A")), RULE.conditions[0]))
    found = (profile((study_of(table), 30), (rule, i)) for i in range(len(rule.conditions)))
    bands = [band for each in found for band in each["bands"]]
    assert min(band["rows"] for band in bands) >= 30
    assert "rare" not in {band["name"] for band in bands}


def test_overlap_counts_each_row_once():
    rules = {"R1": RULE, "R2": Rule((Condition(variable="season", min=4),))}
    found = {tuple(x["rules"]): (x["rows"], x["events"]) for x in overlap(STUDY, rules, 10)}
    first, second = (TABLE.age <= 20) & (TABLE.net == "no"), TABLE.season >= 4
    expected = {
        ("R1",): first & ~second,
        ("R2",): second & ~first,
        ("R1", "R2"): first & second,
        (): ~first & ~second,
    }
    assert found == {key: (x.sum(), TABLE.sick[x].sum()) for key, x in expected.items()}


def test_the_roc_curve_and_calibration_use_only_rows_with_a_prediction():
    predicted = 0.1 + 0.4 * (TABLE.age <= 20) + 0.2 * (TABLE.net == "no") + TABLE.season / 100
    predicted = predicted.where(TABLE.index % 4 > 0).to_numpy()
    known = ~np.isnan(predicted)
    found = performance(STUDY, Predictions(predicted, "held_out"), 10)
    assert found["auc"] == pytest.approx(roc_auc_score(TABLE.sick[known], predicted[known]))
    false, true, _ = roc_curve(TABLE.sick[known], predicted[known], drop_intermediate=False)
    assert [x["sensitivity"] for x in found["roc"]] == pytest.approx(true[:0:-1])
    assert [1 - x["specificity"] for x in found["roc"]] == pytest.approx(false[:0:-1])
    bands = pd.DataFrame(found["calibration"])
    assert bands.events.sum() == TABLE.sick[known].sum()
    assert bands.prediction @ bands.rows == pytest.approx(predicted[known].sum())


def test_a_rate_is_calibrated_on_the_time_at_risk():
    table = outcome_table("count", people=400, visits=1)
    predicted = np.where(table.age <= 20, 0.01, 0.005)
    found = performance(study_of(table, "count"), Predictions(predicted, "held_out"), 10)
    young = table[table.age <= 20]
    assert found["calibration"][-1]["level"] == pytest.approx(young.sick.sum() / young.days.sum())
    assert found["auc"] is None
