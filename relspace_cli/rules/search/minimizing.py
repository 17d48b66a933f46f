"""From thousands of overlapping boxes to a short list."""

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.search.layout import bitsets_of, count_rows
from relspace_cli.rules.search.objective import z_score
from relspace_cli.rules.search.search import Search


def distinct_boxes(search: Search, boxes: np.ndarray, settings: RulesConfig) -> list[np.ndarray]:
    """The boxes to report, out of boxes given best first.

    After the best comes whichever adds the most enriched rows to those covered so far, for as
    long as that addition is half a rule in size and reaches `min_added_z`. This leaves out
    near copies, and boxes stretched to take in a few more events. With no such floor, every
    box with rows of its own is reported.
    """
    if not len(boxes):
        return []
    objective, added = search.objective, bitsets_of(search.grid, boxes)
    if settings.min_added_z is None:
        distinct = np.sort(np.unique(added, axis=0, return_index=True)[1])
        return list(boxes[distinct[: settings.max_rules]])
    chosen = [0]
    while len(chosen) != settings.max_rules:
        added &= ~added[chosen[-1]]
        events, size = count_rows(search.grid, added)
        z = z_score(events, size, objective.prevalence)
        z[2 * size < objective.min_size] = -np.inf
        if z.max() < settings.min_added_z:
            break
        chosen.append(int(z.argmax()))
    return list(boxes[chosen])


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
