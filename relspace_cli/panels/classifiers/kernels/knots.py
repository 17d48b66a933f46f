"""Looking readings up in their antigen's table of scores."""

import numpy as np

from relspace_cli.runtime.compiling import kernel


@kernel
def look_up(knots: np.ndarray, scores: np.ndarray, readings: np.ndarray) -> None:
    """Replace each [row, antigen] reading by the mean score of the knots beside it, or NaN by 0."""
    last = knots.shape[1] - 1
    for start in range(0, len(readings), 64):  # so that an antigen's knots stay in the cache
        for antigen in range(len(knots)):
            own = knots[antigen]
            for row in range(start, min(start + 64, len(readings))):
                reading, below = readings[row, antigen], 0
                for knot in range(len(own)):  # vector instructions; a binary search is slower
                    below += own[knot] < reading
                upper = min(below, last)
                lower = upper if own[upper] == reading else max(below - 1, 0)
                mean = (scores[antigen, lower] + scores[antigen, upper]) / 2
                readings[row, antigen] = mean if reading == reading else 0
