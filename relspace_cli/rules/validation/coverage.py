"""Several rules taken as one: the rows that any of them marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.rules.validation.verdicts import TestedRule
from relspace_cli.stats.comparison import Comparison, compare
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class RuleSet:
    set: str  # "validated" or "tested"
    part: str
    rules: list[str]
    coverage: float
    chosen_here: bool  # these rows decided which rules are in the set, which flatters it
    comparison: Comparison


@np.errstate(invalid="ignore")
def rule_sets(tested: Sequence[TestedRule], parts: Mapping[str, Study]) -> list[RuleSet]:
    sets = {"validated": [rule for rule in tested if rule.validated], "tested": tested}
    results = []
    for part, rows in parts.items():
        for name, members in sets.items():
            if members:
                inside = np.any([x.rule.rows(rows.variables) for x in members], axis=0)
                coverage = rows.events[inside].sum() / rows.events.sum()
                chosen = part == "validation" and len(members) < len(tested)
                ids = [rule.id for rule in members]
                results.append(
                    RuleSet(name, part, ids, coverage, chosen, compare(rows.sample, inside))
                )
    return results
