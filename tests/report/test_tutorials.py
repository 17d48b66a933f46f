"""Every `sh` block of a tutorial is run, and a `text` block after it must be in its output."""

import re
import shutil
import subprocess

import pytest

from tests.report.conftest import TERMINAL, on_screen
from tests.report.pages import sections, source
from tests.report.test_reference import DOCS, PROGRAMS


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize(("page", "name"), [("rules", "cohort"), ("panels", "panel")])
def test_the_commands_print_what_the_tutorial_shows(page, name, tmp_path):
    tutorial = (DOCS / f"tutorial-{page}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE)
    assert len(blocks) > 8
    for kind, block in blocks:
        if kind == "sh":
            done = subprocess.run(
                ["bash", "-ec", block],
                cwd=tmp_path,
                env=TERMINAL | PROGRAMS,
                capture_output=True,
                encoding="utf-8",
            )
            assert done.returncode == 0, done.stderr
            lines = on_screen(done.stdout)
            assert all(len(line) <= 80 for line in lines)
        else:
            for line in block.splitlines():
                assert " ".join(line.split()) in " ".join(" ".join(lines).split())
    folder = tmp_path / "results" / name
    assert "Synthetic data." in source(folder)
    assert "left out" not in sections(folder)["verdict"]
    for file in re.findall(r"`(results/[\w./-]+)`", tutorial):
        assert (tmp_path / file).exists()
