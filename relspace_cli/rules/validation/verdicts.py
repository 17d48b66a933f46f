"""Testing rules, and each of their conditions, on rows that had no part in choosing them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from relspace_cli.stats import ALPHA
from relspace_cli.stats.comparison import Comparison, Sample, compare
from relspace_cli.stats.tails import holm
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class Verdict:
    """A comparison, with its p-value adjusted for the others of its family."""

    comparison: Comparison
    log10_p_adjusted: float
    unknown: int = 0  # rows that missing values keep out of the rule

    @property
    def status(self) -> Literal["passed", "failed", "not_evaluable"]:
        if self.comparison.untestable:
            return "not_evaluable"
        return "passed" if 10**self.log10_p_adjusted <= ALPHA else "failed"


@dataclass(frozen=True)
class TestedRule:
    id: str
    rule: Rule
    validation: Verdict | None
    replication: Verdict | None
    conditions: list[Verdict | None]
    cohorts: dict[str, Verdict]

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


def validate(rules: Mapping[str, Rule], study: Study, parts: np.ndarray) -> list[TestedRule]:
    """Each family of tests is adjusted by Holm's method: the rules on the validation rows, on
    the replication rows and in each cohort, and all conditions of all rules together."""
    sample = study.sample
    masks = [(rule.rows(study.variables), rule.unknown(study.variables)) for rule in rules.values()]

    def family(rows: np.ndarray) -> list[Verdict]:
        chosen = sample.take(rows)
        comparisons = [compare(chosen, inside[rows]) for inside, _ in masks]
        return _adjust(comparisons, [int(unknown[rows].sum()) for _, unknown in masks])

    held_out, replication = parts == Part.validation, parts == Part.replication
    validations = family(held_out) if held_out.any() else None
    replications = family(replication) if replication.any() else None
    unseen = held_out | replication
    cohorts = {
        study.cohort.levels[code]: family(unseen & (sample.cohorts == code))
        for code in np.unique(sample.cohorts[unseen])
    }
    rows = held_out if held_out.any() else replication
    supports = iter(_supports(list(rules.values()), study.variables, sample, rows))
    return [
        TestedRule(
            id=name,
            rule=rule,
            validation=validations[i] if validations else None,
            replication=replications[i] if replications else None,
            conditions=[next(supports, None) for _ in rule.conditions],
            cohorts={cohort: verdicts[i] for cohort, verdicts in cohorts.items()},
        )
        for i, (name, rule) in enumerate(rules.items())
    ]


def _supports(
    rules: Sequence[Rule], variables: Variables, sample: Sample, among: np.ndarray
) -> list[Verdict]:
    """Each rule against the rows that fail one condition alone.

    Rows that lack the value are left out. Otherwise a bound could pass merely because the
    variable was measured in sicker people.
    """
    if not among.any():
        return []
    comparisons, unknown = [], []
    for rule in rules:
        met, undecided = rule.met(variables), rule.undecided(variables)
        for i in range(len(met)):
            rest = among & np.delete(met, i, axis=0).all(axis=0)
            rows = rest & ~undecided[i]
            comparisons.append(compare(sample.take(rows), met[i][rows]))
            unknown.append(int((rest & undecided[i]).sum()))
    return _adjust(comparisons, unknown)


def _adjust(comparisons: Sequence[Comparison], unknown: Sequence[int]) -> list[Verdict]:
    adjusted = holm(np.array([comparison.log10_p for comparison in comparisons]))
    return list(map(Verdict, comparisons, adjusted.tolist(), unknown))
