"""The paper's binomial intervals (section 2.1), which take every row as independent."""

import math

import numpy as np

LEVELS = [percent / 100 for percent in range(50, 100)]


class Binomial:
    """How many of a group's rows would be positive, were it like everyone."""

    def __init__(self, size: int, chance: float) -> None:
        counts = np.arange(size + 1)
        if 0 < chance < 1:
            steps = np.log((size - counts[:-1]) / counts[1:] * chance / (1 - chance))
            self.pmf = np.exp(size * math.log1p(-chance) + np.concatenate([[0], np.cumsum(steps)]))
        else:
            self.pmf = (counts == chance * size).astype(float)
        # A count is outside every interval that the likelier counts can fill without it. One
        # that is equal but for rounding is not likelier.
        ranked = np.sort(self.pmf)[::-1]
        likelier = np.searchsorted(-ranked, -self.pmf * (1 + 1e-9))
        self.significance = np.concatenate([[0], np.cumsum(ranked)])[likelier].round(10).clip(max=1)

    def interval(self, level: float) -> tuple[int, int, float]:
        """The likeliest counts that hold `level` of the mass (equation 10): ends, and mass."""
        inside = np.flatnonzero(self.significance < level)
        return int(inside[0]), int(inside[-1]), float(self.pmf[inside].sum())
