"""Numbers as the terminal shows them. The files hold them in full."""

import math
from collections.abc import Mapping


def ratio_text(value: float, interval: tuple[float, float] | None = None) -> str:
    if math.isnan(value):
        return "-"
    ends = f" ({ratio_text(interval[0])}-{ratio_text(interval[1])})" if interval else ""
    return (f"{value:.2f}" if value < 100 else f"{value:.3g}") + ends


def p_text(log10_p: float) -> str:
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
