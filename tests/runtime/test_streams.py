"""A run saves its results whatever becomes of its standard output and error."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

WARNING = """
import warnings
from relspace_cli import cli

cli.app.command("warn")(lambda: warnings.warn("overflow", RuntimeWarning))
cli.main()
"""


@pytest.fixture
def encode(project, panel):
    def run(redirection="", **streams):
        command = [sys.executable, "-m", "relspace_cli", "encode", panel()]
        done = subprocess.run(
            ["sh", "-c", f'exec "$@" {redirection}', "sh", *command],
            cwd=project.folder,
            text=True,
            **{"stderr": subprocess.PIPE} | streams,
        )
        assert "Traceback" not in (done.stderr or "")
        assert project.result("codes.json")["codes"]
        assert (project.folder / "results/study/report.html").exists()
        return done

    return run


def test_a_reader_that_has_gone_is_no_fault(encode):
    reading, writing = os.pipe()
    os.close(reading)
    assert encode(stdout=writing, stderr=writing).returncode == 0
    os.close(writing)


def test_closed_streams_are_no_fault(encode):
    assert encode(">&- 2>&-").returncode == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device stands for a full disk")
def test_a_full_output_is_reported_once_the_results_are_saved(encode):
    done = encode("> /dev/full")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: standard output: cannot write there")


@pytest.mark.parametrize(("options", "shown"), [([], False), (["-W", "default"], True)])
def test_python_warnings_are_shown_only_on_request(options, shown):
    done = subprocess.run(
        [sys.executable, *options, "-c", WARNING, "warn"],
        env=os.environ | {"PYTHONWARNINGS": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    assert ("overflow" in done.stderr) == shown
