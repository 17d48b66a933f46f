"""Other ways to mark people at risk, chosen on the learning rows and scored on held-out ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from relspace_cli.rules.search.objective import Objective, z_score
from relspace_cli.rules.validation.selection import Factor, risk_factors, select_models
from relspace_cli.rules.validation.tree import Node, grow_tree
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.comparison import Comparison, compare, lift_ratio
from relspace_cli.stats.contingency import Interval
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

Clause = Rule | Factor | Node  # a group is the rows that all of its clauses select


@dataclass(frozen=True)
class Group:
    text: str
    learning_size: int
    learning_lift: float
    learning_z: float
    held_out: Comparison
    lift_ratio: float  # its held-out lift over the rule's
    lift_ratio_ci: Interval | None
    beats_rule: bool  # it is at least as large, and the whole interval is above 1


@dataclass(frozen=True)
class ModelRival:
    method: str
    factors: list[str]
    aic: float
    group: Group


@dataclass(frozen=True)
class TreeNode:
    depth: int
    branch: str | None
    leaf: bool
    group: Group


@dataclass(frozen=True)
class Variant:
    dropped: str | None
    added: str | None
    group: Group


@dataclass(frozen=True)
class Rivals:
    rule: str  # the id of the rule that the models and the tree are compared with
    factors: list[str]
    models: list[ModelRival]
    tree: list[TreeNode]
    variants: dict[str, list[Variant]]  # for each rule; the first is the rule unchanged

    def champions(self) -> dict[str, Group]:
        """The best of each kind by z on the learning rows, so that its held-out lift is fair."""
        kinds = {
            "logistic": [model.group for model in self.models],
            "CART": [node.group for node in self.tree[1:]],
            "variant": [variant.group for variant in self.variants[self.rule][1:]],
        }
        return {
            kind: max(groups, key=lambda group: group.learning_z)
            for kind, groups in kinds.items()
            if groups
        }


def find_rivals(
    rules: Mapping[str, Rule],
    learning: Study,
    held_out: Study,
    objective: Objective,
    seed: int,
    runner: Runner,
) -> Rivals:
    factors = risk_factors(learning, seed, runner)
    models = select_models(factors, learning)
    nodes = grow_tree(learning, objective.max_variables, objective.min_size)
    useful = min(models, key=lambda model: model.aic).factors if models else []

    def score(rule: Rule, groups: Sequence[Sequence[Clause]]) -> Iterator[Group]:
        shared = (learning, held_out, rule.rows(held_out.variables))
        return iter(runner.map(_score, shared, groups))

    variants = {}
    for name, rule in rules.items():
        changes = list(_changes(rule, useful))
        groups = score(rule, [parts for _, _, parts in changes])
        variants[name] = [Variant(dropped, added, next(groups)) for dropped, added, _ in changes]
    first = next(iter(rules))
    groups = score(rules[first], [*(model.factors for model in models), *([x] for x in nodes)])
    return Rivals(
        rule=first,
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


@np.errstate(divide="ignore", invalid="ignore")
def _score(shared: tuple[Study, Study, np.ndarray], parts: Sequence[Clause]) -> Group:
    learning, held_out, rule = shared
    learned, inside = (
        np.all([part.rows(rows.variables) for part in parts], axis=0)
        for rows in (learning, held_out)
    )
    size, positives = learned.sum(), learning.events[learned].sum()
    prevalence = learning.events.mean()
    ratio, interval = lift_ratio(held_out.sample, inside, rule)
    return Group(
        text=" and ".join(map(str, parts)),
        learning_size=int(size),
        learning_lift=positives / size / prevalence,
        learning_z=float(z_score(positives, size, prevalence)),
        held_out=compare(held_out.sample, inside),
        lift_ratio=ratio,
        lift_ratio_ci=interval,
        beats_rule=bool(interval and interval[0] > 1 and inside.sum() >= rule.sum()),
    )
