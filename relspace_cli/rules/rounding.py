"""Bounds with the fewest digits."""

from decimal import ROUND_FLOOR, Decimal


def shortest(excluded: float, included: float, step: float | None = None) -> float:
    """The roundest number above `excluded` and at most `included`; with a step, a multiple."""
    low, high = Decimal(repr(float(excluded))), Decimal(repr(float(included)))
    unit = Decimal(repr(step)) if step else Decimal(10) ** (max(-low, high).adjusted() + 1)
    while True:
        bound = (high / unit).to_integral_value(ROUND_FLOOR) * unit
        if step or float(bound) > excluded:
            return float(bound)
        unit /= 10
