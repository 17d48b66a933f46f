"""The default analysis, as users run it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from benchmarks.planted import Design, draw
from relspace_cli import analyse

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

RULE = ("a >= 60 and b <= 50",)
QUICK = {"rules": {"permutations": 39}, "validate": {"detailed": 0, "resamples": 20}}


def by_commands(project, table, keys, *commands):
    table.to_csv(project.folder / "table.csv", index=False)
    config = project.configure(data={"path": "table.csv", "outcome": "y", **keys}, **QUICK)
    return [project.run(command, config, "--jobs", 2).stdout for command in commands]


def from_python(table, keys, **validate):
    """The findings of mine-rules, unless rules are written, and those of validate-rules."""
    config = QUICK | {"data": {"outcome": "y", **keys}, "validate": QUICK["validate"] | validate}
    mined = None if "rules" in validate else analyse("mine-rules", table, config)
    return mined, analyse("validate-rules", table, config, mined)


def test_a_small_study_is_validated_internally_and_corrected(project):
    table, keys = draw(Design(500, RULE, 6, noise=10), np.random.default_rng(0))
    assert "internally" in by_commands(project, table, keys, "mine-rules", "validate-rules")[1]
    assert set(pd.read_csv(project.folder / "results/study/split.csv").part) == {"learning"}
    mined, (rule,) = project.result("rules.json"), project.result("validation.json")["rules"]
    test = rule["validation"]
    assert (rule["validated"], test["method"]) == (True, "resampling")
    assert [(x["variable"], x["supported"]) for x in rule["conditions"]] == [
        ("a", True),
        ("b", True),
    ]
    assert test["p_adjusted"] == approx(mined["rules"][0]["p_search"]) == 1 / 40
    assert 0 < test["optimism"] < 0.3
    assert np.log(test["effect"]["estimate"]) == approx(
        (1 - test["optimism"]) * np.log(test["relative_risk"])
    )
    assert test["inside"]["level"] < test["positives"] / test["size"]


def test_a_large_study_holds_half_out():
    mined, tested = from_python(
        *draw(Design(9000, RULE, 2, 0.25, noise=3), np.random.default_rng(0))
    )
    parts, test = mined.document["parts"], tested.document["rules"][0]["validation"]
    assert (parts["validation"]["rows"], test["method"], test["optimism"]) == (
        4500,
        "held_out",
        None,
    )


def test_noise_gives_no_rule():
    mined, tested = from_python(*draw(Design(1000, RULE, 1), np.random.default_rng(0)))
    assert str(mined).startswith("No rule was found")
    assert mined.document["rules"] == tested.document["rules"] == []


def test_a_rule_written_after_a_look_at_the_data_must_beat_the_whole_search():
    table, keys = draw(Design(1000, RULE, 1, noise=20), np.random.default_rng(0))
    numeric = [name for name in table.select_dtypes("number") if name != "y"]
    cuts = [
        (name, float(table[name].quantile(q))) for name in numeric for q in np.arange(1, 10) / 10
    ]
    name, cut = max(
        cuts, key=lambda x: (table[x[0]] >= x[1]).corr(table.y) if table[x[0]].min() < x[1] else 0
    )
    rules, verdicts = [{"conditions": [{"variable": name, "min": cut}]}], []
    for prespecified in (True, False):
        _, tested = from_python(table, keys, rules=rules, prespecified=prespecified)
        verdicts.append(tested.document["rules"][0]["validated"])
    assert verdicts == [True, False]


def test_a_confounder_that_the_search_did_not_know_undoes_the_verdict():
    rng = np.random.default_rng(0)
    age = rng.uniform(0, 80, 1500).round()
    table = pd.DataFrame({"age": age, "grey": age + rng.normal(0, 10, 1500) > 50})
    table["y"] = (rng.logistic(size=1500) < age / 25 - 3) * 1
    _, tested = from_python(table, {"subject": None, "exclude": "age"}, confounders="age")
    (rule,) = tested.document["rules"]
    assert (rule["text"].split()[0], rule["validated"]) == ("grey", False)


def test_results_are_the_same_on_any_number_of_cores(project):
    table, keys = draw(
        Design(1500, RULE, 4, visits=5, frailty=0.5, noise=5), np.random.default_rng(0)
    )
    by_commands(project, table, keys, "mine-rules", "validate-rules")
    for name, on_one_core in zip(("rules", "validation"), from_python(table, keys), strict=True):
        on_two = project.result(f"{name}.json")
        assert {**on_one_core.document, "config": None} == {**on_two, "config": None}


def test_predict_gives_the_risk_of_a_shrunk_logistic_model_of_rules_and_sites(project):
    design = Design(4000, ("a >= 70", "c >= 75 and exposed == 'yes'"), 4, (0.05, 0.2), noise=2)
    table, keys = draw(design, np.random.default_rng(0))
    by_commands(project, table, keys, "mine-rules")
    project.run("predict", "study.yaml", "table.csv")
    answers = pd.read_csv(project.folder / "results/study/predictions-table.csv")
    shrinkage = pd.Series(project.result("rules.json")["risk_model"]["shrinkage"])
    assert len(shrinkage) >= 2 and shrinkage.between(0.7, 0.99).all()
    rules, sites = answers[shrinkage.index], pd.get_dummies(table["site"], dtype=float)
    fitted = sm.Logit(table["y"], rules.join(sites)).fit(disp=0).params[shrinkage.index]
    expected = sm.Logit(table["y"], sites, offset=rules @ (shrinkage * fitted)).fit(disp=0)
    assert answers["risk"].to_numpy() == approx(expected.predict(), abs=0.005)
