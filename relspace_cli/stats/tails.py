"""Tail probabilities on the log scale, where they cannot underflow, and Holm's adjustment."""

import numpy as np
from scipy import special


def log_t_tail(t: float, degrees: float) -> float:
    """ln P(T >= t) for Student's t."""
    tail = special.stdtr(degrees, -t)
    if tail > 1e-300:
        return float(np.log(tail))
    # The incomplete beta function's series is all but geometric this far out.
    half, x = degrees / 2, degrees / (degrees + t * t)
    return float(half * np.log(x) - np.log1p(-x) / 2 - np.log(degrees) - special.betaln(half, 0.5))


def log_exact_tail(cells: np.ndarray) -> float:
    """ln P(at least this many events inside), given the margins of each stratum's 2 x 2 table.

    Rows of `cells` are (events inside, others inside, events outside, others outside). One
    stratum gives Fisher's one-sided test. The strata's hypergeometric laws are tilted until their
    sum centres on the count observed, so that convolving them loses no precision in the tail.
    """
    a, b, c, d = cells.astype(np.int64).T
    inside, events, others = a + b, a + c, b + d
    lowest = np.maximum(0, inside - others)
    widths = np.minimum(inside, events) - lowest + 1
    starts = np.cumsum(widths) - widths
    stratum = np.repeat(np.arange(len(cells)), widths)
    above = np.arange(widths.sum()) - starts[stratum]
    k = above + lowest[stratum]
    log_pmf = (
        _log_choose(events[stratum], k)
        + _log_choose(others[stratum], inside[stratum] - k)
        - _log_choose(events + others, inside)[stratum]
    )
    observed = (a - lowest).sum()

    low, high = 0.0, 40.0
    for _ in range(24):
        tilt = (low + high) / 2
        logs = log_pmf + tilt * above
        peaks = np.maximum.reduceat(logs, starts)
        weights = np.exp(logs - peaks[stratum])
        totals = np.add.reduceat(weights, starts)
        weights /= totals[stratum]
        low, high = (tilt, high) if weights @ above < observed else (low, tilt)

    law, first = np.ones(1), 0
    for part in np.split(weights, starts[1:]):
        kept = np.flatnonzero(part > 1e-30)
        law, first = np.convolve(law, part[kept[0] : kept[-1] + 1]), first + kept[0]
    excess = first + np.arange(len(law)) - observed
    tail = law[excess >= 0] @ np.exp(-tilt * excess[excess >= 0])
    return min(0.0, float(np.log(tail) + (peaks + np.log(totals)).sum() - tilt * observed))


def _log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def holm(log10_p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment, from and to log10 of p."""
    order = np.argsort(log10_p, kind="stable")
    adjusted = np.empty(len(order))
    steps = log10_p[order] + np.log10(np.arange(len(order), 0, -1))
    adjusted[order] = np.minimum(0, np.maximum.accumulate(steps))
    return adjusted
