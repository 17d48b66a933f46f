"""Numbers as a reader sees them. The files hold them in full."""

import math
import re
from collections.abc import Iterable, Sequence

from relspace_cli.stats import ALPHA


def amount_text(value: float) -> str:
    """Three significant digits or so, and whole numbers in full."""
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    if isinstance(value, int):
        return f"{value:,}"
    if value.is_integer() or abs(value) >= 1000:
        return f"{value:.0f}" if abs(value) < 1e12 else f"{value:.3g}"
    return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"


def aligned(value: float, *ends: float) -> list[str]:
    """A figure and any limits, with the same decimals: three digits of the largest, or as many
    more as tell the limits apart."""
    largest = max((abs(x) for x in (value, *ends) if math.isfinite(x)), default=0) or 1
    decimals = max(0, 2 - math.floor(math.log10(largest)))
    if ends and 0 < (width := ends[1] - ends[0]) < math.inf:
        decimals = max(decimals, -math.floor(math.log10(width)))
    return [f"{x:z,.{decimals}f}" if math.isfinite(x) else amount_text(x) for x in (value, *ends)]


def ratio_text(value: float | None, interval: Sequence[float | None] | None = None) -> str:
    """JSON has no infinity, so with an interval, None is an infinite figure."""
    if interval:
        estimate, low, high = (ratio_text(math.inf if x is None else x) for x in (value, *interval))
        return f"{estimate} ({low} to {high})"
    if value is None or math.isnan(value):
        return "-"
    if math.isinf(value):
        return amount_text(value)
    return f"{value:.2f}" if abs(value) < 100 else f"{value:,.0f}"


def percent(share: float | None, digits: int = 1) -> str:
    return f"{share:.{digits}%}" if share is not None and math.isfinite(share) else "-"


def p_text(p: float | None, shuffles: int | None = None) -> str:
    """Two digits, or as many more as keep it on its own side of 0.05.

    Give the number of `shuffles` behind it, and it says when it could not have been smaller.
    """
    if p is None or math.isnan(p):
        return "-"
    digits = 2
    while (float(f"{p:.{digits}g}") <= ALPHA) != (p <= ALPHA):
        digits += 1
    written = "<0.001" if p < 0.001 else f"{p:.{digits}g}"
    if shuffles and math.isclose(p, 1 / (shuffles + 1)):
        return f"{written}, the smallest possible with {counted(shuffles, 'shuffle')}"
    return written


def p_clause(p: float, shuffles: int | None = None) -> str:
    """`p_text` for a sentence: "p = 0.03" or "p < 0.001"."""
    written = p_text(p, shuffles)
    return f"p < {written[1:]}" if written.startswith("<") else f"p = {written}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone."""
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def typeset(text: str) -> str:
    """With the signs that a manuscript uses, and no break in a bound or an interval.

    Files and the terminal keep the signs of a config.
    """
    text = text.replace(" <= ", " ≤\xa0").replace(" >= ", " ≥\xa0").replace("95% CI", "95%\xa0CI")
    return re.sub(r"(\([-+\d.,%]+) to (?=[-+\d.,%]+\))", "\\1\xa0to\xa0", text)
