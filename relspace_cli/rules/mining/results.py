"""What mining finds, under any objective."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from relspace_cli.rules.likelihood.bounds import BoundRange
from relspace_cli.rules.likelihood.chance import Null
from relspace_cli.rules.likelihood.frontier import LiftPoint
from relspace_cli.rules.risk import RiskModel
from relspace_cli.rules.search.chance import PermutationTest
from relspace_cli.rules.search.exact import Certificate
from relspace_cli.rules.search.frontier import FrontierPoint
from relspace_cli.rules.search.objective import z_score
from relspace_cli.stats.contingency import lift_of
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class MinedRule:
    """A rule with its figures on the learning rows. Those of a risk need a binary outcome."""

    id: str
    rule: Rule
    size: int
    positives: int | None
    subjects: int
    unknown: int
    purity: float | None
    lift: float | None
    z: float
    p_search: float | None = None
    minimized: bool = True
    score: float | None = None  # the rest is for the likelihood objective
    added_score: float | None = None
    bounds: Sequence[BoundRange] = ()
    shrinkage: float = 1.0  # of its coefficient in the risk model

    @classmethod
    def counted(
        cls, number: int, rule: Rule, learning: Study, z: float | None = None
    ) -> "MinedRule":
        """From the rule's printed conditions. `number` counts from 0."""
        inside, outcome = rule.rows(learning.variables), learning.outcome
        size, positives = int(inside.sum()), int(outcome.values[inside].sum())
        purity = lift = None
        if outcome.level_name == "risk":
            prevalence = float(learning.events.mean())
            purity, lift = positives / size, lift_of(positives, size, prevalence)
            if z is None:
                z = float(z_score(np.array(positives), np.array(size), prevalence))
        if z is None:
            residuals = learning.baseline.residuals.take(inside)
            z = float(residuals.excess.sum() / residuals.variance.sum() ** 0.5)
        return cls(
            id=f"R{number + 1}",
            rule=rule,
            size=size,
            positives=positives if outcome.has_events else None,
            subjects=len(np.unique(learning.subjects[inside])),
            unknown=int(rule.unknown(learning.variables).sum()),
            purity=purity,
            lift=lift,
            z=z,
        )


@dataclass(frozen=True)
class Mining:
    rules: list[MinedRule]
    prevalence: float
    min_size: int
    min_lift: float
    complete: bool
    min_subjects: int = 1
    # Exact search: of each rule in turn, then of the search for one more.
    certificates: list[Certificate] = field(default_factory=list)
    # The paper's objectives.
    seeds: int | None = None
    local_optima: int | None = None
    chance: PermutationTest | None = None
    frontier: list[FrontierPoint] = field(default_factory=list)
    # The likelihood objective.
    null: Null | None = None
    p_best: float | None = None  # of the best candidate, whether or not it became a rule
    lift_frontier: list[LiftPoint] = field(default_factory=list)
    model: RiskModel | None = None


def risk_model(rules: Sequence[MinedRule], learning: Study) -> RiskModel:
    shrinkage = {mined.id: mined.shrinkage for mined in rules}
    return RiskModel.fit(learning, {mined.id: mined.rule for mined in rules}, shrinkage)


def coverage(rules: Sequence[MinedRule], learning: Study) -> float | None:
    """The share of the events that are in any rule. A measurement has none."""
    if not learning.outcome.has_events:
        return None
    inside = np.zeros(len(learning), dtype=bool)
    for mined in rules:
        inside |= mined.rule.rows(learning.variables)
    return float(learning.outcome.values[inside].sum() / learning.outcome.values.sum())
