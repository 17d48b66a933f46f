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
    if not tested:
        return []
    validated, found = [rule for rule in tested if rule.validated], []
    fewer = len(validated) < len(tested)
    for part, rows in tested_on.items():
        of_all = _verdict(tested, part, rows)
        if validated:
            verdict = _verdict(validated, part, rows) if fewer else of_all
            ids, chosen_here = [x.id for x in validated], fewer and part == "validation"
            found.append(RuleSet("validated", part, ids, chosen_here, verdict))
        found.append(RuleSet("tested", part, [x.id for x in tested], False, of_all))
    return found


def _verdict(members: Sequence[TestedRule], part: str, rows: EvaluationSet) -> Verdict:
    if len(members) == 1:
        return getattr(members[0], part)
    return judge(rows, Membership.of(rows.study, *(x.rule for x in members)))
