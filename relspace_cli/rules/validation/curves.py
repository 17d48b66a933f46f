"""Survival inside a rule and outside it."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.rules.validation.contrasts import Membership
from relspace_cli.stats.cox import Curve, kaplan_meier
from relspace_cli.study.effects import structure
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

STEPS = 200  # at least, so that a curve is smooth and yet gives nobody's own time away


@dataclass(frozen=True)
class SurvivalCurves:
    times: list[float]
    inside: Curve
    outside: Curve


def survival_curves(study: Study, rule: Rule) -> SurvivalCurves:
    """At even steps of 1, 2 or 5 times a power of ten, from 0 to the end of follow-up."""
    outcome, membership = study.outcome, Membership.of(study, rule)
    assert outcome.time is not None
    time, weights = outcome.time, structure(study.design).weights
    longest = float(time.max()) or 1.0
    power = 10 ** np.floor(np.log10(longest / STEPS))
    step = max(x * power for x in (1, 2, 5) if x == 1 or x * power <= longest / STEPS)
    times = np.array([float(f"{i * step:.10g}") for i in range(int(np.ceil(longest / step)) + 1)])
    inside, outside = (
        kaplan_meier(outcome.values[rows], time[rows], weights[rows], times)
        for rows in (membership.inside, ~membership.inside & ~membership.unknown)
    )
    return SurvivalCurves(times.tolist(), inside, outside)
