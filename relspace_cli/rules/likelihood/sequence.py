"""Rules one after another, each sought given the others, until one no longer pays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.bounds import BoundRange, plausible_ranges, rounded, sharpened
from relspace_cli.rules.likelihood.chance import Null, search_statistic
from relspace_cli.rules.likelihood.kernels.conditions import TIE
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import QUICK, THOROUGH, Effort, Found, best_box
from relspace_cli.rules.risk import fit_rules, rule_terms, shrinkage_factor
from relspace_cli.rules.search.describing import describe
from relspace_cli.rules.search.kernels.grid import AXIS, HIGH, LOW
from relspace_cli.study.rule import Rule

DEFAULT_RULES = 10
# A study with a true rule gets a second chance to invent one, so each later rule pays this too.
LATER_RULE = 3.0
ON_ITS_OWN = 3.84  # the likelihood ratio that a later rule and its conditions need without the rest

# Given the objective and a good box, the best box. Its bounds are final.
Prove = Callable[[Likelihood, Found], Found]


@dataclass(frozen=True, eq=False)
class Member:
    """One rule of the set."""

    box: np.ndarray
    rule: Rule
    terms: np.ndarray
    added: float  # its score, given the other rules
    statistic: float  # what it may claim against the shuffles
    ranges: list[BoundRange]
    shrinkage: float  # of its coefficient in the risk model


@dataclass(frozen=True, eq=False)
class RuleSearch:
    """`first` is the objective before any rule."""

    first: Likelihood
    settings: RulesConfig
    effort: Effort = THOROUGH
    prove: Prove | None = None
    jobs: int = 1
    until: Callable[[], bool] = field(default=lambda: False)

    def given(self, members: Sequence[Member]) -> Likelihood:
        if not members:
            return self.first
        space = self.first.space
        fit = fit_rules(space.study, [member.terms for member in members])
        return Likelihood.of(space, self.first.limits, fit.residuals)

    def best(self, others: Sequence[Member], start: Member | None = None) -> Member | None:
        """The best rule given some others, if any meets the limits.

        With a `start`, that rule climbs in place of a thorough search.
        """
        objective = self.given(others)
        quick = best_box(objective, QUICK, None if start is None else start.box, self.jobs)
        found = self._improved(objective, quick, start)
        if others and not self.prove:
            found = self._without_steering(objective, found)
        if self.prove:
            found = self.prove(objective, found)
        if found.score == -np.inf:
            return None

        statistic = search_statistic(
            objective.standardised(found.box, found.score),
            objective.standardised(quick.box, quick.score),
        )
        box = found.box
        if not self.prove:
            box = rounded(objective, self._narrowed(objective, found, steer=bool(others)))
        space = objective.space
        rule = describe(box, space.axes, self.settings)
        terms = rule_terms(rule, space.study.variables)
        printed = {
            (x.variable, end)
            for x in rule.conditions
            for end in ("min", "max")
            if getattr(x, end) is not None
        }
        ranges = [x for x in plausible_ranges(objective, box) if (x.variable, x.end) in printed]
        added = objective.score(box)
        factor = shrinkage_factor(added, objective.paid(box))
        return Member(box, rule, terms, added, statistic, ranges, factor)

    def _improved(self, objective: Likelihood, quick: Found, start: Member | None) -> Found:
        if start is not None:
            return _sharpest(objective, [quick, Found(start.box, objective.score(start.box))])
        if self.effort != QUICK:
            thorough = best_box(objective, self.effort, jobs=self.jobs)
            if thorough.score > quick.score + TIE:
                return _sharpest(objective, [quick, thorough])
        return _sharpest(objective, [quick])

    def _narrowed(self, objective: Likelihood, found: Found, steer: bool) -> np.ndarray:
        """Add the conditions that pay at the design effect that they have within the box.

        The search charges that of the whole study, which is too much inside a box that holds only
        some rows of each subject, cluster or period.
        """
        space, box = objective.space, found.box
        full = len(box) == objective.limits.max_variables
        if full or found.score <= 0 or not space.study.design.dependence:
            return box
        effects = np.minimum(
            objective.design_effects_within(space.inside(box)), objective.design_effects
        )
        effects[box[:, AXIS]] = objective.design_effects[box[:, AXIS]]
        within = replace(objective, design_effects=effects)
        longer = _sharpest(within, [best_box(within, QUICK, box, self.jobs)])
        if steer:
            longer = self._without_steering(within, longer)
        grew = set(longer.box[:, AXIS].tolist()) > set(box[:, AXIS].tolist())
        return longer.box if grew and longer.score > found.score else box

    def _without_steering(self, objective: Likelihood, found: Found) -> Found:
        """Seek the rule again until each condition and bound itself raises the outcome.

        One that does not only steers clear of another rule, and would be read as a risk factor.
        """
        first, space = self.first, self.first.space
        while found.score > 0:
            box = found.box
            inside, compared = space.inside(box), space.compared(box)
            options = list(_loosened(first, box))
            contrasts = [
                first.contrast(inside, space.inside(wider) & compared) / first.design_effects[axis]
                for axis, wider in options
            ]
            if min(contrasts, default=np.inf) >= ON_ITS_OWN:
                break
            axis, wider = options[int(np.argmin(contrasts))]
            if len(wider) == len(box):
                found = _sharpest(objective, [Found(wider, 0.0)])
            else:
                objective = replace(objective, barred=(*objective.barred, axis))
                found = _sharpest(objective, [best_box(objective, QUICK, wider)])
        return found

    def extend(self, first: Member, null: Null) -> list[Member]:
        """The set that grows from a rule that has beaten chance. Unless its rules are proved,
        each is then sought again given all the others, and they are ordered by their own scores."""
        members = self.forward([first], null)
        if self.prove:
            return members
        for _ in range(2):
            revised = self._revised(members, null)
            shrank, members = len(revised) < len(members), revised
            if not shrank or len(members := self.forward(members, null)) == len(revised):
                break
        members = members or [first]
        return sorted(
            members, key=lambda x: (-self.first.score(x.box), -x.terms[0].sum(), str(x.rule))
        )

    def forward(self, members: list[Member], null: Null) -> list[Member]:
        """Add rules for as long as they pay."""
        while len(members) < (self.settings.max_rules or DEFAULT_RULES) and not self.until():
            member = self._if_it_pays(self.best(members), null, later=bool(members))
            if member is None:
                break
            members = [*members, member]
        return members

    def _revised(self, members: list[Member], null: Null) -> list[Member]:
        """An early rule may have stood in for factors that later rules now account for."""
        if len(members) == 1:
            return members
        members = list(members)
        for member in list(members):
            place = members.index(member)
            others = members[:place] + members[place + 1 :]
            if self.until():
                break
            better = self._if_it_pays(self.best(others, member), null, later=place > 0)
            members[place : place + 1] = [better] if better else []
        return members

    def _if_it_pays(self, member: Member | None, null: Null, later: bool) -> Member | None:
        if member is None:
            return None
        member = replace(member, statistic=member.statistic - LATER_RULE * later)
        box, first = member.box, self.first
        alone = (first.score(box) + first.paid(box)) / first.design_effect(box)
        return member if null.is_beaten_by(member.statistic) and alone > ON_ITS_OWN else None


def _loosened(objective: Likelihood, box: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The box without each condition, or each bound of two, in turn; and that one's axis."""
    space = objective.space
    for slot, condition in enumerate(box):
        number, axis = int(condition[AXIS]), space.axes[condition[AXIS]]
        if not axis.nominal and space.shape(condition) == 2:
            for end, cut in ((LOW, 0), (HIGH, axis.positions)):
                wider = box.copy()
                wider[slot, end] = cut
                yield number, wider
        elif space.variables[axis.column.name] not in objective.limits.required:
            yield number, np.delete(box, slot, axis=0)


def _sharpest(objective: Likelihood, candidates: Sequence[Found]) -> Found:
    """The best of some boxes, once their bounds may lie at any cut."""
    boxes = [sharpened(objective, found.box) for found in candidates if found.score > -np.inf]
    scored = [Found(box, objective.score(box)) for box in boxes]
    return max(scored, key=lambda found: found.score, default=candidates[0])
