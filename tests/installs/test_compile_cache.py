import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from relspace_cli.runtime.compiling import step

KERNEL = """
from demo.steps.parts import scaled
from relspace_cli.runtime.compiling import kernel

@kernel
def first(values):
    return scaled(values[0])
"""
STEP = """
from demo.constants import FACTOR
from relspace_cli.runtime.compiling import step

@step
def scaled(value):
    return value * FACTOR
"""
# With WRITERS set, the processes all start together, and each is slow to move its files in.
SCRIPT = """
import os, pathlib, resource, sys, time
import numpy as np
from relspace_cli.runtime.console import start_logging
from demo.small import first

if "WRITERS" in os.environ:
    sys.addaudithook(lambda event, _: event == "os.rename" and time.sleep(0.5))
    pathlib.Path(f"ready-{os.getpid()}").touch()
    while len(list(pathlib.Path().glob("ready-*"))) < int(os.environ["WRITERS"]):
        time.sleep(0.01)
if "FULL" in os.environ:
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
start_logging(quiet=False)
print(*(first(np.array([3], kind)) for kind in sys.argv[1:]))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "demo/steps").mkdir(parents=True)
    (tmp_path / "demo/small.py").write_text(KERNEL)
    (tmp_path / "demo/steps/parts.py").write_text(STEP)
    (tmp_path / "demo/constants.py").write_text("FACTOR = 2")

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


@pytest.mark.parametrize("fault", [{"cache": "file/cache"}, {"FULL": "yes"}])
def test_a_run_without_a_writable_cache_works_and_says_so(start, tmp_path, fault):
    (tmp_path / "file").touch()  # not even root can make a folder in it
    answer, notes = finish(start("int64", "float64", **fault))
    assert answer == "6 6.0"
    assert notes.count("Set NUMBA_CACHE_DIR") == 1
    assert not list(tmp_path.glob("demo/**/*.nb?"))


def test_first_runs_at_once_compile_each_signature_once_and_keep_all(start):
    kinds = ["int64", "float64", "float64"]
    processes = [start(kind, WRITERS=str(len(kinds))) for kind in kinds]
    answers, notes = zip(*map(finish, processes), strict=True)
    assert answers == ("6", "6.0", "6.0")
    assert "".join(notes).count("Compiling") == 2
    assert finish(start("int64", "float64")) == ("6 6.0", "")


def test_code_that_is_cut_short_or_out_of_date_is_compiled_again(start, tmp_path):
    finish(start("int64"))
    (kept,) = tmp_path.glob("cache/relspace/**/*.nbc")
    kept.write_bytes(kept.read_bytes()[:1000])
    assert finish(start("int64"))[0] == "6"
    (tmp_path / "demo/constants.py").write_text("FACTOR = 10")
    assert finish(start("int64"))[0] == "30"
    (tmp_path / "demo/constants.py").write_text("FACTOR = 2")
    assert finish(start("int64")) == ("6", "")  # each version keeps its own


def test_numba_still_heeds_the_undocumented_options_of_a_step():
    def first(values):
        return values[0]

    def allocating(size):
        return np.zeros(size)

    bare = step(first)
    bare.compile("(float64[::1],)")
    (code,) = bare.inspect_llvm().values()
    assert not re.search("cpython|NRT_", code)
    with pytest.raises(numba.TypingError):
        step(allocating).compile("(int64,)")
