"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import subprocess

import pytest
import yaml

from relspace_cli.config.loading import checked
from relspace_cli.config.schema import Config
from tests.report.conftest import TERMINAL, on_screen
from tests.report.pages import sections, source
from tests.report.test_reference import DOCS, PROGRAMS

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(text, kinds):
    return re.findall(rf"^```({kinds})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize(("part", "name"), [(1, "cohort"), (2, "panel")])
def test_the_commands_print_what_the_tutorial_shows(part, name, tmp_path):
    """Every `sh` block is run, and a `text` block after it must be in its output."""
    tutorial = (DOCS / "getting-started.md").read_text(encoding="utf-8").split("\n## ")[part]
    assert blocks(tutorial, "text")
    for kind, block in blocks(tutorial, "sh|text"):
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


def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(DOCS.parent)
    examples = blocks((DOCS / "predict.md").read_text(encoding="utf-8"), "python")
    assert len(examples) == 2
    for _, example in examples:
        exec(example, scope := {})
        assert scope["findings"].validated.iloc[0]
    assert scope["scores"].mean() > 0.4


def test_the_configs_are_valid():
    examples = [x for page in PAGES for _, x in blocks(page.read_text(encoding="utf-8"), "yaml")]
    assert examples
    for example in map(yaml.safe_load, examples):
        data = {"path": "t.csv", "outcome": "y", "subject": None} | example.get("data", {})
        assert checked(Config, example | {"data": data})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
