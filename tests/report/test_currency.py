"""The report follows every command, and never mixes results."""

import json
import subprocess
import sys

import pytest

from relspace_cli import __version__
from tests.evidence.tables import cohort_table
from tests.report.pages import sections, source

QUICK = ("--set", "rules.search=hypercube", "--set", "rules.permutations=0")
HERE = ("--out", "results/study")


def test_other_settings_are_left_out_and_named(copied):
    copied.run("mine-rules", "study.yaml", *QUICK, *HERE)
    page = sections(copied.out)
    assert not page.keys() & {"validation", "cards", "screening"}
    assert "There is no finding yet" in page["verdict"]
    reason = "because it was run with other settings (rules.search, rules.permutations)"
    assert page["verdict"].count(reason) == 2
    assert "No mined rule was tested" in page["methods"]
    assert not any(word in page["methods"] for word in ("shuffle", "proved", "Holm"))
    assert not {"signal-intensity.svg", "frontier.svg"} & {x.name for x in copied.out.iterdir()}


def test_other_data_is_left_out_and_synthetic_data_is_marked(copied):
    table = (copied.folder / "t.csv").read_text()
    (copied.folder / "u.csv").write_text(table.replace("987.654", "60"))
    (copied.folder / "u.truth.json").write_text("{}")
    moved = ("--set", "data.path=u.csv", "--set", "screen.signal_intensity=false")
    copied.run("screen-variables", "study.yaml", *moved, *HERE)
    page = sections(copied.out)
    assert page["verdict"].count("it comes from other data") == 2
    assert "nothing has been tested" in page["verdict"]
    assert "Synthetic data." in source(copied.out).partition('id="verdict"')[0]
    assert page["methods"].count("Synthetic data") == 1


def test_a_validation_of_replaced_rules_is_left_out(copied):
    mined = copied.result("rules.json")
    mined["rules"][0]["text"] = "what a longer search found"
    (copied.out / "rules.json").write_text(json.dumps(mined))
    copied.run("screen-variables", "study.yaml", "--set", "screen.signal_intensity=false", *HERE)
    page = sections(copied.out)
    assert "the rules that it tested have since been replaced" in page["verdict"]
    assert "rules" in page
    assert "cards" not in page


def test_results_of_an_earlier_version_stay_and_those_of_a_newer_format_do_not(copied):
    for name, change in (("rules.json", {"version": "0.0.9"}), ("validation.json", {"format": 2})):
        (copied.out / name).write_text(json.dumps(copied.result(name) | change))
    copied.run("screen-variables", "study.yaml", "--set", "screen.signal_intensity=false", *HERE)
    page = sections(copied.out)
    assert "rules" in page
    assert f"relspace 0.0.9 and {__version__}" in page["methods"]
    assert page["verdict"].count("a newer version of relspace wrote it") == 1


def test_damaged_results_are_left_out_and_partial_ones_are_not_read(copied):
    (copied.out / "rules.json").rename(copied.out / "rules.partial.json")
    (copied.out / "antigens.json").write_text("{")
    (copied.out / "regression.csv").write_text("id,odds_ratio\nR1,high\n")
    copied.run("screen-variables", "study.yaml", "--set", "screen.signal_intensity=false", *HERE)
    page = sections(copied.out)
    assert page["verdict"].count("its files cannot be read") == 2
    assert list(page) == ["verdict", "flow", "screening", "columns", "methods"]


@pytest.fixture
def small(project):
    cohort_table(people=60).to_csv(project.folder / "t.csv", index=False)
    project.configure(
        data={"path": "t.csv", "outcome": "sick", "subject": "person"},
        screen={"signal_intensity": False, "permutations": 19},
        rules={"permutations": 0},
    )
    return project


def test_a_validation_is_left_out_once_an_excluded_confounder_changes(project):
    table = cohort_table(people=60).assign(wealth=lambda rows: rows.index % 3)
    table.to_csv(project.folder / "t.csv", index=False)
    project.configure(
        data={"path": "t.csv", "outcome": "sick", "subject": "person", "exclude": ["wealth"]},
        rules={"permutations": 0},
        validate={"confounders": ["wealth"], "detailed": 0, "optimality": 0},
    )
    for command in ("mine-rules", "validate-rules", "mine-rules"):
        project.run(command, "study.yaml")
    assert "validation" in sections(project.folder / "results/study")
    table.assign(wealth=table.index % 4).to_csv(project.folder / "t.csv", index=False)
    project.run("mine-rules", "study.yaml")
    page = sections(project.folder / "results/study")
    assert "validation" not in page
    assert "it comes from other data" in page["verdict"]


def test_commands_that_run_at_once_both_appear_and_draw_nothing(small):
    command = [sys.executable, "-X", "importtime", "-m", "relspace_cli"]
    mining = subprocess.Popen(
        [*command, "mine-rules", "study.yaml"], cwd=small.folder, stderr=subprocess.PIPE, text=True
    )
    small.run("screen-variables", "study.yaml")
    imported = {line.rpartition("|")[2].strip() for line in mining.communicate()[1].splitlines()}
    assert mining.returncode == 0
    assert sections(small.folder / "results/study").keys() >= {"rules", "screening"}
    assert "jinja2" in imported
    assert not imported & {"matplotlib", "pandas"}
