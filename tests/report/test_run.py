"""`relspace run`, and the same analyses from Python."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import relspace_cli
from relspace_cli.errors import UserError
from relspace_cli.render.blocks import Caution, Finding
from relspace_cli.render.figures import new_figure, png_bytes
from relspace_cli.render.report import Answer, Report
from relspace_cli.render.terminal import show_briefly
from tests.evidence.tables import cohort_table, outcome_table
from tests.report.pages import everything, labels, pictures, sections, word_text

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

DATA = {"path": "t.csv", "outcome": "sick", "subject": "person"}
QUICK = {
    "screen": {"signal_intensity": False, "permutations": 19},
    "rules": {"permutations": 19, "max_variables": 2, "max_rules": 1},
    "validate": {"resamples": 0, "rivals": False, "regression": False, "optimality": 0},
}
NO_FIGURES = QUICK | {"validate": QUICK["validate"] | {"detailed": 0}}


def run(project, table, *options, code=0, **config):
    table.to_csv(project.folder / "t.csv", index=False)
    project.out = project.folder / "results/study"
    return project.run("run", project.configure(**config), "--jobs", 1, *options, code=code)


def test_it_prints_the_finding_and_then_where_the_report_is(study):
    lines = study.shown["run"]
    assert 5 < len(lines) <= 35
    assert lines[-1] == f"Report: {Path('results/study/report.html')}"
    assert " ".join(lines[0].split()) in sections(study.out)["verdict"]


def test_a_long_answer_is_cut_to_fit_and_keeps_its_cautions(capsys):
    findings = [Finding(f"R{i}", "a long condition " * 8, (), ["figures " * 20]) for i in range(30)]
    answer = Answer("Rules", "The verdict.", [*findings, Caution("Sites differ.")], True)
    show_briefly(Report("", "", "", False, [answer], [], {}, {}, {}, {}, [], [], []), Path("r"))
    shown = capsys.readouterr().out
    assert sum(len(line) // 80 + 1 for line in shown.splitlines()) <= 35
    assert re.search("The verdict.*R0 .*Sites differ.*report has more.*Report: r", shown, re.DOTALL)


def test_it_gives_the_files_of_the_single_commands_and_python_gives_their_content(project):
    table = cohort_table(people=120)
    done = run(project, table, data=DATA, **NO_FIGURES)
    assert "analysis: rules" in done.stderr
    for command in ("screen-variables", "mine-rules", "validate-rules"):
        project.run(command, "study.yaml", "--out", "single", "--jobs", 1)
    for path in project.out.glob("[!.]*"):
        assert path.read_bytes() == (project.folder / "single" / path.name).read_bytes(), path.name

    config = {"data": {"outcome": "sick", "subject": "person"}, **NO_FIGURES}
    mined = relspace_cli.analyse("mine-rules", table, config)
    tested = relspace_cli.analyse("validate-rules", table, config, mined)
    stored = project.result("validation.json")
    assert {**tested.document, "config": None} == {**stored, "config": None}
    assert tested.verdict == stored["verdict"] == str(tested).splitlines()[0]
    assert "Holm" in tested.methods or "shuffle" in tested.methods
    findings = pd.read_csv(project.out / "findings.csv")
    assert list(tested.tables["findings"]) == list(findings)
    assert tested.tables["findings"].effect.tolist() == pytest.approx(findings.effect.tolist())
    assert mined.tables["split"].equals(pd.read_csv(project.out / "split.csv"))
    for findings in pickle.loads(pickle.dumps([mined, tested])):  # as joblib returns them
        findings.save(project.folder / "python")
    for name in ("findings.csv", "rules.sql", "split.csv"):
        assert (project.folder / "python" / name).read_bytes() == (project.out / name).read_bytes()
    assert tested.verdict in sections(project.folder / "python")["verdict"]
    assert "meet a rule" in project.run("predict", "python/rules.json", "t.csv").stdout
    with pytest.raises(UserError, match="mined from different data"):
        relspace_cli.analyse("validate-rules", table[1:], config, mined)
    with pytest.raises(UserError, match="pass the findings of mine-rules"):
        relspace_cli.analyse("validate-rules", table, config)


def test_resuming_passes_over_the_steps_that_were_finished(copied):
    (copied.out / "validation.json").unlink()
    before = (copied.out / "rules.json").stat().st_mtime_ns
    done = copied.run(
        "run", "study.yaml", "--resume", "--set", "report.min_cell=5", "--out", copied.out
    )
    assert (copied.out / "rules.json").stat().st_mtime_ns == before
    assert copied.result("validation.json")["verdict"] in done.stdout


def test_written_rules_are_tested_without_a_search(project):
    rules = [{"conditions": [{"variable": "age", "max": 20}]}]
    validate = {"rules": rules, "prespecified": True, "detailed": 0}
    done = run(project, cohort_table(people=120), data=DATA, validate=validate)
    assert "W1  age <= 20 [validated]" in done.stdout
    assert not (project.out / "rules.json").exists()


@pytest.mark.parametrize(
    ("outcome", "config", "message"),
    [
        ("blood", {}, "Add analysis: rules, with data.positive"),
        ("sick", {"rules": {"max_rules": 1}, "relational": {"folds": 2}}, "both rules and a panel"),
    ],
)
def test_without_an_evident_analysis_it_says_what_to_add(project, outcome, config, message):
    table = cohort_table(people=30)
    table["roof"] = table.season.map({1: "mud", 2: "thatch", 3: "wood", 4: "tin"})
    done = run(project, table, data=DATA | {"outcome": outcome}, code=2, **config)
    assert message in done.stderr


def test_groups_and_readings_are_evidently_a_panel(project):
    table = pd.read_csv(Path(__file__).with_name("release-0.2.0") / "panel.csv")
    done = run(project, table, data=DATA | {"outcome": "group"})
    assert "analysis: panel" in done.stderr
    assert sections(project.out).keys() >= {"antigens", "classification"}


@pytest.mark.parametrize(
    ("kind", "data", "said", "drawn"),
    [
        ("count", {"time": "days"}, r"events in [\d,]+ rows.* per 1,000 days.* Rate ratio", "rate"),
        ("survival", {"time": "days"}, r"per 1,000 days.* Hazard ratio", "Number at risk"),
        ("continuous", {}, r"mean titre is [\d.]+ \(.*\) IU/L.* Mean difference", "mean"),
        ("matched", {"matched": "set"}, r"cases and \d+ of \d+ controls\. Odds ratio", "are cases"),
    ],
)
def test_each_kind_of_outcome_has_its_own_words(project, kind, data, said, drawn):
    data = DATA | data | {"labels": {"sick": "Titre (IU/L)" if kind == "continuous" else "Fever"}}
    if kind != "matched":
        data["outcome_type"] = kind
    table, config = outcome_table(kind, people=150, visits=4), {"data": data, **QUICK}
    screened = relspace_cli.analyse("screen-variables", table, config)
    mined = relspace_cli.analyse("mine-rules", table, config)
    project.out = project.folder / "results"
    for findings in (screened, mined, relspace_cli.analyse("validate-rules", table, config, mined)):
        findings.save(project.out)
    page = sections(project.out)
    assert re.search(said, page["verdict"]), page["verdict"]
    assert re.search(said, word_text(project.out))
    assert "corrected for the search" in page["verdict"]
    assert "isk ratio" not in page["verdict"] + page["validation"]
    assert drawn in " ".join(map(labels, pictures(project.out)))
    assert not re.search(r"\b(nan|None|inf)\b", everything(project.out).replace("more None", ""))


def test_no_count_below_the_least_cell_size_is_shown(project):
    table = cohort_table(people=400, visits=1)
    table["twin"] = table.index < 23
    inside = table[(table.age <= 20) & (table.net == "no")]
    events, rows = inside.sick.sum(), len(inside)
    conditions = [{"variable": "age", "max": 20}, {"variable": "net", "levels": ["no"]}]
    validate = {"rules": [{"conditions": conditions}], "prespecified": True, "detailed": 0}
    run(project, table, data=DATA, validate=validate)
    assert f"{events} of {rows}" in sections(project.out)["verdict"]
    assert "23 (6%)" in everything(project.out)
    done = run(project, table, data=DATA, validate=validate, report={"min_cell": int(events) + 1})
    for text in (done.stdout, everything(project.out), word_text(project.out)):
        assert f"ewer than {events + 1} of {rows}" in text
        assert not re.search(rf"\b{events} of|{events / rows:.0%} \(|23 \(6%\)", text)
    assert str(events) in (project.out / "findings.csv").read_text().split(",")


def test_letters_that_no_font_has_get_one_plain_note(project):
    name = "\U00017000\U00017001"  # Tangut
    table = cohort_table(people=120).rename(columns={"age": name, "net": "δίχτυ"})
    done = run(project, table, data=DATA, **QUICK)
    assert done.stderr.count("No installed font has") == 1
    assert name in " ".join(map(labels, pictures(project.out)))


def test_letters_are_borrowed_from_another_font():
    with new_figure() as figure:
        # DejaVu Sans lacks the second, and matplotlib's STIX has it.
        figure.subplots().set_title("δ \N{SCRIPT SMALL G}")
        assert png_bytes(figure).undrawn == ""


def test_a_rule_that_could_not_be_tested_is_named_and_not_called_refuted(project):
    rules = [{"conditions": [{"variable": "age", "max": age}]} for age in (20, 0.3)]
    validate = {"rules": rules, "prespecified": True, "detailed": 0}
    done = run(project, cohort_table(people=120), data=DATA, validate=validate)
    assert re.search(
        r"W2 .*could not be validated\]\s+Neither confirmed nor refuted: ", done.stdout
    )


def test_finding_nothing_is_an_answer(project):
    done = run(project, cohort_table(people=100, visits=1, effect=0), data=DATA, **QUICK)
    assert "the search found none" in done.stdout
    assert re.search(r"It searched 100 subjects, with \d+ events", word_text(project.out))


def test_a_search_that_was_cut_short_says_so_on_the_first_screen(copied):
    mined = copied.result("rules.json") | {"complete": False}
    (copied.out / "rules.json").write_text(json.dumps(mined))
    quick = ("--set", "validate.detailed=0", "--out", copied.out)
    copied.run("validate-rules", "study.yaml", *quick)
    assert "The time limit ended the search early" in sections(copied.out)["verdict"]


def test_python_analyses_a_panel_with_controls_among_its_rows(project):
    rng = np.random.default_rng(0)
    groups = np.repeat(["mild", "severe", "unexposed"], 20)
    readings = rng.lognormal(np.outer(groups == "severe", [2, 0, 0]) + 1)
    table = pd.DataFrame(readings, columns=["AMA1", "MSP1", "CSP"]).assign(group=groups)
    cutoff = {"method": "controls", "where": [{"variable": "group", "levels": ["unexposed"]}]}
    data, antigens = {"outcome": "group", "subject": None}, {"cutoff": cutoff, "permutations": 99}
    found = relspace_cli.analyse("select-antigens", table, {"data": data, "antigens": antigens})
    table.to_csv(project.folder / "t.csv", index=False)
    project.run(
        "select-antigens", project.configure(data=data | {"path": "t.csv"}, antigens=antigens)
    )
    assert {**found.document, "config": 0} == {**project.result("antigens.json"), "config": 0}
    assert found.document["significant"] == ["AMA1"]
    assert "AMA1" in labels(found.figures["antigen-effects"].svg)
