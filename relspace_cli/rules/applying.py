"""Applying rules to rows that had no part in finding them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.stats import ALPHA
from relspace_cli.study.rule import Rule, Variables


@dataclass(frozen=True)
class SavedRule:
    """A rule, and how it fared in the checks that it has had."""

    id: str
    rule: Rule
    p_search: float | None = None
    validated: bool | None = None
    evaluable: bool = True  # false if validation had too few rows, subjects or clusters to compare

    @property
    def refuted(self) -> bool:
        if self.validated is None or not self.evaluable:
            return (self.p_search or 0) > ALPHA
        return not self.validated

    @property
    def evidence(self) -> str:
        if not self.evaluable:
            return "could not be tested"
        if self.validated is not None:
            return "validated" if self.validated else "failed validation"
        if self.p_search is None:
            return "not tested"
        return "does not beat chance" if self.refuted else "beats chance; not validated"


@dataclass(frozen=True, eq=False)
class Answers:
    inside: np.ndarray  # [rule, row]
    unknown: np.ndarray  # [rule, row]: outside only because values are missing

    @property
    def unsettled(self) -> np.ndarray:
        """The rows that meet no rule, but might if no value were missing."""
        return np.logical_and(self.unknown.any(axis=0), ~self.inside.any(axis=0))


def apply_rules(rules: Sequence[Rule], variables: Variables, rows: int) -> Answers:
    inside, unknown = np.zeros((2, len(rules), rows), dtype=bool)
    for i, rule in enumerate(rules):
        inside[i], unknown[i] = rule.rows(variables), rule.unknown(variables)
    return Answers(inside, unknown)
