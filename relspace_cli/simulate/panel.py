"""A synthetic serology panel of the paper's design: 189 subjects, 18 antigens."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from relspace_cli.runtime.seeds import generator

GROUPS = {"A": 55, "B": 81, "C": 53}
# By antigen number: what each group adds to the log odds of a response. The numbers are those of
# the paper's principal antigens, so that its codes can be tried; the effects are invented.
EFFECTS = {
    1: (0.0, 0.0, 1.5),
    10: (0.0, 1.5, 0.0),
    11: (0.0, 1.5, 1.5),
    13: (0.0, 0.0, 1.5),
    14: (1.5, 0.0, 0.0),
    15: (0.0, 1.5, 1.5),
    18: (1.5, 0.0, 1.5),
}


@dataclass(frozen=True)
class SyntheticPanel:
    antigens: tuple[str, ...]
    readings: np.ndarray
    groups: np.ndarray
    subjects: np.ndarray
    cohorts: np.ndarray
    truth: dict[str, Any]


def simulate_panel(
    subjects: int = 189,
    antigens: int = 18,
    planted: bool = True,
    seed: int = 0,
    samples: int = 1,
    cohorts: int = 1,
    raw: bool = False,
) -> SyntheticPanel:
    """Responses follow a logistic model in which some people respond more broadly than others.

    A subject gives 1 to `samples` rows, which mostly repeat each other. Cohorts differ both in
    their responses and in their mix of groups, which is no effect of group within a cohort.
    """
    random = generator(seed, "synthetic panel")
    ends = np.rint(np.cumsum(list(GROUPS.values())) * subjects / sum(GROUPS.values()))
    group = np.searchsorted(ends, np.arange(subjects), side="right")
    leaning = group + random.normal(size=subjects)
    cohort = np.argsort(np.argsort(leaning)) * cohorts // subjects

    log_odds = random.uniform(-2.5, -0.5, antigens) + random.normal(0, 0.7, (subjects, 1))
    if cohorts > 1:
        log_odds += random.normal(size=(cohorts, antigens))[cohort]
    effects = {n: shift for n, shift in EFFECTS.items() if planted and n <= antigens}
    for number, shift in effects.items():
        log_odds[:, number - 1] += np.take(shift, group)
    responds = log_odds > random.logistic(size=log_odds.shape)

    subject = np.repeat(np.arange(subjects), random.integers(1, samples + 1, subjects))
    calls = responds[subject]
    if samples > 1:
        calls ^= random.random(calls.shape) < 0.05
    readings = calls.astype(np.int64)
    if raw:
        readings = np.exp(random.normal(5 + 2.5 * calls, 0.5 + 0.2 * calls)).round(1)
    truth = {
        "seed": seed,
        "effects": "planted" if planted else "none",
        "added_log_odds": {
            f"ag{number}": dict(zip(GROUPS, shift, strict=True))
            for number, shift in effects.items()
        },
    }
    names = tuple(f"ag{number}" for number in range(1, antigens + 1))
    return SyntheticPanel(names, readings, group[subject], subject, cohort[subject], truth)
