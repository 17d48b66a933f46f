"""Verdicts in the designs that people use, through the command."""

import numpy as np
import pandas as pd
import pytest

from tests.evidence.tables import outcome_table

EXPOSED = [{"conditions": [{"variable": "exposed", "min": 1}]}]
YOUNG_NO_NET = [
    {"conditions": [{"variable": "age", "max": 20}, {"variable": "net", "levels": ["no"]}]}
]


def counted(*cells):
    """From (site, exposed, events, rows), with a different number in each row."""
    rows = [(site, x, int(i < events)) for site, x, events, size in cells for i in range(size)]
    frame = pd.DataFrame(rows, columns=["site", "exposed", "sick"])
    return frame.assign(noise=np.random.default_rng(len(rows)).random(len(rows)).round(7))


def prepare(project, table, rules=EXPOSED, data=None, **settings):
    table.to_csv(project.folder / "table.csv", index=False)
    return project.configure(
        data={"path": "table.csv", "outcome": "sick", "subject": None} | (data or {}),
        validate={"rules": rules, "prespecified": True, "detailed": 0, "optimality": 0} | settings,
    )


def run(project, *arguments, **settings):
    done = project.run("validate-rules", prepare(project, *arguments, **settings), "--jobs", 1)
    findings = pd.read_csv(project.folder / "results" / "study" / "findings.csv")
    return " ".join(done.stdout.split()), project.result("validation.json"), findings


def test_the_effect_within_sites_comes_first_and_the_crude_one_is_kept(project):
    table = counted(("A", 0, 40, 2000), ("A", 1, 3, 100), ("B", 0, 200, 1000), ("B", 1, 300, 1000))
    shown, result, findings = run(project, table, data={"cohort": "site"})
    test = result["rules"][0]["validation"]
    assert (test["method"], test["effect"]["measure"]) == ("prespecified", "risk ratio")
    assert test["effect"]["estimate"] == pytest.approx(1.5)
    assert [test["relative_risk"], test["crude_effect"]["estimate"]] == pytest.approx(
        [303 / 88] * 2
    )
    assert "303 of 1,100" in shown
    assert "1.50 (1.29 to 1.75)" in shown
    assert list(findings.id) == ["W1", "set"]
    figures = findings.loc[0, ["risk", "risk_outside", "effect", "sensitivity", "specificity"]]
    assert list(figures) == pytest.approx([303 / 1100, 0.08, 1.5, 303 / 543, 2760 / 3557])


def test_a_confounder_decides_the_verdict(project):
    cells = (
        ("young", 0, 40, 800),
        ("young", 1, 10, 200),
        ("old", 0, 60, 200),
        ("old", 1, 240, 800),
    )
    _, result, _ = run(project, counted(*cells), confounders=["site"])
    (rule,) = result["rules"]
    assert rule["validation"]["effect"]["estimate"] == pytest.approx(1, abs=0.001)
    assert rule["validation"]["relative_risk"] == pytest.approx(2.5)
    assert (rule["validated"], rule["validation"]["reading"]) == (False, "inconclusive")
    assert result["adjusted_for"] == ["site"]


def test_rows_that_were_never_tested_are_no_comparison(project):
    table = counted(("A", 1, 90, 900), ("A", 0, 30, 100), ("A", None, 20, 2000))
    _, result, _ = run(project, table)
    test = result["rules"][0]["validation"]
    assert [test["effect"]["estimate"], test["relative_risk"]] == pytest.approx([1 / 3, 1 / 3])
    assert (test["status"], test["reading"], test["unknown"]) == ("failed", "contradicted", 2000)


def test_sites_are_told_apart_by_what_they_show(project):
    table = counted(
        *(("large", 0, 100, 1000), ("large", 1, 300, 1000)),
        *(("small", 0, 2, 20), ("small", 1, 5, 20)),
        *(("idle", 0, 100, 1000), ("idle", 1, 100, 1000)),
        *(("lopsided", 0, 1, 1), ("lopsided", 1, 9, 50)),
    )
    shown, result, _ = run(project, table, data={"cohort": "site"})
    cohorts = result["rules"][0]["cohorts"]
    assert {name: (test["status"], test["reading"]) for name, test in cohorts.items()} == {
        "large": ("passed", "confirmed"),
        "small": ("failed", "inconclusive"),
        "idle": ("failed", "contradicted"),
        "lopsided": ("not_evaluable", "not_evaluable"),
    }
    assert cohorts["lopsided"]["effect"]["ci"] is cohorts["lopsided"]["relative_risk_ci"] is None
    assert "differs between cohorts" in result["verdict"]
    assert "in idle" in shown


@pytest.mark.parametrize(
    ("kind", "data", "measure", "level"),
    [
        ("count", {"outcome_type": "count", "time": "days"}, "rate ratio", "rate"),
        ("survival", {"outcome_type": "survival", "time": "days"}, "hazard ratio", "rate"),
        ("continuous", {"outcome_type": "continuous"}, "mean difference", "mean"),
        ("matched", {"matched": "set"}, "odds ratio", None),
    ],
)
def test_each_kind_of_outcome_is_validated_in_its_own_terms(project, kind, data, measure, level):
    table = outcome_table(kind, people=150)
    shown, result, findings = run(project, table, YOUNG_NO_NET, {"subject": "person", **data})
    (rule,) = result["rules"]
    assert rule["validated"]
    assert all(condition["supported"] for condition in rule["conditions"])
    assert rule["validation"]["effect"]["measure"] == measure
    assert measure in shown.lower()
    assert rule["validation"]["chi2"] is None
    assert result["outcome"]["crude_note"]
    inside = table[(table.age <= 20) & (table.net == "no")]
    if level:
        exposure = inside.days.sum() if "days" in table else len(inside)
        assert findings[level][0] == pytest.approx(inside.sick.sum() / exposure)
    else:
        assert findings.risk.isna().all()
    if kind == "survival":
        assert rule["curves"]["inside"]["at_risk"][0] == len(inside)


def test_a_protective_rule_passes_with_direction_low(project):
    table = counted(("A", 0, 100, 500), ("A", 1, 50, 500))
    _, result, _ = run(project, table, data={"direction": "low"})
    assert result["rules"][0]["validated"]
    assert result["rules"][0]["validation"]["effect"]["estimate"] == pytest.approx(0.5)


FIRST = counted(("A", 0, 50, 500), ("A", 1, 150, 500))


@pytest.mark.parametrize(("events", "reading"), [(120, "confirmed"), (40, "contradicted")])
def test_a_second_study_is_matched_by_name_and_loses_the_rows_of_the_first(
    project, events, reading
):
    other = pd.concat([counted(("B", 0, 40, 400), ("B", 1, events, 400)), FIRST[:30]])
    other[["sick", "noise", "exposed"]].to_csv(project.folder / "other.csv", index=False, sep=";")
    config = prepare(project, FIRST, data={"cohort": "site"})
    done = project.run(
        "validate-rules", config, "--set", "validate.data=other.csv", "--out", "results/study"
    )
    result = project.result("validation.json")
    (rule,) = result["rules"]
    assert "30 rows are left out" in done.stderr
    assert result["second_study"]["rows"] == 800
    assert (rule["replicated"], rule["replication"]["reading"]) == (events == 120, reading)
    assert rule["cohorts"]["other"]["effect"]["estimate"] == pytest.approx(events / 40)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (FIRST[::-1], "those of the first study"),
        (FIRST.drop(columns="sick"), "no column 'sick'"),
        (FIRST.drop(columns="exposed"), "no column 'exposed'"),
    ],
)
def test_a_second_table_that_cannot_replicate_is_refused(project, other, words):
    other.to_csv(project.folder / "other.csv", index=False)
    config = prepare(project, FIRST)
    done = project.run("validate-rules", config, "--set", "validate.data=other.csv", code=2)
    assert words in done.stderr
    assert "other.csv" in done.stderr


def test_changing_only_validate_settings_finds_the_mined_rules(project, study):
    config = study(split={"validation_fraction": 0.5})
    project.run("mine-rules", config, "--jobs", 1)
    project.run("validate-rules", config, "--jobs", 1, "--set", "validate.confounders=blood")
    result = project.result("validation.json", "study_validate.confounders-blood")
    assert result["rules"][0]["text"] == project.result("rules.json")["rules"][0]["text"]
    assert result["adjusted_for"] == ["blood"]
