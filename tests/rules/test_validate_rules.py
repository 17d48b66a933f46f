import numpy as np
import pandas as pd
import pytest

from tests.rules.test_mine_rules import parts, selected

YOUNG = {"variable": "age [years]", "max": 15}
NO_NET = {"variable": "net=on-bed", "levels": [False]}
PAPERS = {"objective": "z"}  # which holds half of the subjects out


def written(*rules, **settings):
    return {"rules": [{"conditions": list(conditions)} for conditions in rules], **settings}


def test_table_5_of_the_paper(project):
    cell = np.repeat(np.arange(4), (1232, 457, 7977, 37171))
    frame = pd.DataFrame({"inside": (cell < 2) * 1, "attack": 1 - cell % 2})
    frame.to_csv(project.folder / "table.csv", index=False)
    config = project.configure(
        data={"path": "table.csv", "outcome": "attack", "subject": None},
        validate=written([{"variable": "inside", "min": 1}], prespecified=True),
    )
    project.run("validate-rules", config)
    ours = project.result("validation.json")["rules"][0]["validation"]
    papers = ours["vs_population"]

    def shown(*figures):
        return np.hstack(figures).round(2).tolist()

    assert shown(ours["lift"], papers["lift_ci"]) == [3.71, 3.58, 3.84]
    assert shown(papers["odds_ratio"], papers["odds_ratio_ci"]) == [11.02, 9.87, 12.29]
    assert shown(ours["relative_risk"], ours["relative_risk_ci"]) == [4.13, 3.99, 4.28]
    assert shown(ours["odds_ratio"], ours["odds_ratio_ci"]) == [12.56, 11.25, 14.02]
    assert shown(papers["chi2"], ours["chi2"]) == [2740.55, 3149.02]
    assert ours["log10_p"] == pytest.approx(-512, abs=1)


def test_mined_rules_are_counted_on_the_held_out_rows(project, study, table):
    config = study(
        rules=PAPERS, split={"learn_cohort": ["north", "south"]}, data={"exclude": ["hb"]}
    )
    project.run("mine-rules", config)
    project.run("validate-rules", config)
    result = project.result("validation.json")
    best = result["rules"][0]
    for part in ("validation", "replication"):
        rows = table[parts(project) == part]
        inside = rows[selected(rows, best["conditions"])]
        assert (best[part]["size"], best[part]["positives"]) == (
            len(inside),
            inside["attack"].sum(),
        )
    assert best["validated"] is best["replicated"] is True
    assert best["cohorts"]["west"]["status"] == "passed"
    assert result["optimality"]["R1"]["checks"][0]["better"] == 0


def test_a_noise_condition_is_not_supported_and_an_unmeasured_site_not_evaluable(project, study):
    rule = [YOUNG, NO_NET, {"variable": "hb", "min": 10}]
    project.run("validate-rules", study(validate=written(rule, prespecified=True)))
    (tested,) = project.result("validation.json")["rules"]
    assert tested["validated"]
    assert tested["replicated"] is None
    assert [condition["supported"] for condition in tested["conditions"]] == [True, True, False]
    assert tested["cohorts"]["west"]["status"] == "not_evaluable"
    assert tested["validation"]["unknown"] == tested["cohorts"]["west"]["unknown"] > 0


def test_a_range_that_spans_every_value_means_was_measured(project, study):
    done = project.run("validate-rules", study(validate=written([{"variable": "hb", "min": 0}])))
    assert project.result("validation.json")["rules"][0]["text"] == "hb was measured"
    assert "was measured" in done.stderr


def test_no_held_out_rows_give_no_verdict(project, study):
    config = study(rules=PAPERS, split={"validation_fraction": 0})
    project.run("mine-rules", config)
    assert "no rows are held out" in project.run("validate-rules", config).stdout
    assert project.result("validation.json")["rules"][0]["validated"] is None


def test_refuses_rules_from_other_data_or_another_split(project, study, table):
    assert "Run mine-rules first" in project.run("validate-rules", study(), code=2).stderr
    project.run("mine-rules", study(rules=PAPERS))
    for option in (("--seed", 1), ("--set", "split.validation_fraction=0.9")):
        done = project.run(
            "validate-rules", study(rules=PAPERS), "--out", "results/study", *option, code=2
        )
        assert "different split" in done.stderr
    assert "different data" in project.run("validate-rules", study(table[::-1]), code=2).stderr


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ({"variable": "age", "max": 5}, "'age' is not among the variables"),
        ({"variable": "blood", "levels": ["AB"]}, "has no level 'AB'"),
        ({"variable": "blood", "min": 1}, "Use levels"),
        ({"variable": "hb", "min": 9, "max": 2}, "Swap them"),
    ],
)
def test_a_faulty_written_rule_names_its_fault(project, study, condition, words):
    assert (
        words in project.run("validate-rules", study(validate=written([condition])), code=2).stderr
    )
