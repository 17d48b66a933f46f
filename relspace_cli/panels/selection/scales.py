"""Whether readings are amounts or logs already, which settles what a fold change is."""

import math

import numpy as np

from relspace_cli.config.panel import Scale
from relspace_cli.panels.calls import half_the_lowest, is_binary, mostly_positive

_BASES = {"log2": 2, "log10": 10, "ln": math.e}
MAX_LOG = 25  # no reader gives 2 to this power
MIN_SKEW = 0.75  # amounts of antibody have a long upper tail, and their logs do not


def natural_logs(readings: np.ndarray, scale: Scale) -> np.ndarray:
    """The logs of the amounts, or NaN for an antigen whose readings are not known to be amounts."""
    logs, raw = np.full(readings.shape, np.nan), ~is_binary(readings)
    if scale in _BASES:
        logs[:, raw] = readings[:, raw] * math.log(_BASES[scale])
    elif scale == "linear" or not _look_like_logs(readings[:, raw]):
        amounts = raw & mostly_positive(readings) & (readings > 0).any(axis=0)
        values = readings[:, amounts]
        logs[:, amounts] = np.log(np.maximum(values, half_the_lowest(values)))
    return logs


def _look_like_logs(readings: np.ndarray) -> bool:
    """Optical densities can look the same, and are then left without a fold change too."""
    if not readings.size or np.median(np.nanmax(readings, axis=0)) > MAX_LOG:
        return False
    centred = readings - np.nanmean(readings, axis=0)
    variance = np.nanmean(centred**2, axis=0)
    skew = np.nanmean(centred**3, axis=0) / np.where(variance > 0, variance, 1) ** 1.5
    return bool(np.median(skew) < MIN_SKEW)
