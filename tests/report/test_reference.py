import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from relspace_cli.reference import reference

DOCS = Path(__file__).parents[2] / "docs"
PROGRAMS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def test_the_reference_is_current():
    mend = "Run: python -m relspace_cli.reference > docs/reference.md"
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == reference(), mend


def test_every_file_and_column_is_in_the_reference(study):
    page = reference()
    for path in study.out.glob("[!.]*"):
        name = re.sub(r"-[RW]\d+\b", "-<id>", path.name).replace(".svg", ".png")
        assert f"`{name}`" in page
        if path.suffix == ".csv":
            about = page.partition(f"#### `{name}`")[2].partition("\n#")[0]
            named = re.findall("`(.+?)`", about)
            patterns = [re.sub("<.+?>", ".+", re.escape(x)) for x in named]
            with path.open(encoding="utf-8", newline="") as stream:
                for column in next(csv.reader(stream)):
                    assert any(re.fullmatch(x, column) for x in patterns), (name, column)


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
