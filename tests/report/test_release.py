"""Results that release 0.2.0 stored, on two small synthetic tables, keep opening."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from relspace_cli.analyses import ANALYSES
from relspace_cli.commands.experiment import Experiment
from relspace_cli.render.html import html_bytes
from relspace_cli.render.word import word_bytes
from tests.report.pages import sections, words

RELEASE = Path(__file__).with_name("release-0.2.0")
RESULTS = {
    "rules": {"screening", "rules", "validation"},
    "panel": {"antigens", "codes", "classification", "code-search"},
}


@pytest.fixture
def released(project):
    shutil.copytree(RELEASE, project.folder, dirs_exist_ok=True)
    return project


def report_of(project, name, *sets):
    folder = project.folder
    return Experiment.open(folder / f"{name}.yaml", folder / name, 1, None, sets).write_report()[0]


@pytest.mark.parametrize("name", RESULTS)
def test_the_report_shows_every_result(released, name):
    report = report_of(released, name)
    assert not report.notices
    shown = {anchor.rstrip("-0123456789") for anchor in (*report.sections, *report.appendix)}
    assert shown == RESULTS[name]
    page = words(html_bytes(report).decode())
    assert "relspace 0.2.0" in page
    assert word_bytes(report).startswith(b"PK")
    if name == "rules":
        assert "18 of 20" in sections(released.folder / name)["verdict"]
        assert "3.91 (2.49 to 6.15)" in sections(released.folder / name)["verdict"]
    else:
        assert "83" in sections(released.folder / name)["verdict"]


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_each_command_s_summary_can_be_made(released, analysis):
    (path,) = released.folder.glob(f"*/{analysis.name}.json")
    stored = json.loads(path.read_text())
    stored["config"]["report"] = {"rows": None, "events": None, "min_cell": 5}
    upgraded = analysis.view.upgrade(stored)
    assert analysis.view.upgrade(upgraded) == upgraded
    assert analysis.view.summary(upgraded).verdict.endswith(".")


def test_a_new_default_is_no_change_of_settings_but_a_new_setting_is(released):
    config = released.folder / "rules.yaml"
    config.write_text(config.read_text().replace("objective: z, ", ""))
    assert not report_of(released, "rules").notices
    for setting in ("rules.objective=lift", "data.direction=low"):
        notices = report_of(released, "rules", setting).notices
        assert len(notices) == 3
        assert all(setting.partition("=")[0] in notice for notice in notices)


def test_its_rules_are_validated_and_applied(released):
    before = json.loads((released.folder / "rules/validation.json").read_text())["rules"][0]
    quick = ("--set", "validate.detailed=0", "--set", "validate.optimality=0", "--jobs", 1)
    released.run("validate-rules", "rules.yaml", "--out", "rules", *quick)
    after = json.loads((released.folder / "rules/validation.json").read_text())["rules"][0]
    assert (after["text"], after["validated"]) == (before["text"], True)
    for figure in ("size", "positives", "lift", "relative_risk"):
        assert after["validation"][figure] == pytest.approx(before["validation"][figure])
    page = sections(released.folder / "rules")
    assert page.keys() >= RESULTS["rules"]
    assert "left out" not in page["verdict"]

    released.run("predict", "rules/rules.json", "cohort.csv")
    with (RELEASE / "cohort.csv").open() as table:
        meeting = [6 <= int(x["age"]) <= 13 and x["net"] == "no" for x in csv.DictReader(table)]
    with (released.folder / "rules/predictions-cohort.csv").open() as answers:
        assert [row["R1"] == "1" for row in csv.DictReader(answers)] == meeting
