"""Whether new readings are on the scale of those that a classifier learned from."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.console import warn

ENOUGH_ROWS = 10  # with fewer, one extreme sample could lie outside in most antigens
ENOUGH_READINGS = 5
MOST_OUTSIDE = 0.5  # of the readings, beyond what the size of the study explains
MOST_OUTSIDE_OF_FEW = 0.9
MOST_NEGATIVE = 0.2  # of the readings of antigens that had none below 0
WORTH_A_WARNING = 0.2


class Span(BaseModel):
    """One antigen's training readings. A detection limit or a 0 may lie far below the rest."""

    lowest: float
    next_lowest: float
    highest: float
    readings: int

    @classmethod
    def of(cls, readings: np.ndarray) -> "Span":
        measured = readings[~np.isnan(readings)]
        low, high = measured.min(), measured.max()
        above = measured[measured > low].min(initial=high)
        return cls(lowest=low, next_lowest=above, highest=high, readings=len(measured))


def require_same_scale(names: Sequence[str], spans: Sequence[Span], readings: np.ndarray) -> None:
    """Refuse [row, antigen] readings of which most lie where no training reading did.

    Logs in place of raw readings, or other units, would otherwise put everyone in one group.
    """
    if not spans:
        return
    lowest, low, high, size = np.array([list(span.model_dump().values()) for span in spans]).T
    telling = ~np.isnan(readings) & (readings != lowest)  # a 0 is a 0 on many scales
    outside = telling & ((readings < low) | (readings > high))
    counts = telling.sum(axis=0)
    if not counts.any():
        return
    expected = counts @ np.minimum(3 / (size + 1), 0.9) / counts.sum()
    excess = (outside.sum() / counts.sum() - expected) / (1 - expected)
    negative = ((readings < 0) & (lowest >= 0)).sum() / counts.sum()
    enough = len(readings) >= ENOUGH_ROWS
    shares = outside.sum(axis=0) / np.maximum(counts, 1)
    other = excess > (MOST_OUTSIDE if enough else MOST_OUTSIDE_OF_FEW) or negative > MOST_NEGATIVE
    if other and counts.sum() >= ENOUGH_READINGS:
        worst = int(shares.argmax())
        now = readings[telling[:, worst], worst]
        raise UserError(
            f"the readings are on another scale than in learning: {quote(names[worst])} ran from "
            f"{lowest[worst]:.3g} to {high[worst]:.3g}, and now from {now.min():.3g} to "
            f"{now.max():.3g}. Give them in the same units, and as logs only if they were then."
        )
    astray = (counts >= ENOUGH_ROWS) & (shares > MOST_OUTSIDE + 3 / (size + 1))
    if other or astray.any() or (enough and excess > WORTH_A_WARNING):
        named = [names[i] for i in np.flatnonzero(astray).tolist()] or [names[int(shares.argmax())]]
        warn(
            f"Many readings of {listing(named)} lie outside the range seen in learning. Check "
            "their units, and for a difference between batches."
        )
