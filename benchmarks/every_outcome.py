"""A default `run` for each kind of outcome and design, on a small and a large synthetic study.

python -m benchmarks.every_outcome [--only NAME ...]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.measure import RELSPACE, measure, print_table

SIZES, VARIABLES, SET_SIZE = (1000, 50_000), 20, 4
# Each takes these columns of the study, besides its variables.
DESIGNS = {
    "yes/no": {"outcome": "ill"},
    "count": {"outcome": "attacks", "outcome_type": "count", "time": "days"},
    "survival": {"outcome": "died", "outcome_type": "survival", "time": "days"},
    "measurement": {"outcome": "level", "outcome_type": "continuous"},
    "matched sets": {"outcome": "case", "matched": "set"},
    "weights, clusters, adjusted": {"outcome": "ill", "weight": "weight", "cluster": "house"},
}


def study(rows):
    """Two conditions multiply the odds, rate or hazard by 3, or add 1.1 SD."""
    rng = np.random.default_rng(rows)
    values = rng.normal(size=(rows, VARIABLES)).round(2)
    variables = pd.DataFrame(values).add_prefix("x")
    effect = np.log(3) * ((values[:, 0] > 0) & (values[:, 1] < 0.5))
    death, end = rng.exponential(1500 / np.exp(effect)), rng.uniform(100, 1000, rows)
    days = np.ceil(np.minimum(death, end))
    draws = (effect + rng.gumbel(size=rows)).reshape(-1, SET_SIZE)
    roles = {
        "ill": (rng.logistic(size=rows) < effect - 2) * 1,
        "attacks": rng.poisson(np.exp(effect) * days / 500),
        "died": (death < end) * 1,
        "days": days,
        "level": (effect + rng.normal(size=rows)).round(3),
        "case": (draws == draws.max(axis=1, keepdims=True)).ravel() * 1,
        "set": np.arange(rows) // SET_SIZE,
        "weight": rng.uniform(1, 4, rows).round(2),
        "house": np.arange(rows) // 5,
    }
    return variables, roles


def write_config(name, rows, folder):
    (variables, roles), keys = study(rows), DESIGNS[name]
    columns = {x: roles[x] for x in keys.values() if x in roles}
    variables.assign(**columns).to_csv(folder / "study.csv", index=False)
    adjust = ["x2", "x3"] if "adjusted" in name else []
    data = {"path": "study.csv", "subject": None, "adjust": adjust, **keys}
    (folder / "study.yaml").write_text(yaml.safe_dump({"analysis": "rules", "data": data}))
    return folder / "study.yaml"


def seconds(name, rows):
    with tempfile.TemporaryDirectory() as folder:
        config = write_config(name, rows, Path(folder))
        return f"{measure([*RELSPACE, 'run', config, '--out', Path(folder) / 'out']).seconds:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    names = parser.parse_args().only
    seconds(names[0], SIZES[0])  # to compile
    timings = ([name, *(seconds(name, rows) for rows in SIZES)] for name in names)
    print_table("`run`, in seconds", ["Outcome", *(f"{x:,} rows" for x in SIZES)], timings)
