"""One seeded table with every kind of outcome, for checks against other programs."""

import numpy as np
import pandas as pd


def table():
    rng = np.random.default_rng(7)
    person = np.repeat(np.arange(300), 4)
    house, rows = person // 5, len(person)
    band = rng.integers(3, size=rows)
    inside = rng.random(300)[person] < 0.2 + 0.1 * band
    own = rng.gamma(4, 1 / 4, 60)[house] * rng.gamma(4, 1 / 4, 300)[person]
    level = own * np.exp(0.6 * inside + 0.3 * band + 0.3 * (house % 2))
    days = rng.integers(3, 12, rows)
    onset = np.ceil(rng.exponential(12 / level))
    columns = {
        "person": person,
        "house": house,
        "site": np.array(["north", "south"])[house % 2],
        "band": np.array(["a", "b", "c"])[band],
        "inside": inside * 1,
        "sampling": rng.integers(1, 5, rows) * 1.0,
        "days": days,
        "binary": (rng.random(rows) < 0.1 * level) * 1,
        "count": rng.poisson(level * days / 8),
        "continuous": (level + rng.normal(size=rows)).round(2),
        "survival": (onset <= days) * 1,
        "followed": np.minimum(onset, days),
    }
    return pd.DataFrame(columns)
