"""Classifiers that releases up to 0.2.0 saved as their training patterns, in today's form.

Those releases fitted all-pairs anew on loading. This repeats that fit with its own constants and
shares no code with today's, so that no later change can move such a classifier's answers.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

_RIDGE = 0.5
_MAX_EXACT = 1500  # distinct patterns
_LANDMARKS = 750


def fitted_from_patterns(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The `fitted` part that such a file lacks."""
    names = [antigen["name"] for antigen in saved["antigens"]]
    for calls, counts in saved["patterns"].items():
        if len(calls) != len(names) or calls.strip("01"):
            raise ValueError("a pattern does not have a 0 or 1 for each antigen")
        if len(counts) != len(saved["groups"]) or not any(counts) or min(counts) < 0:
            raise ValueError("a pattern does not have a count for each group")
    patterns = (np.array([list(calls) for calls in saved["patterns"]]) == "1").astype(int)
    counts = np.array(list(saved["patterns"].values()), np.int64).T
    if saved["settings"]["method"] == "all-pairs":
        present = counts.any(axis=1)
        return {"present": present.tolist(), **_all_pairs(patterns, counts[present])}
    codes = [[names.index(name) for name in code] for code in saved["codes"].values()]
    settled = {"settings": saved["settings"], "seed": saved["seed"]}
    return {"patterns": patterns, "counts": counts, "codes": codes, **settled}


def _all_pairs(patterns: np.ndarray, counts: np.ndarray) -> dict[str, Any]:
    """One class-weighted kernel ridge fit on calls, whose kernel is a Gaussian plus 1."""
    sizes = counts.sum(axis=1)
    mass = counts.T * (1 / sizes) / np.mean(1 / sizes)  # [pattern, group]
    total = mass.sum(axis=1)
    means = (counts / sizes[:, None]) @ patterns
    separation = means.var(axis=0) / ((means * (1 - means)).mean(axis=0) + 0.02)
    relevance = separation + separation.mean() / 10 + 1e-9
    overall = means.mean(axis=0)
    relevance /= max(relevance @ (2 * overall * (1 - overall)), 1e-9)

    chosen = np.arange(len(patterns))
    if len(patterns) > _MAX_EXACT:
        running = np.cumsum(total)
        chosen = np.unique(np.searchsorted(running, np.linspace(0, running[-1], _LANDMARKS)))
    landmarks = patterns[chosen]
    distances = (patterns * relevance) @ (1 - landmarks.T) + (1 - patterns) @ (
        landmarks * relevance
    ).T
    kernel = np.exp(-distances / 2) + 1
    if len(chosen) == len(patterns):
        coefficients = np.linalg.solve(kernel + np.diag(_RIDGE / total), mass / total[:, None])
    else:
        penalty = _RIDGE * kernel[chosen] + 1e-6 * np.eye(len(chosen))
        coefficients = np.linalg.solve(penalty + (kernel.T * total) @ kernel, kernel.T @ mass)
    return {
        "weights": np.zeros((patterns.shape[1], len(counts))),
        "intercept": coefficients.sum(axis=0),
        "landmarks": landmarks,
        "similarities": [{"relevance": relevance, "coefficients": coefficients}],
    }
