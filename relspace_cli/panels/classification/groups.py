"""How well each group is found: its ROC curve, its sensitivity, and its probabilities."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from relspace_cli.stats.performance import Estimate, Units, group_auc, share_of

ROC_POINTS = 100
CALIBRATION_BINS = 5


def figures(name: str, estimate: Estimate | None) -> dict[str, Any]:
    return {name: estimate and estimate.value, f"{name}_ci": estimate and estimate.interval}


def group_records(
    names: Sequence[str],
    groups: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray | None,
    units: Units,
    specificity: float,
) -> list[dict[str, Any]]:
    """Each group that has rows, against the rest."""
    records = []
    for group in np.unique(groups):
        inside, called = groups == group, predicted == group
        record = {
            "group": names[group],
            "rows": int(inside.sum()),
            "found": int((inside & called).sum()),
            **figures("sensitivity", share_of(called, inside, units)),
        }
        if called.any():
            record |= figures("predictive_value", share_of(inside, called, units))
        if not inside.all():
            record |= figures("specificity", share_of(~called, ~inside, units))
        if not inside.all() and probabilities is not None:
            scores = probabilities[:, group]
            record |= figures("auc", group_auc(inside, scores, units))
            record |= sensitivity_at(specificity, inside, scores, units)
        records.append(record)
    return records


def sensitivity_at(
    specificity: float, inside: np.ndarray, scores: np.ndarray, units: Units
) -> dict[str, Any]:
    """The sensitivity above the lowest threshold that has at least this specificity.

    The threshold is uncertain too. So each end of the interval adds, in squares, the uncertainty
    at that threshold and the change as the specificity moves through its own interval.
    """
    others = np.sort(scores[~inside])

    def threshold(wanted: float) -> float:
        return others[np.clip(math.ceil(wanted * len(others) - 1e-9) - 1, 0, len(others) - 1)]

    cut = threshold(specificity)
    found = share_of(scores > cut, inside, units)
    lenient, strict = share_of(scores <= cut, ~inside, units).interval
    fewest, most = (np.mean(scores[inside] > threshold(each)) for each in (strict, lenient))
    low, high = found.interval
    return {
        "threshold": float(cut),
        "sensitivity_at_specificity": found.value,
        "sensitivity_at_specificity_ci": [
            max(found.value - math.hypot(found.value - low, found.value - fewest), 0.0),
            min(found.value + math.hypot(high - found.value, most - found.value), 1.0),
        ],
    }


def roc_records(
    names: Sequence[str], groups: np.ndarray, probabilities: np.ndarray
) -> list[dict[str, Any]]:
    """Points of each group's curve, for rows whose probability is above the threshold."""
    records = []
    for group, name in enumerate(names):
        scores, inside = probabilities[:, group], groups == group
        cases, others = np.sort(scores[inside]), np.sort(scores[~inside])
        steps = np.linspace(0, 1, ROC_POINTS // 2)
        cuts = np.unique([np.quantile(x, steps, method="lower") for x in (cases, others)])
        records.append({"group": name, "threshold": None, "sensitivity": 1.0, "specificity": 0.0})
        records += [
            {
                "group": name,
                "threshold": cut,
                "sensitivity": 1 - np.searchsorted(cases, cut, "right") / len(cases),
                "specificity": np.searchsorted(others, cut, "right") / len(others),
            }
            for cut in cuts
        ]
    return records


def calibration_records(
    names: Sequence[str], groups: np.ndarray, probabilities: np.ndarray, units: Units
) -> list[dict[str, Any]]:
    """Each group's share of the rows in each fifth of its probability. Equal ones stay together."""
    records = []
    for group, name in enumerate(names):
        scores = probabilities[:, group]
        edges = np.quantile(scores, np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS)
        bins = np.searchsorted(edges, scores)
        records += [
            {
                "group": name,
                "rows": int((bins == each).sum()),
                "probability": scores[bins == each].mean(),
                **figures("observed", share_of(groups == group, bins == each, units)),
            }
            for each in np.unique(bins)
        ]
    return records
