"""Testing rules, and each of their conditions, on rows that had no part in choosing them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from relspace_cli.rules.validation.contrasts import Contrast, Membership, contrast
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.stats.comparison import Comparison
from relspace_cli.stats.contingency import Interval
from relspace_cli.stats.effect import Direction, Effect
from relspace_cli.stats.groups import Group
from relspace_cli.stats.heterogeneity import Heterogeneity, heterogeneity, pooled_limits
from relspace_cli.stats.tails import holm
from relspace_cli.study.rule import Rule, variables_of
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study

Method = Literal["held_out", "resampling", "prespecified"]
Reading = Literal["confirmed", "inconclusive", "contradicted", "not_evaluable"]


@dataclass(frozen=True)
class Verdict:
    """An effect, with its p-value corrected for the others of its family."""

    method: Method
    direction: Direction
    effect: Effect
    crude: Contrast
    log10_p_adjusted: float
    falls_short: bool = False  # its whole interval is weaker than that of the effect elsewhere
    optimism: float | None = None  # under `resampling`, the share taken off the effect

    @property
    def inside(self) -> Group:
        return self.crude.inside

    @property
    def outside(self) -> Group:
        return self.crude.outside

    @property
    def comparison(self) -> Comparison | None:
        return self.crude.comparison

    @property
    def status(self) -> Literal["passed", "failed", "not_evaluable"]:
        if self.effect.untestable:
            return "not_evaluable"
        return "passed" if 10**self.log10_p_adjusted <= ALPHA else "failed"

    @property
    def reading(self) -> Reading:
        """A failure is inconclusive unless the interval rules the effect out."""
        if self.status != "failed":
            return "confirmed" if self.status == "passed" else "not_evaluable"
        ruled_out = self.falls_short or self.is_weaker_than((0.0, 0.0))
        return "contradicted" if ruled_out else "inconclusive"

    def is_weaker_than(self, limits: Interval) -> bool:
        low, high = limits
        return self.effect.high < low if self.direction == "high" else self.effect.low > high


@dataclass(frozen=True)
class TestedRule:
    id: str
    rule: Rule
    validation: Verdict | None
    replication: Verdict | None
    conditions: list[Verdict | None]
    cohorts: dict[str, Verdict]
    heterogeneity: Heterogeneity

    @property
    def validated(self) -> bool | None:
        return self.validation.status == "passed" if self.validation else None

    @property
    def replicated(self) -> bool | None:
        if self.replication is None or self.replication.status == "not_evaluable":
            return None
        return self.replication.status == "passed"

    @property
    def supported(self) -> list[bool | None]:
        return [verdict.status == "passed" if verdict else None for verdict in self.conditions]


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """Rows to test on, and how they stand to the choice of the rules."""

    study: Study
    method: Method


def testing_rows(
    study: Study, parts: np.ndarray, method: Method, second: Study | None = None
) -> dict[str, EvaluationSet]:
    """Those for validation, then those for replication, where there are any."""
    rows = {}
    validation = parts == (Part.learning if method == "resampling" else Part.validation)
    if validation.any():
        rows["validation"] = EvaluationSet(study.take(validation), method)
    if second is not None:
        rows["replication"] = EvaluationSet(
            second, "prespecified" if method == "prespecified" else "held_out"
        )
    elif (parts == Part.replication).any():
        rows["replication"] = EvaluationSet(study.take(parts == Part.replication), "held_out")
    return rows


def validate(
    rules: Mapping[str, Rule],
    study: Study,
    parts: np.ndarray,
    method: Method = "held_out",
    second: Study | None = None,
    runner: Runner | None = None,
) -> list[TestedRule]:
    """`second` is another study, to replicate in.

    Holm's method corrects each family of tests: the rules in validation, the rules in replication,
    and all conditions of all rules together. The test in one cohort only describes that cohort.
    Under `resampling` the figures are those of the learning rows, and still hold the optimism.
    """
    tested_on = testing_rows(study.narrowed(variables_of(rules.values())), parts, method, second)
    cohorts = _cohort_rows(tested_on)
    tests = [_Test(rows, rule) for rows in tested_on.values() for rule in rules.values()]
    supports = [
        _Test(rows, rule, brief=True, condition=i)
        for rows in list(tested_on.values())[:1]
        for rule in rules.values()
        for i in range(len(rule.conditions))
    ]
    tests += supports
    tests += [_Test(rows, rule, brief=True) for rule in rules.values() for rows in cohorts.values()]
    # The verdicts are taken off in the order of the tests.
    runner = (runner or Runner()).for_models(len(tests), len(study))
    judged = iter(runner.map(_judged, tests, range(len(tests)), forks=True))
    overall = {part: _corrected([next(judged) for _ in rules]) for part in tested_on}
    conditions = iter(_corrected([next(judged) for _ in supports]))
    tested = []
    for i, (name, rule) in enumerate(rules.items()):
        verdicts = {part: family[i] for part, family in overall.items()}
        by_cohort = {cohort: next(judged) for cohort in cohorts}
        tested.append(
            TestedRule(
                id=name,
                rule=rule,
                validation=verdicts.get("validation"),
                replication=verdicts.get("replication"),
                conditions=[next(conditions, None) for _ in rule.conditions],
                cohorts=by_cohort,
                heterogeneity=heterogeneity(x.effect for x in by_cohort.values()),
            )
        )
    differences = holm(np.log10([max(_or_one(x.heterogeneity.p), 1e-300) for x in tested]))
    return [
        _across_cohorts(rule, differs=bool(10**log10_p <= ALPHA))
        for rule, log10_p in zip(tested, differences, strict=True)
    ]


def judge(rows: EvaluationSet, membership: Membership, brief: bool = False) -> Verdict:
    """One test on its own. A `brief` one has no crude effect."""
    effect, crude = contrast(rows.study, membership, brief)
    return Verdict(rows.method, rows.study.outcome.direction, effect, crude, effect.log10_p)


class _Test(NamedTuple):
    rows: EvaluationSet
    rule: Rule
    brief: bool = False
    condition: int | None = None  # test the rule against the rows that fail this one alone


def _judged(tests: Sequence[_Test], number: int) -> Verdict:
    rows, rule, brief, i = tests[number]
    if i is None:
        return judge(rows, Membership.of(rows.study, rule), brief)
    met, undecided = rule.met(rows.study.variables), rule.undecided(rows.study.variables)
    rest = np.logical_and.reduce(np.delete(met, i, axis=0))
    membership = Membership(met[i][rest], undecided[i][rest], ~undecided[i][rest])
    return judge(replace(rows, study=rows.study.take(rest)), membership, brief)


def _cohort_rows(tested_on: Mapping[str, EvaluationSet]) -> dict[str, EvaluationSet]:
    return {
        name: EvaluationSet(rows.study.take(members), rows.method)
        for rows in tested_on.values()
        for name, members in rows.study.cohorts.items()
    }


def _corrected(verdicts: Sequence[Verdict]) -> list[Verdict]:
    corrected = holm(np.array([verdict.effect.log10_p for verdict in verdicts]))
    return [
        replace(x, log10_p_adjusted=p) for x, p in zip(verdicts, corrected.tolist(), strict=True)
    ]


def _across_cohorts(tested: TestedRule, differs: bool) -> TestedRule:
    """Set each cohort against the others, if they differ, and replication against validation."""
    cohorts, replication = dict(tested.cohorts), tested.replication
    if differs:
        for name, verdict in tested.cohorts.items():
            others = (x.effect for other, x in tested.cohorts.items() if other != name)
            cohorts[name] = _against(verdict, pooled_limits(others))
    if replication and tested.validation:
        replication = _against(replication, pooled_limits([tested.validation.effect]))
    spread = replace(tested.heterogeneity, differs=differs)
    return replace(tested, cohorts=cohorts, replication=replication, heterogeneity=spread)


def _against(verdict: Verdict, elsewhere: Interval) -> Verdict:
    return replace(verdict, falls_short=verdict.is_weaker_than(elsewhere))


def _or_one(p: float | None) -> float:
    return 1.0 if p is None or math.isnan(p) else p
