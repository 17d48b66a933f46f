import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def selected(frame, conditions):
    """The rows of a stored rule, worked out without relspace."""
    rows = pd.Series(True, frame.index)
    for condition in conditions:
        values = frame[condition["variable"]]
        if "levels" in condition:
            rows &= values.astype(str).isin(condition["levels"])
        else:
            rows &= values.between(condition.get("min", -np.inf), condition.get("max", np.inf))
    return rows


def parts(project):
    return pd.read_csv(project.folder / "results/study/split.csv")["part"]


def test_finds_the_planted_rule_and_counts_it_on_the_learning_rows(project, study, table):
    done = project.run("mine-rules", study(rules={"permutations": 19}))
    result = project.result("rules.json")
    learning = table[parts(project) == "learning"]
    for rule in result["rules"]:
        rows = learning[selected(learning, rule["conditions"])]
        assert (rule["size"], rule["positives"]) == (len(rows), rows["attack"].sum())
        assert rule["subjects"] == rows["person"].nunique()
        assert rule["lift"] == pytest.approx(rows["attack"].mean() / learning["attack"].mean())
        assert rule["text"] in done.stdout
    best = result["rules"][0]
    assert "age [years] <= 15" in best["text"]
    assert "net=on-bed = False" in best["text"]
    assert best["p_search"] == 0.05
    assert (result["format"], result["complete"], len(result["signal_intensity"])) == (1, True, 5)
    assert f"a lift of {result['min_lift']:g}" in done.stdout
    assert (project.folder / "results/study/signal-intensity.png").read_bytes()[1:4] == b"PNG"
    assert "\x1b" not in done.stderr


def test_held_out_rows_have_no_say(project, study, table):
    project.run("mine-rules", study())
    before, held_out = project.result("rules.json")["rules"], parts(project) != "learning"
    assert table.groupby("person").apply(lambda x: held_out[x.index].nunique()).max() == 1
    table.loc[held_out, "attack"] = 1 - table["attack"]
    table.loc[held_out, "hb"] += 0.05
    project.run("mine-rules", study(table))
    assert project.result("rules.json")["rules"] == before


@pytest.mark.parametrize("search", ["hypercube", "exact"])
def test_jobs_and_column_order_change_nothing(project, study, table, search):
    rules = {"search": search, "permutations": 5, "max_rules": 2}
    project.run("mine-rules", study(rules=rules), "--jobs", 1)
    before = project.result("rules.json")
    done = project.run(
        "mine-rules", study(table.iloc[:, ::-1], rules=rules), "--jobs", 3, "--quiet"
    )
    assert project.result("rules.json") == before
    assert done.stderr == ""


def test_says_when_nothing_beats_chance(project, study, table):
    table["attack"] = np.random.default_rng(2).integers(2, size=900)
    assert (
        "No rule beats chance"
        in project.run("mine-rules", study(rules={"permutations": 39})).stdout
    )


def test_finding_nothing_is_not_an_error(project, study):
    config = study(rules={"min_lift": 50, "search": "exact"})
    assert "No rule was found" in project.run("mine-rules", config).stdout
    assert project.result("rules.json")["certificate"]["optimal"]
    project.run("validate-rules", config)
    assert project.result("validation.json")["rules"] == []


def test_protective_rule_within_a_filter(project, study, table):
    where = [{"variable": "age [years]", "max": 15}]
    project.run("mine-rules", study(data={"positive": 0, "where": where}))
    assert "net=on-bed = True" in project.result("rules.json")["rules"][0]["text"]
    assert ((parts(project) == "unused") == (table["age [years]"] > 15)).all()


def test_ordered_levels_are_taken_in_runs(project, study, table):
    order = ["low", "middle", "high", "top"]
    table["wealth"] = np.resize(order, 900)
    table["attack"] = table["wealth"].isin(["low", "high"]) | (table.index % 8 == 1)
    rules = {"max_variables": 1, "min_size": 150, "min_lift": 1}
    project.run(
        "mine-rules", study(data={"ordered": {"wealth": order}, "allow": "wealth"}, rules=rules)
    )
    assert project.result("rules.json")["rules"][0]["text"] == "wealth in {low, middle, high}"


def test_a_subject_in_two_cohorts_is_in_one_part(project, study, table):
    table.loc[0, "site"] = "south"  # this person's other rows are in the north
    done = project.run("mine-rules", study(split={"learn_cohort": "north"}))
    assert parts(project)[0] == "unused"
    assert set(parts(project)[1:][table["site"] != "north"]) == {"replication"}
    assert "also in a learning cohort" in done.stderr


@pytest.mark.parametrize("search", ["hypercube", "exact"])
def test_a_time_limit_keeps_the_best_so_far(project, study, search):
    done = project.run("mine-rules", study(rules={"time_limit": 1e-6, "search": search}))
    result = project.result("rules.json")
    assert result["rules"]
    assert not result["complete"]
    if search == "exact":
        certificate = result["certificate"]
        assert not certificate["optimal"]
        assert certificate["best"] < certificate["upper_bound"]
        assert "below the best possible" in done.stdout


def test_exact_search_says_what_it_proved(project, study):
    done = project.run("mine-rules", study(rules={"search": "exact", "bins": 8, "max_rules": 2}))
    result = project.result("rules.json")
    assert result["certificate"] == result["rules"][0]["certificate"]
    assert result["certificate"]["best"] == pytest.approx(result["rules"][0]["z"])
    assert "R1 is optimal" in done.stdout
    assert "edges of 8 bins" in done.stdout
    assert "says nothing about new ones" in done.stdout
    lifts = pd.read_csv(project.folder / "results/study/frontier.csv")["lift"]
    assert lifts.is_monotonic_decreasing


def test_a_sweep_overwrites_nothing(project, study):
    for option in (
        ("--seed", 1),
        ("--set", "rules.max_variables=1"),
        ("--set", "rules.require=[hb]"),
    ):
        project.run("mine-rules", study(), *option)
    assert len(list(project.folder.glob("results/study_*/rules.json"))) == 3


def test_users_text_stays_text(project, study, table):
    table = table.rename(columns={"net=on-bed": "=[bold]net\x1b[2J"})
    done = project.run("mine-rules", study(table))
    assert "=[bold]net\\x1b[2J = False" in done.stdout
    assert "R1,'=[bold]" in (project.folder / "results/study/rules.csv").read_text()


EARLIER = Path(__file__).parents[1] / "inputs/stored/rules-0.2.0/rules.json"
BAD_INPUT = {
    "absent file": ({"data": {"path": "lost.csv"}}, None, ["lost.csv", "Check the path"]),
    "absent column": ({"data": {"outcome": "atack"}}, None, ["'atack'", "Did you mean 'attack'"]),
    "unknown key": ({"rules": {"min_sise": 5}}, None, ["'min_sise'", "Did you mean 'min_size'"]),
    "one class": ({}, lambda x: x.assign(attack=0), ["'attack'", "one class"]),
    "no target": ({}, lambda x: x.assign(attack=x["blood"]), ["data.positive", "'A'"]),
    "impossible size": ({"rules": {"min_size": 5000}}, None, ["rules.min_size", "5,000", "450"]),
    "row number": ({}, lambda x: x.assign(n=x.index), ["'n'", "identifier", "data.exclude"]),
    "subject's name": ({}, lambda x: x.assign(who=x["person"] + "!"), ["'who'", "identifier"]),
    "copy": ({}, lambda x: x.assign(well=1 - x["attack"]), ["'well'", "copy of the outcome"]),
    "absent cohort": ({"split": {"learn_cohort": "nort"}}, None, ["learn_cohort", "'north'"]),
    "absent variable": ({"rules": {"require": ["hbb"]}}, None, ["rules.require", "'hb'"]),
    "steps on levels": ({"rules": {"steps": {"blood": 1}}}, None, ["rules.steps", "nominal"]),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_names_its_cause_and_loses_nothing(project, study, table, case):
    sections, change, words = BAD_INPUT[case]
    earlier = project.folder / "results/study/rules.json"
    earlier.parent.mkdir(parents=True)
    shutil.copy(EARLIER, earlier)
    done = project.run("mine-rules", study(change(table) if change else table, **sections), code=2)
    assert all(word in done.stderr for word in words), done.stderr
    assert earlier.read_bytes() == EARLIER.read_bytes()


def test_simulated_cohort_has_the_papers_design(project):
    for name in ("a.csv", "b.csv"):
        project.run("simulate", "cohort", "--out", name)
    frame = pd.read_csv(project.folder / "a.csv")
    assert (project.folder / "a.csv").read_bytes() == (project.folder / "b.csv").read_bytes()
    assert frame.shape == (pytest.approx(47_000, rel=0.05), 3 + 34)
    assert frame["person"].str.startswith("synthetic").all()
    assert (frame["person"].nunique(), frame["village"].nunique()) == (1650, 2)
    assert "--force" in project.run("simulate", "cohort", "--out", "a.csv", code=2).stderr
