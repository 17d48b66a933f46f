"""Several rules taken as one: the rows that any of them marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relspace_cli.rules.validation.contrasts import Membership
from relspace_cli.rules.validation.verdicts import EvaluationSet, TestedRule, Verdict, judge


@dataclass(frozen=True)
class RuleSet:
    set: str  # "validated" or "tested"
    part: str
    rules: list[str]
    chosen_here: bool  # these rows decided which rules are in the set, which flatters it
    verdict: Verdict


def rule_sets(
    tested: Sequence[TestedRule], tested_on: Mapping[str, EvaluationSet]
) -> list[RuleSet]:
    """The first is the one to report: the validated rules if there are any, in validation."""
    sets = {"validated": [rule for rule in tested if rule.validated], "tested": tested}
    found = []
    for part, rows in tested_on.items():
        of_all = _verdict(tested, part, rows) if tested else None
        for name, members in sets.items():
            if members and of_all:
                fewer = len(members) < len(tested)
                verdict = _verdict(members, part, rows) if fewer else of_all
                ids = [rule.id for rule in members]
                found.append(RuleSet(name, part, ids, fewer and part == "validation", verdict))
    return found


def _verdict(members: Sequence[TestedRule], part: str, rows: EvaluationSet) -> Verdict:
    if len(members) == 1:
        return getattr(members[0], part)
    return judge(rows, Membership.of(rows.study, *(x.rule for x in members)))
