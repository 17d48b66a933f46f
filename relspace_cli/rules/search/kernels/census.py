"""Counting every combination of ranges on a few variables, through summed-area tables."""

import numpy as np

from relspace_cli.runtime.compiling import kernel, step

SIZE, EVENTS = 0, 1
LARGE, BETTER, BEST_SIZE, BEST_EVENTS = 0, 1, 2, 3


@kernel
def take_census(
    table: np.ndarray, cuts: np.ndarray, size: int, events: int, best: np.ndarray
) -> np.ndarray:
    """Count the combinations with at least `size` rows, and those purer than `events / size`.

    `table[SIZE or EVENTS]` is a flattened summed-area table with `cuts[v]` entries along variable
    v. The purest combination's cuts go to `best[v]`. Fixing a range subtracts one slice of the
    table from another, which leaves a table of one variable less.
    """
    last = len(cuts) - 1
    tables = np.empty((len(cuts), 2, table.shape[1]), np.int64)
    for kind in range(2):
        for cell in range(table.shape[1]):
            tables[0, kind, cell] = table[kind, cell]
    cells = np.empty(len(cuts), np.int64)
    for variable in range(len(cuts)):
        cells[variable] = (
            table.shape[1] if variable == 0 else cells[variable - 1] // cuts[variable - 1]
        )
    totals = np.zeros(4, np.int64)
    totals[BEST_SIZE], totals[BEST_EVENTS] = size, events
    ranges = np.zeros((len(cuts), 2), np.int64)

    variable = 0
    while variable >= 0:
        if variable == last:
            if _last_variable(tables[last], cuts[last], size, events, totals, ranges[last]):
                for i in range(len(cuts)):
                    best[i, 0], best[i, 1] = ranges[i, 0], ranges[i, 1]
            variable -= 1
            continue
        low, high = ranges[variable, 0], ranges[variable, 1] + 1
        if high == cuts[variable]:
            low, high = low + 1, low + 2
        if high == cuts[variable]:
            ranges[variable, 0] = ranges[variable, 1] = 0
            variable -= 1
            continue
        ranges[variable, 0], ranges[variable, 1] = low, high
        width, whole = cells[variable + 1], tables[variable]
        if whole[SIZE, (high + 1) * width - 1] - whole[SIZE, (low + 1) * width - 1] >= size:
            variable += 1
            for kind in range(2):
                upper, lower = whole[kind, high * width :], whole[kind, low * width :]
                for cell in range(width):
                    tables[variable, kind, cell] = upper[cell] - lower[cell]
    return totals


@step
def _last_variable(
    table: np.ndarray, cuts: int, size: int, events: int, totals: np.ndarray, ends: np.ndarray
) -> bool:
    """Add one variable's ranges to the totals, and say whether the best one changed.

    The low cuts that leave enough rows grow with the high cut, so a running minimum shows in
    O(1) whether any of them is purer than the rule. Only then are they visited.
    """
    sizes, found = table[SIZE], table[EVENTS]
    lows, least, changed = 0, 0, False
    for high in range(1, cuts):
        while sizes[high] - sizes[lows] >= size:
            least = min(least, found[lows] * size - sizes[lows] * events)
            lows += 1
        totals[LARGE] += lows
        if found[high] * size - sizes[high] * events <= least:
            continue
        for low in range(lows):
            rows, hits = sizes[high] - sizes[low], found[high] - found[low]
            totals[BETTER] += hits * size > events * rows
            gain = hits * totals[BEST_SIZE] - totals[BEST_EVENTS] * rows
            if gain > 0 or (gain == 0 and rows > totals[BEST_SIZE]):
                totals[BEST_SIZE], totals[BEST_EVENTS] = rows, hits
                ends[0], ends[1], changed = low, high, True
    return changed
