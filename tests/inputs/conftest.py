import numpy as np
import pandas as pd
import pytest

from relspace_cli.config.data import DataConfig
from relspace_cli.tables.roles import load_study


@pytest.fixture
def load(tmp_path):
    """Save a table, given as text or bytes, and read it. Its outcome is `y`."""

    def read(content=None, name="table.csv", **data):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        settings = {"path": name, "outcome": "y", "subject": None, **data}
        return load_study(DataConfig(**settings), tmp_path)

    return read


@pytest.fixture
def column(load):
    """Read some cells as the variable `x`."""

    def read(cells, delimiter=",", **data):
        rows = "".join(f'"{cell}"{delimiter}{i % 2}\n' for i, cell in enumerate(cells))
        return load(f"x{delimiter}y\n{rows}", **data).variables["x"]

    return read


def cohort(rows=1200, seed=0):
    """Young children with haemoglobin AA are at high risk."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "person": [f"P{i // 3:04}" for i in range(rows)],
            "age": np.where(rng.random(rows) < 0.05, np.nan, rng.uniform(0, 15, rows).round(1)),
            "hb": rng.choice(["AA", "AS", "AC"], rows),
            "dose": rng.uniform(0.001, 0.004, rows).round(5),
            "net": rng.choice(["yes", "no"], rows),
        }
    )
    risky = (table.age <= 5) & (table.hb == "AA")
    return table.assign(attack=(rng.random(rows) < np.where(risky, 0.85, 0.08)).astype(int))


def panel(rows=150, seed=0, raw=False):
    """Three groups, which the first six of ten antigens tell apart."""
    rng = np.random.default_rng(seed)
    groups = np.arange(rows) % 3
    chance = np.where((np.arange(10) < 6) & (np.arange(10) % 3 == groups[:, None]), 0.9, 0.15)
    values = (rng.random((rows, 10)) < chance).astype(int)
    if raw:
        values = np.exp(rng.normal(4 + 3 * values, 0.3)).round(1)
    table = pd.DataFrame(values, columns=[f"ag {i}" for i in range(10)])
    return table.assign(group=np.array(["mild", "None", "severe"])[groups])
