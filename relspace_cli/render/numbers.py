"""Numbers as the terminal shows them. The files hold them in full."""

import math
from collections.abc import Mapping

from relspace_cli.stats import ALPHA


def ratio_text(value: float, interval: tuple[float, float] | None = None) -> str:
    if math.isnan(value):
        return "-"
    ends = f" ({ratio_text(interval[0])}-{ratio_text(interval[1])})" if interval else ""
    return (f"{value:.2f}" if value < 100 else f"{value:.3g}") + ends


def percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits}%}" if math.isfinite(share) else "-"


def p_text(p: float) -> str:
    """Two digits, or as many more as keep it on its own side of 0.05."""
    return "-" if math.isnan(p) else f"{p:.4g}" if abs(p - ALPHA) < 0.001 else f"{p:.2g}"


def log_p_text(log10_p: float) -> str:
    """From the logarithm, since p can be too small for a float."""
    if log10_p >= -3:
        return f"{10**log10_p:.3f}"
    return f"<1e{math.floor(log10_p) + 1}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def part_text(part: Mapping[str, int]) -> str:
    """The rows, subjects and events of one part of the split."""
    subjects = f" of {counted(part['subjects'], 'subject')}" * (part["subjects"] < part["rows"])
    events = f"{counted(part['events'], 'event')} ({part['events'] / part['rows']:.1%})"
    return f"{counted(part['rows'], 'row')}{subjects}, {events}"
