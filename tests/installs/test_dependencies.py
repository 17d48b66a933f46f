import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["cluster"]]

# The libraries are imported first: what they do to a process is their own affair.
IMPORT = """
import gc, logging, os, signal, sys, threading, warnings
import joblib, matplotlib, numba, numpy, pandas, pyarrow, scipy.stats, sklearn.base, threadpoolctl
from numba.core import event

def state():
    return {
        "environment": dict(os.environ),
        "warnings": (list(warnings.filters), warnings.showwarning),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "signals": [signal.getsignal(x) for x in (signal.SIGINT, signal.SIGTERM)],
        "process": (gc.get_threshold(), threading.active_count(), sys.stdout, sys.stderr),
        "numpy": (numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tolist()),
        "pools": {pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
        "arrow": pyarrow.cpu_count(),
        "matplotlib": {k: v for k, v in dict.items(matplotlib.rcParams)},
        "numba": {k: v for k, v in vars(numba.config).items() if k.isupper()},
    }

before, listeners = state(), []
event.register = lambda kind, _: listeners.append(kind)
from relspace_cli import AntigenSelector, CodeEncoder, RelationalClassifier, RuleMiner
print([name for name, value in state().items() if value != before[name]], listeners)
"""


def normal(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def imported():
    for path in (ROOT / "relspace_cli").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_declared_libraries_are_the_imported_ones():
    owners = packages_distributions() | {"pydantic_core": ["pydantic"]}  # which pins it exactly
    modules = set(imported()) - {"relspace_cli", *sys.stdlib_module_names}
    used = {normal(owners[module][0]) for module in modules}
    assert used == {normal(line.partition(">=")[0]) for line in REQUIRED}


def test_each_library_has_a_lower_bound_and_no_other():
    assert [line for line in REQUIRED if not re.fullmatch(r"[\w.-]+>=[\d.]+", line)] == []


def test_importing_the_estimators_changes_nothing_in_the_process():
    done = subprocess.run(
        [sys.executable, "-c", IMPORT], capture_output=True, text=True, check=True
    )
    assert (done.stdout.strip(), done.stderr) == ("[] []", "")
