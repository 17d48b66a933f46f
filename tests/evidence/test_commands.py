"""`screen-variables`, and the evidence in `validate-rules`, as a user runs them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.evidence.tables import cohort_table

DATA = {"path": "table.csv", "outcome": "sick", "subject": "person", "cohort": "site"}
YOUNG, NO_NET = {"variable": "age", "max": 20}, {"variable": "net", "levels": ["no"]}
QUICK = {"resamples": 4, "optimality": 0}


def prepare(project, table, data=(), **sections):
    table.to_csv(project.folder / "table.csv", index=False)
    return project.configure(data=DATA | dict(data), **sections)


def read(project, name):
    return pd.read_csv(project.folder / "results/study" / name)


def written(project):
    return {path.name: path.read_bytes() for path in project.folder.glob("results/study/[!.]*")}


def test_screening_reads_learning_rows_only_at_any_number_of_jobs(project):
    table = cohort_table()
    table["=copy $x$"] = table.sick
    table["label"] = [f"visit {i}" for i in range(len(table))]
    table["constant"], table["empty"] = 1, np.nan
    table["months"] = 12 * table.age
    config = prepare(project, table, split={"learn_cohort": "north"}, rules={"objective": "z"})
    shown = project.run("screen-variables", config, "--jobs", 1).stdout
    assert "Possible leak" in shown
    assert "'label' is an identifier" in shown
    assert "Constant or empty: 'constant', 'empty'" in shown
    result, first = project.result("screening.json"), written(project)
    assert [sorted(group) for group in result["correlation"]["groups"]] == [["age", "months"]]
    assert not any(b"visit " in content for content in first.values())
    assert len(result["signal_intensity"]) == 5
    assert read(project, "screening-leaks.csv").variable.tolist() == ["'=copy $x$"]
    assert set(read(project, "screening-numeric.csv").rows) == {result["parts"]["learning"]["rows"]}

    south = table.site == "south"
    moved = ["sick", "=copy $x$", "age"]
    table.loc[south, moved] = table.loc[south, moved].to_numpy()[::-1]
    table.to_csv(project.folder / "table.csv", index=False)
    project.run("screen-variables", config, "--jobs", 2)
    assert [name for name, now in written(project).items() if now != first[name]] == [
        "screening.json"
    ]


def test_mined_rules_get_all_their_evidence_and_it_can_be_switched_off(project):
    table = cohort_table(people=600)
    settings = {"confounders": ["weight", "blood"], "within": [{"variable": "season", "min": 3}]}
    sections = {"split": {"learn_cohort": "north"}, "rules": {"objective": "z", "permutations": 0}}
    data = {"exclude": ["weight", "season"]}
    config = prepare(project, table, data, validate=settings | QUICK | {"refit": "age"}, **sections)
    project.run("mine-rules", config)
    shown = project.run("validate-rules", config, "--jobs", 1).stdout
    assert read(project, "refit.csv").cohort.tolist()[1:3] == ["north", "south"]
    assert len(shown.splitlines()) < 70
    first, result = written(project), project.result("validation.json")
    figures = {
        "rule-card-R1.png",
        "forest-R1.png",
        "rivals.png",
        "rivals-tree.png",
        "stability.png",
    }
    assert all(first[name].startswith(b"\x89PNG") for name in figures)
    assert result["summary"]["validated"] == sum(rule["validated"] for rule in result["rules"]) > 0

    table["part"] = read(project, "split.csv").part
    held_out = table[table.part == "validation"]
    rules = [
        rule["text"].replace("= no", "== 'no'") for rule in result["rules"] if rule["validated"]
    ]
    covered = held_out.query(rules[0]) if len(rules) == 1 else pytest.fail("expected one rule")
    whole = read(project, "rule-sets.csv").iloc[0]
    assert whole.coverage == approx(covered.sick.sum() / held_out.sick.sum())
    assert whole.lift == approx(covered.sick.mean() / held_out.sick.mean())
    assert read(project, "validation-within.csv").rows[0] == (held_out.season >= 3).sum()
    assert read(project, "adjusted.csv").unknown[0] == held_out.weight.isna().sum()
    assert read(project, "rivals-tree.csv")["size"][0] == len(held_out)

    project.run("validate-rules", config, "--jobs", 2)
    assert written(project) == first

    bare = {"detailed": 0, "optimality": 0, "confounders": settings["confounders"]}
    project.configure(data=DATA | data, validate=bare, **sections)
    project.run("validate-rules", config)
    gone = first.keys() - written(project).keys()
    assert gone >= figures | {"regression.csv", "rivals-logistic.csv", "stability.csv", "refit.csv"}
    assert project.result("validation.json")["rules"] == result["rules"]


def test_awkward_rules_get_a_stated_outcome(project):
    table = cohort_table()
    table["clinic"] = np.where((table.site == "north") & (table.person % 3 == 0), "$far$", "near")
    table["gene"] = np.where(table.person < 6, "rare", "common")
    table["village"] = np.where(table.person.between(100, 113), "hill", "plain")
    table.loc[table.gene == "rare", "sick"] = 1
    table.loc[table.village == "hill", "sick"] = 1
    table["fever"] = np.where((table.sick == 1) & (table.season == 1), "high", "none")
    conditions = {
        "nobody": [{"variable": "age", "min": 500}, NO_NET],
        "separated": [{"variable": "fever", "levels": ["high"]}, NO_NET],
        "one cohort": [{"variable": "clinic", "levels": ["$far$"]}, YOUNG],
        "handful": [{"variable": "gene", "levels": ["rare"]}],
        "barely enough": [{"variable": "village", "levels": ["hill"]}],
    }
    rules = [{"conditions": x} for x in conditions.values()]
    settings = QUICK | {"rules": rules, "detailed": 4, "confounders": "net", "refit": "age"}
    config = prepare(project, table, validate=settings, split={"validation_fraction": 0.5})
    done = project.run("validate-rules", config)
    assert "RuntimeWarning" not in done.stderr
    result = project.result("validation.json")
    nobody, separated, one_cohort, handful, few = result["rules"]
    evidence = result["evidence"]["rules"]
    assert (nobody["validated"], nobody["validation"]["untestable"]) == (False, "no row meets it")
    assert evidence["W1"]["places"][0]["card"]["lift"] is None
    assert separated["validated"]
    assert "separation" in evidence["W2"]["regression"]["final"][1]["note"]
    assert one_cohort["cohorts"]["south"]["status"] == "not_evaluable"
    spread = evidence["W3"]["heterogeneity"]
    assert (spread["cohorts"], spread["q"], spread["p"]) == (1, None, None)
    assert not handful["validated"]
    assert few["validated"]
    assert "fewer than 5 subjects" in handful["validation"]["untestable"]
    assert evidence["W5"]["places"][0]["card"]["subjects_with_half"] < 5
    assert "from fewer than 5 subjects" in done.stdout


def test_with_no_rows_held_out_nothing_flattered_is_shown_as_fair(project):
    settings = {
        "resamples": 0,
        "confounders": "weight",
        "within": [{"variable": "season", "min": 3}],
    }
    config = prepare(project, cohort_table(), validate=settings, rules={"permutations": 39})
    project.run("mine-rules", config)
    assert "rival" not in project.run("validate-rules", config).stdout
    result = project.result("validation.json")
    assert (result["method"], result["evidence"]["part"]) == ("resampling", "learning")
    for name in ("regression.csv", "adjusted.csv"):
        table = read(project, name)
        assert table.odds_ratio.notna().all() and table.note.str.contains("flatters").all()
        assert table.log10_p.isna().all() and table.odds_ratio_low.isna().all()
    tree = read(project, "rivals-tree.csv")
    assert tree.learning_size[0] == 2400 and tree.beats_rule.isna().all()
    assert read(project, "validation-within.csv").p_adjusted[0] >= 1 / 40
    files = written(project)
    assert not {"rivals.png", "optimality.csv"} & files.keys()
    assert b"not scored against the rules" in files["report.html"]


def test_prespecified_rules_have_no_rivals(project):
    settings = QUICK | {"prespecified": True, "rules": [{"conditions": [YOUNG, NO_NET]}]}
    done = project.run("validate-rules", prepare(project, cohort_table(), validate=settings))
    assert "No rivals or stability" in done.stdout
    assert set(read(project, "regression.csv").rows) == {2400}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"confounders": "wieght"}, "validate.confounders: 'wieght' is not among"),
        ({"within": [{"variable": "season", "min": 9}]}, "validate.within: no row that is tested"),
        ({"within": [{"variable": "net", "min": 1}]}, "validate.within: column 'net' holds"),
        ({"refit": "agee"}, "Did you mean 'age'?"),
    ],
)
def test_bad_settings_are_named(project, setting, message):
    config = prepare(
        project, cohort_table(), validate=setting | {"rules": [{"conditions": [YOUNG]}]}
    )
    assert message in project.run("validate-rules", config, code=2).stderr
    assert not list(project.folder.glob("results/*/[!.]*"))  # only the lock is left
