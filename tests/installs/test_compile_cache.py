import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """
from parts import scaled
from relspace_cli.runtime.compiling import kernel

@kernel
def first(values):
    return scaled(values[0])
"""
STEP = """
from relspace_cli.runtime.compiling import step

@step
def scaled(value):
    return value * {factor}
"""
# With WRITERS set, no process moves its first file into the cache until all have written theirs.
SCRIPT = """
import os, pathlib, sys, time
import numpy as np
from relspace_cli.runtime.console import start_logging
from small import first

def meet(event, arguments):
    if event == "os.rename" and "relspace" in str(arguments[1]) and "WRITERS" in os.environ:
        pathlib.Path(f"ready-{os.getpid()}").touch()
        while len(list(pathlib.Path().glob("ready-*"))) < int(os.environ["WRITERS"]):
            time.sleep(0.01)

sys.addaudithook(meet)
start_logging(quiet=False)
print(*(first(np.array([3], kind)) for kind in sys.argv[1:]))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "small.py").write_text(KERNEL)
    (tmp_path / "parts.py").write_text(STEP.format(factor=2))

    def start(*kinds, cache="cache", **variables):
        settings = {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(Path(__file__).parents[2])}
        return subprocess.Popen(
            [sys.executable, "-c", SCRIPT, *kinds],
            cwd=tmp_path,
            env=os.environ | settings | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def finish(process):
    try:
        answer, notes = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, notes
    return answer.strip(), notes


def test_a_run_without_a_writable_cache_works_and_says_so(start, tmp_path):
    (tmp_path / "file").touch()  # not even root can make a folder in it
    answer, notes = finish(start("int64", "float64", cache="file/cache"))
    assert answer == "6 6.0"
    assert notes.count("Set NUMBA_CACHE_DIR") == 1


def test_processes_that_compile_at_once_each_keep_their_own_code(start):
    kinds = ["int64", "float64", "float64"]
    processes = [start(kind, WRITERS=str(len(kinds))) for kind in kinds]
    assert [finish(process)[0] for process in processes] == ["6", "6.0", "6.0"]
    assert finish(start("int64", "float64")) == ("6 6.0", "")


def test_code_that_is_cut_short_or_out_of_date_is_compiled_again(start, tmp_path):
    finish(start("int64"))
    (kept,) = (tmp_path / "cache").glob("relspace/*/*")
    kept.write_bytes(kept.read_bytes()[:1000])
    assert finish(start("int64"))[0] == "6"
    (tmp_path / "parts.py").write_text(STEP.format(factor=10))
    assert finish(start("int64"))[0] == "30"
