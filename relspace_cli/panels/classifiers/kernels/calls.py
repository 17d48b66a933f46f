"""Passes over a panel's training rows that copy none of them."""

import numpy as np

from relspace_cli.runtime.compiling import kernel, step

BINS = 128
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-3  # of a mean's movement in one iteration, in standard deviations of all readings


@kernel
def count_calls(
    readings: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    cutoffs: np.ndarray,
    positive: np.ndarray,
    missing: np.ndarray,
) -> None:
    """Add each row's positive and missing readings to its group's [group, antigen] counts."""
    for row in rows:
        group = groups[row]
        for antigen in range(len(cutoffs)):
            reading = readings[row, antigen]
            positive[group, antigen] += reading > cutoffs[antigen]
            missing[group, antigen] += reading != reading


@kernel
def mixture_cutoffs(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each column, where a mixture of two normals turns from the lower to the upper.

    NaN is skipped, and minus infinity (the log of zero) counts as half the lowest other reading.
    The fit is to a histogram, so that its cost does not grow with the rows. A column with nothing
    to split gets its one value, and an empty one minus infinity.
    """
    columns = values.shape[1]
    low, high, zeros = np.full(columns, np.inf), np.full(columns, -np.inf), np.zeros(columns)
    for row in rows:  # without branches, so that these loops become vector instructions
        readings = values[row]
        for column in range(columns):
            value = readings[column]
            low[column] = value if (value > -np.inf) & (value < low[column]) else low[column]
            high[column] = value if value > high[column] else high[column]
            zeros[column] = np.log(2) if value == -np.inf else zeros[column]
    for column in range(columns):
        low[column] -= zeros[column]
    counts, bins = np.zeros((columns, BINS + 1), np.int32), np.empty(columns, np.uint32)
    for row in rows:
        readings = values[row]
        for column in range(columns):
            place = (readings[column] - low[column]) / (high[column] - low[column]) * BINS
            bins[column] = min(max(place, 0.0), BINS - 1.0) if place == place else BINS
        for column in range(columns):
            counts[column, bins[column]] += 1
    filled = np.empty((3, BINS))
    for column in range(columns):
        if high[column] > low[column]:
            turn = _turn(counts[column], filled[0], filled[1], filled[2])
            high[column] = low[column] + (high[column] - low[column]) * turn / BINS
    return high


@step
def _turn(
    histogram: np.ndarray, places: np.ndarray, counts: np.ndarray, shares: np.ndarray
) -> float:
    """Expectation-maximisation from a split at the mean. All lengths are in bins.

    The last three are room for the bins that hold a reading, which on a small panel few do.
    """
    total = first = second = 0.0
    bins = 0
    for i in range(BINS):
        places[bins], counts[bins] = i + 0.5, histogram[i]
        bins += histogram[i] > 0
    for i in range(bins):
        total += counts[i]
        first += counts[i] * places[i]
        second += counts[i] * places[i] ** 2
    variance = second / total - (first / total) ** 2
    floor = variance / 8  # or a pile of readings at the detection limit would take a component
    low = high = first / total
    a, b, c = 0.0, 1e3, -1e3 * low  # the log odds of the upper component are a x² + b x + c
    for _ in range(_MAX_ITERATIONS):
        size = size_first = size_second = 0.0
        for i in range(bins):
            shares[i] = counts[i] * _logistic((a * places[i] + b) * places[i] + c)
        for i in range(bins):
            size += shares[i]
            size_first += shares[i] * places[i]
            size_second += shares[i] * places[i] ** 2
        if min(size, total - size) < 1e-6:
            break
        earlier = low, high
        low, high = (first - size_first) / (total - size), size_first / size
        low_variance = max((second - size_second) / (total - size) - low * low, floor)
        high_variance = max(size_second / size - high * high, floor)
        a = (1 / low_variance - 1 / high_variance) / 2
        b = high / high_variance - low / low_variance
        c = (low * low / low_variance - high * high / high_variance) / 2
        c += np.log(size / (total - size)) + np.log(low_variance / high_variance) / 2
        if max(abs(low - earlier[0]), abs(high - earlier[1])) < _TOLERANCE * np.sqrt(variance):
            break
    if ((a * low + b) * low + c) * ((a * high + b) * high + c) < 0:
        for _ in range(40):
            middle = (low + high) / 2
            if (a * middle + b) * middle + c < 0:
                low = middle
            else:
                high = middle
    return (low + high) / 2  # midway between the means, if one component is the likelier at both


@step
def _logistic(log_odds: float) -> float:
    """1 / (1 + exp(-log_odds)) to 13 decimals, by plain arithmetic that a loop can vectorise.

    It raises Padé's approximant of exp(log_odds / 128) to the 128th power.
    """
    x = min(max(log_odds, -40.0), 40.0) / 128
    even, odd = 1 + x * x * (3 / 28 + x * x * (1 / 1680)), x * (1 / 2 + x * x * (1 / 84))
    up, down = even + odd, even - odd
    for _ in range(7):
        up, down = up * up, down * down
    return up / (up + down)
