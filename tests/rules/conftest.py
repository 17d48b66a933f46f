import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """900 visits of 300 people at three sites. Young people without a net are at risk."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(300), 3)
    frame = pd.DataFrame(
        {
            "person": [f"p{number}" for number in person],
            "site": np.array(["north", "south", "west"])[person % 3],
            "age [years]": rng.integers(40, size=300)[person],
            "net=on-bed": rng.random(900) < 0.5,
            "hb": rng.normal(11, 2, 900).round(1),
            "blood": rng.choice(["A", "B", "O", "=1+1", "[red]"], 900),
        }
    )
    risky = (frame["age [years]"] <= 15) & ~frame["net=on-bed"]
    frame["attack"] = (rng.random(900) < np.where(risky, 0.8, 0.1)).astype(int)
    frame.loc[frame["site"] == "west", "hb"] = np.nan
    return frame


@pytest.fixture
def study(project, table):
    """Writes a table and its config. Sections given are merged into the paper's usual ones."""

    def write(frame=table, **sections):
        frame.to_csv(project.folder / "table.csv", index=False)
        usual = {
            "data": {
                "path": "table.csv",
                "outcome": "attack",
                "subject": "person",
                "cohort": "site",
            },
            "rules": {"objective": "z", "permutations": 0},
            "validate": {"detailed": 0},
        }
        merged = {key: usual.get(key, {}) | sections.get(key, {}) for key in usual | sections}
        return project.configure(**merged)

    return write
