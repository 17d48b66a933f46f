"""A rule, and the rows that it selects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.study.columns import Column

Variables = Mapping[str, Column]


@dataclass(frozen=True)
class Rule:
    """Conditions on different variables, all of which a row must meet."""

    conditions: tuple[Condition, ...]

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))

    def met(self, variables: Variables) -> np.ndarray:
        """[condition, row]: the row meets the condition."""
        return np.array([variables[part.variable].meets(part) for part in self.conditions])

    def undecided(self, variables: Variables) -> np.ndarray:
        """[condition, row]: the row lacks the value that the condition asks about."""
        return np.array(
            [variables[part.variable].missing & (part.missing is None) for part in self.conditions]
        )

    def rows(self, variables: Variables) -> np.ndarray:
        return np.logical_and.reduce(self.met(variables))

    def unknown(self, variables: Variables) -> np.ndarray:
        """The rows that are outside the rule only because values are missing."""
        met = self.met(variables)
        return (met | self.undecided(variables)).all(axis=0) & ~met.all(axis=0)


def spans_every_value(condition: Condition, column: Column) -> bool:
    """Whether a range or set is "was measured" in disguise."""
    return condition.missing is None and bool((column.meets(condition) | column.missing).all())


def variables_of(rules: Iterable[Rule]) -> list[str]:
    """Each once, in order of appearance."""
    return list(dict.fromkeys(part.variable for rule in rules for part in rule.conditions))
