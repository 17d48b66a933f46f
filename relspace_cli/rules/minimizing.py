"""From thousands of overlapping boxes to a short list. Rows are bitsets."""

import numpy as np

from relspace_cli.rules.kernels.grid import Grid
from relspace_cli.rules.layout import count_rows
from relspace_cli.rules.objective import Objective, z_score


def distinct_rules(
    grid: Grid, rows: np.ndarray, objective: Objective, min_added_z: float | None, most: int | None
) -> list[int]:
    """Which boxes to report, out of boxes given best first.

    After the best comes whichever adds the most enriched rows to those covered so far, for as
    long as that addition is half a rule in size and reaches `min_added_z`. This leaves out
    near copies, and boxes stretched to take in a few more events. With no such floor, every
    box with rows of its own is reported.
    """
    if min_added_z is None:
        return sorted(np.unique(rows, axis=0, return_index=True)[1].tolist())[:most]
    chosen = [0]
    added = rows.copy()
    while most is None or len(chosen) < most:
        added &= ~rows[chosen[-1]]
        events, size = count_rows(grid, added)
        z = np.where(
            2 * size >= objective.min_size, z_score(events, size, objective.prevalence), -1
        )
        if z.max() < min_added_z:
            break
        chosen.append(int(z.argmax()))
    return sorted(chosen)


def greedy_cover(events: np.ndarray) -> list[int]:
    """The paper's minimized set, from a [rule, event] table of which rule holds which event.

    Take the rule with the most events not yet covered, until no rule adds any.
    """
    chosen: list[int] = []
    remaining = np.packbits(events, axis=1)
    while remaining.any():
        chosen.append(int(np.bitwise_count(remaining).sum(axis=1).argmax()))
        remaining = remaining & ~remaining[chosen[-1]]
    return chosen
