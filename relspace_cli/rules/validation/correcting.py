"""Verdicts on the learning rows, corrected for the search that chose the rules there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from relspace_cli.rules.validation.contrasts import Contrast
from relspace_cli.rules.validation.coverage import RuleSet
from relspace_cli.rules.validation.internal import Allowance
from relspace_cli.rules.validation.verdicts import TestedRule, Verdict
from relspace_cli.stats.effect import Effect
from relspace_cli.stats.groups import Group


def corrected_rule(tested: TestedRule, allowance: Allowance) -> TestedRule:
    """A p is the larger of the whole search's and the effect's own, which has more safeguards
    for small counts."""
    assert tested.validation  # there are always learning rows
    conditions = zip(tested.conditions, allowance.p_conditions, strict=True)
    return replace(
        tested,
        validation=_with_p(_shrunk(tested.validation, allowance.optimism), allowance.p_search),
        conditions=[x and _with_p(_shrunk(x, allowance.optimism), p) for x, p in conditions],
        cohorts={name: _shrunk(x, allowance.optimism) for name, x in tested.cohorts.items()},
    )


def corrected_sets(sets: Sequence[RuleSet], tested: Mapping[str, TestedRule]) -> list[RuleSet]:
    """A set takes the optimism of its rules, weighted by their sizes, and their best p."""
    corrected = []
    for found in sets:
        verdicts = [x for name in found.rules if (x := tested[name].validation)]
        if len(found.rules) > 1 and found.verdict.method == "resampling":
            sizes = [x.inside.rows + 1 for x in verdicts]
            optimism = float(np.average([x.optimism or 0 for x in verdicts], weights=sizes))
            p = 10 ** min(x.log10_p_adjusted for x in verdicts)
            found = replace(found, verdict=_with_p(_shrunk(found.verdict, optimism), p))
        corrected.append(found)
    return corrected


def _with_p(verdict: Verdict, p_search: float) -> Verdict:
    return replace(verdict, log10_p_adjusted=max(math.log10(p_search), verdict.effect.log10_p))


def _shrunk(verdict: Verdict, optimism: float) -> Verdict:
    """Take a share off the effect. Rows that the search never saw need no correction."""
    if verdict.method != "resampling":
        return verdict
    effect = verdict.effect
    # A ratio is infinite if one side has every event, and then only its near limit can move.
    size = effect.value if math.isfinite(effect.value) else min(effect.low, effect.high, key=abs)
    if not math.isfinite(size):
        return replace(verdict, optimism=optimism)
    shift = -optimism * size
    crude = _shifted_levels(verdict.crude, shift, effect)
    return replace(verdict, effect=_widened(effect, shift), crude=crude, optimism=optimism)


def _widened(effect: Effect, shift: float) -> Effect:
    """The limit on the far side of no effect stays, as the correction may be too large: a rule
    that would have been found in any sample has no optimism."""
    moved = effect.shifted(shift)
    return replace(moved, low=min(moved.low, effect.low), high=max(moved.high, effect.high))


def _shifted_levels(crude: Contrast, shift: float, effect: Effect) -> Contrast:
    """Move the two groups towards each other, so that the level of all the rows stays."""
    inside, outside = crude.inside, crude.outside
    if effect.measure == "mean difference":
        share = inside.rows / (inside.rows + outside.rows)
        return replace(
            crude,
            inside=_moved(inside, 1.0, shift * (1 - share)),
            outside=_moved(outside, 1.0, -shift * share),
        )
    events = (inside.events or 0) + (outside.events or 0)
    share = (inside.events or 0) / max(events, 1)
    outside_factor = 1 / (share * math.exp(shift) + 1 - share)
    inside_factor = outside_factor * math.exp(shift)
    top = 1.0 if effect.measure == "risk ratio" else math.inf
    moved = (inside.events or 0) * (1 - inside_factor)  # events that chance put inside
    spared = inside.rows + outside.rows + crude.unknown - events
    return replace(
        crude,
        inside=_moved(inside, inside_factor, 0.0, top),
        outside=_moved(outside, outside_factor, 0.0, top),
        sensitivity=min(1.0, crude.sensitivity * inside_factor),
        specificity=min(1.0, crude.specificity - moved / max(spared, 1)),
    )


def _moved(group: Group, factor: float, shift: float, top: float = math.inf) -> Group:
    def move(level: float) -> float:
        return min(level * factor + shift, top) if math.isfinite(level) else level

    ci = group.ci and (min(move(group.ci[0]), group.ci[0]), max(move(group.ci[1]), group.ci[1]))
    return replace(group, level=move(group.level), ci=ci)
