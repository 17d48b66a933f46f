"""The report follows every command, and never mixes results."""

import json
import subprocess
import sys

import pytest

from relspace_cli import __version__
from relspace_cli.commands.experiment import Experiment
from relspace_cli.rules.validation import headlines
from tests.evidence.tables import cohort_table
from tests.report.pages import sections, source

HERE = ("--out", "results/study")


def report_again(project, *sets):
    """As the end of any command does, but without the analysis."""
    Experiment.open(project.folder / "study.yaml", project.out, 1, None, sets).write_report()
    return sections(project.out)


def edit(project, name, **changes):
    (project.out / name).write_text(json.dumps(project.result(name) | changes))


def test_other_settings_are_left_out_and_named(copied):
    copied.run("mine-rules", "study.yaml", "--set", "rules.permutations=0", *HERE)
    page = sections(copied.out)
    assert not page.keys() & {"validation", "screening"}
    assert "There is no finding yet" in page["verdict"]
    reason = "because it was run with other settings (rules.permutations)"
    assert page["verdict"].count(reason) == 2
    assert "Holm" not in page["methods"]
    assert not (copied.out / "findings.docx").exists()


def test_new_words_need_no_new_run(copied):
    page = report_again(copied, "data.labels={sick: Death}", "report={rows: stays, min_cell: 1}")
    assert "left out" not in page["verdict"]
    assert "stays died" in page["verdict"]


def test_other_data_is_left_out_and_synthetic_data_is_marked(copied):
    table = (copied.folder / "t.csv").read_text()
    (copied.folder / "u.csv").write_text(table.replace("987.654", "60"))
    (copied.folder / "u.truth.json").write_text("{}")
    page = report_again(copied, "data.path=u.csv")
    assert page["verdict"].count("it comes from other data") == 3
    assert "nothing has been tested" in page["verdict"]
    assert "Synthetic data." in source(copied.out).partition('id="verdict"')[0]


def test_a_validation_of_replaced_rules_is_left_out(copied):
    first, *others = copied.result("rules.json")["rules"]
    edit(copied, "rules.json", rules=[first | {"text": "what a longer search found"}, *others])
    page = report_again(copied)
    assert "the rules that it tested have since been replaced" in page["verdict"]
    assert "rules" in page
    assert "validation" not in page


def test_results_of_an_earlier_version_stay_and_those_of_a_newer_format_do_not(copied):
    edit(copied, "rules.json", version="0.0.9")
    edit(copied, "validation.json", format=2)
    page = report_again(copied)
    assert "rules" in page
    assert f"relspace 0.0.9 and {__version__}" in page["methods"]
    assert page["verdict"].count("a newer version of relspace wrote it") == 1


def test_damaged_results_are_left_out_and_neither_partial_ones_nor_csv_files_are_read(copied):
    (copied.out / "rules.json").rename(copied.out / "rules.partial.json")
    (copied.out / "antigens.json").write_text("{")
    edit(copied, "validation.json", rules=[{"id": "R1"}])
    (copied.out / "screening-variables.csv").write_text("name\nnonsense\n")
    page = report_again(copied)
    assert page["verdict"].count("its file cannot be read") == 1
    assert page["verdict"].count("its file has been edited") == 1
    assert list(page) == ["verdict", "flow", "methods", "screening"]
    assert "nonsense" not in page["screening"]


def test_a_fault_of_ours_in_presenting_a_result_raises(copied, monkeypatch):
    monkeypatch.setattr(headlines, "basis", lambda validation: validation["misspelt"])
    with pytest.raises(KeyError, match="misspelt"):
        report_again(copied)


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
