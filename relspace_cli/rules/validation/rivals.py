"""Other ways to mark people out, chosen on the learning rows and scored on held-out ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.screening.association import strongest
from relspace_cli.rules.search.settings import size_in_rows
from relspace_cli.rules.terms import clustered_sample, is_logistic, method_name
from relspace_cli.rules.validation.contrasts import Membership
from relspace_cli.rules.validation.selection import (
    Factor,
    forward_steps,
    logistic_models,
    risk_factors,
)
from relspace_cli.rules.validation.tree import Node, grow_tree
from relspace_cli.rules.validation.verdicts import EvaluationSet, Verdict, judge
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.comparison import lift_ratio
from relspace_cli.stats.contingency import Interval
from relspace_cli.stats.sides import FEWEST
from relspace_cli.stats.variance import count
from relspace_cli.study.lift import level, lift
from relspace_cli.study.rule import Rule, variables_of
from relspace_cli.study.study import Study

MOST_VARIABLES = 300  # that rivals choose from

Clause = Rule | Factor | Node  # a group is the rows that all of its clauses select


@dataclass(frozen=True)
class RivalGroup:
    """What follows `learning_z` is None if no rows are held out."""

    text: str
    learning_size: int
    learning_level: float
    learning_lift: float
    learning_z: float
    held_out: Verdict | None = None
    lift_ratio: float | None = None  # its held-out risk over the rule's, for a yes/no outcome
    lift_ratio_ci: Interval | None = None
    beats_rule: bool | None = None


@dataclass(frozen=True)
class ModelRival:
    method: str
    factors: list[str]
    aic: float | None
    group: RivalGroup


@dataclass(frozen=True)
class TreeNode:
    depth: int
    branch: str | None
    leaf: bool
    group: RivalGroup


@dataclass(frozen=True)
class Variant:
    dropped: str | None
    added: str | None
    group: RivalGroup


@dataclass(frozen=True)
class Rivals:
    rule: str  # the id of the rule that the models and the tree are compared with
    regression: str  # the kind of the models
    least_size: int  # of a leaf, and of a rival that is singled out as the best of its kind
    factors: list[str]
    models: list[ModelRival]
    tree: list[TreeNode]
    variants: dict[str, list[Variant]]  # for each rule; the first is the rule unchanged


def find_rivals(
    rules: Mapping[str, Rule],
    learning: Study,
    held_out: Study | None,
    settings: RulesConfig,
    seed: int,
    runner: Runner,
) -> Rivals:
    """The paper's objectives get all its logistic models, and its variants for every rule."""
    papers = settings.objective != "likelihood"
    names = strongest(learning, MOST_VARIABLES)
    candidates = learning.narrowed(names)
    factors = risk_factors(candidates, seed, runner)
    if papers and is_logistic(learning) and learning.outcome.direction == "high":
        models = logistic_models(factors, candidates)
        useful = min(models, key=lambda model: model.aic or 0).factors if models else []
    else:
        models = forward_steps(factors, candidates)
        useful = models[-1].factors if models else []
    leaf = size_in_rows(settings.min_size, len(learning))
    nodes = grow_tree(candidates, settings.max_variables, leaf)

    first = next(iter(rules))
    changes = {
        name: list(_changes(rule, useful if papers or name == first else []))
        for name, rule in rules.items()
    }
    entries: list[tuple[str, Sequence[Clause]]] = [
        *((name, parts) for name in rules for _, _, parts in changes[name]),
        *((first, model.factors) for model in models),
        *((first, [node]) for node in nodes),
    ]
    names += variables_of(rules.values())
    held_out = held_out.narrowed(names) if held_out else None
    groups = iter(_scored(entries, rules, learning.narrowed(names), held_out, runner))
    variants = {
        name: [Variant(dropped, added, next(groups)) for dropped, added, _ in changes[name]]
        for name in rules
    }
    return Rivals(
        rule=first,
        regression=method_name(learning),
        least_size=leaf,
        factors=list(map(str, factors)),
        models=[ModelRival(x.method, [*map(str, x.factors)], x.aic, next(groups)) for x in models],
        tree=[
            TreeNode(x.depth, str(x.branch) if x.branch else None, x.leaf, next(groups))
            for x in nodes
        ],
        variants=variants,
    )


def _changes(
    rule: Rule, factors: Sequence[Factor]
) -> Iterator[tuple[str | None, str | None, list[Clause]]]:
    """The rule as it is, then with a variable dropped, added or swapped (Table 10)."""
    own = {condition.variable: Rule((condition,)) for condition in rule.conditions}
    for factor in (None, *(x for x in factors if x.span.variable not in own)):
        for dropped in (None, *own):
            parts: list[Clause] = [part for name, part in own.items() if name != dropped]
            if factor:
                yield dropped, factor.span.variable, [*parts, factor]
            elif parts:
                yield dropped, None, parts


def _scored(
    entries: Sequence[tuple[str, Sequence[Clause]]],
    rules: Mapping[str, Rule],
    learning: Study,
    held_out: Study | None,
    runner: Runner,
) -> list[RivalGroup]:
    """Each entry is the id of the rule that a group is up against, and the group's clauses."""
    contest = None
    if held_out:
        rows = EvaluationSet(held_out, "held_out")
        members = {name: Membership.of(held_out, rule) for name, rule in rules.items()}
        judging = runner.for_models(len(members), len(held_out))
        verdicts = judging.map(partial(judge, brief=True), rows, [*members.values()], forks=True)
        sides = zip((x.inside for x in members.values()), verdicts, strict=True)
        contest = rows, dict(zip(members, sides, strict=True))
    return runner.map(_score, (learning, contest), entries, "Scoring rivals", forks=bool(contest))


# The held-out rows, and each rule's members among them with its verdict.
_Contest = tuple[EvaluationSet, Mapping[str, tuple[np.ndarray, Verdict]]]


def _score(
    shared: tuple[Study, _Contest | None], entry: tuple[str, Sequence[Clause]]
) -> RivalGroup:
    (learning, contest), (against, parts) = shared, entry
    learned = _membership(parts, learning)
    group = RivalGroup(
        text=" and ".join(map(str, parts)),
        learning_size=int(learned.inside.sum()),
        learning_level=level(learning, learned.inside),
        learning_lift=lift(learning, learned.inside, ~learned.unknown),
        learning_z=_z(learning, learned),
    )
    if contest is None:
        return group
    rows, (rule_rows, rule) = contest[0], contest[1][against]
    membership = _membership(parts, rows.study)
    verdict = judge(rows, membership, brief=True)
    ratio, interval = _risk_ratio(rows.study, membership.inside, rule_rows, rule)
    better = _is_better(verdict, rule, interval) and verdict.inside.rows >= rule.inside.rows
    return replace(
        group, held_out=verdict, lift_ratio=ratio, lift_ratio_ci=interval, beats_rule=better
    )


def _membership(parts: Sequence[Clause], study: Study) -> Membership:
    """A row that only a missing value keeps out is neither inside nor outside."""
    variables = study.variables
    met = np.vstack([part.met(variables) for part in parts])
    undecided = np.vstack([part.undecided(variables) for part in parts])
    inside, possible = np.all(met, axis=0), np.all(met | undecided, axis=0)
    return Membership(inside, possible & ~inside, ~np.any(undecided, axis=0))


@np.errstate(divide="ignore", invalid="ignore")
def _z(study: Study, group: Membership) -> float:
    """The paper's z, on the residuals of the rows that have the group's variables."""
    residuals = study.baseline.residuals
    excess, variance = residuals.excess, residuals.variance
    mean = (excess @ group.measured) / (variance @ group.measured)
    return float((excess - mean * variance) @ group.inside / np.sqrt(variance @ group.inside))


def _risk_ratio(
    study: Study, inside: np.ndarray, rule_rows: np.ndarray, rule: Verdict
) -> tuple[float | None, Interval | None]:
    """The jackknife needs subjects with and without the event in both groups."""
    if rule.comparison is None or rule.inside.ci is None:
        return None, None
    sample = clustered_sample(study)
    ratio, interval = lift_ratio(sample, inside, rule_rows)
    spared = min(count(sample.subjects[x & ~sample.events]) for x in (inside, rule_rows))
    if interval is None or spared < FEWEST:
        return ratio, None
    return ratio, (interval[0], min(interval[1], 1 / rule.inside.ci[0]))  # no risk is above 1


def _is_better(rival: Verdict, rule: Verdict, risk_ratio: Interval | None) -> bool:
    """Its effect is the stronger, and an interval shows that to be no accident: that of the ratio
    of the two risks, or else the two effects' own."""
    if rival.effect.untestable or rule.effect.untestable:
        return False
    if rule.is_weaker_than((rival.effect.low, rival.effect.high)):
        return True
    if risk_ratio is None:
        return False
    if rule.direction == "high":
        return bool(risk_ratio[0] > 1 and rival.effect.value > rule.effect.value)
    return bool(risk_ratio[1] < 1 and rival.effect.value < rule.effect.value)
