import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from relspace_cli.reports.glossary import FIGURES, OUTPUTS, SHEETS

from relspace_cli.reference import reference

DOCS = Path(__file__).parents[2] / "docs"
PROGRAMS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def entry(file):
    """A file's name in the glossary."""
    return re.sub(
        r"-[RW]\d+\b", "-<id>", re.sub(r"^predictions-.*\.", "predictions-<table>.", file)
    )


def test_the_reference_is_current():
    mend = "Run: python -m relspace_cli.reference > docs/reference.md"
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == reference(), mend


def test_every_file_and_column_has_an_entry_and_every_entry_a_file(cohort, panel, tmp_path):
    for project in (cohort, panel):
        model = project.out / ("rules.json" if project is cohort else "classifier.json")
        project.run("predict", model, "t.csv", "--out", tmp_path / project.folder.name)
    paths = [*cohort.out.glob("[!.]*"), *panel.out.glob("[!.]*"), *tmp_path.glob("*/*.csv")]
    listed = {"report.html", *SHEETS, *(name for outputs in OUTPUTS for name in outputs.files)}
    listed |= {name + ending for name in FIGURES for ending in (".png", ".svg")}
    assert {entry(path.name) for path in paths} == listed

    # These come from the user or are the baselines' names, so the glossary has a pattern for them.
    baselines = panel.result("classification.json")["baselines"]
    free = {"alpha", "beta", "person", *baselines}
    for path in (path for path in paths if path.suffix == ".csv"):
        sheet = SHEETS[entry(path.name)]
        catch_all = [meaning for name, meaning in sheet.columns.items() if name.startswith("<")]
        with path.open(encoding="utf-8", newline="") as stream:
            for column in next(csv.reader(stream)):
                assert (sheet.meaning(column) in catch_all) == (column in free), (path, column)


def test_the_fields_of_every_result_are_described(cohort, panel):
    shared = cohort.result("rules.json").keys() & panel.result("codes.json").keys()
    table = reference().partition("Every JSON result")[2].partition("###")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == shared


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_completion_works_in_bash(tmp_path):
    script = """
        relspace --show-completion > completion.sh && source completion.sh
        function=$(complete -p relspace | sed 's/.*-F //; s/ .*//')
        offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); $function $1; echo "${COMPREPLY[*]}"; }
        offer relspace mi
        offer relspace simulate ''
        offer relspace validate-rules study.yaml --res
        offer relspace mine-rules stu
        complete -p relspace
    """
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=os.environ | PROGRAMS, capture_output=True
    )
    *offers, registered = done.stdout.decode().splitlines()
    assert offers == ["mine-rules", "cohort panel", "--resume", ""], done.stderr
    assert "-o default" in registered  # with no offer, bash completes the file's name
