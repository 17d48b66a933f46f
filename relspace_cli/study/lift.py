"""The crude risk, rate or mean of some rows, and their lift. `effects` has the intervals."""

import numpy as np

from relspace_cli.stats.contingency import lift_of
from relspace_cli.study.study import Study


def totals(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Each row's outcome and its exposure, which is its time or else 1. Both are weighted."""
    outcome, weights = study.outcome, study.design.weights
    exposure = np.ones(len(study)) if outcome.time is None else outcome.time
    if weights is None:
        return outcome.values, exposure
    return weights * outcome.values, weights * exposure


@np.errstate(divide="ignore", invalid="ignore")
def level(study: Study, rows: np.ndarray | None = None) -> float:
    """NaN for no rows, and for matched sets, in which the design fixes the share of cases."""
    if study.design.matched is not None:
        return np.nan
    outcome, exposure = totals(study)
    if rows is None:
        return float(outcome.sum() / exposure.sum())
    return float((outcome @ rows) / (exposure @ rows))


@np.errstate(divide="ignore", invalid="ignore")
def lift(study: Study, rows: np.ndarray, among: np.ndarray | None = None) -> float:
    """The risk or rate of the rows over that of all, or of those `among` which they lie.

    A measurement has none, since its zero may be anywhere.
    """
    whole = level(study, among)
    if not (study.outcome.has_events and whole > 0):
        return np.nan
    outcome, exposure = totals(study)
    return float(lift_of(outcome @ rows, exposure @ rows, whole))


def events_in(study: Study, rows: np.ndarray) -> int | None:
    """None for a measurement."""
    return int(study.outcome.values @ rows) if study.outcome.has_events else None
