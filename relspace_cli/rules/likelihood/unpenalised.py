"""The paper's z for any outcome: a box's summed residuals over the root of their summed variances.

Its square is the likelihood ratio with no skew and no penalty, against the level expected. With
no penalty there are many local optima, so boxes climb from many random starts.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.bounds import sharpened
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import Climber, Found
from relspace_cli.rules.likelihood.settings import limited_space
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY
from relspace_cli.rules.search.settings import size_in_rows
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.working import Predictors, Residuals
from relspace_cli.study.study import Study

ISLANDS = 16
CLIMBS = 10  # on each island: half from new starts, half from its best box, disturbed
FINALISTS = 6  # whose bounds may then move to any cut
_REFERENCE = 1e12  # times the variance of all the rows: enough to fix the level expected


def z_objective(learning: Study, settings: RulesConfig) -> Likelihood:
    min_size = size_in_rows(settings.min_size, len(learning))
    space, limits = limited_space(learning, settings.model_copy(update={"min_size": min_size}))
    residuals = pooled_residuals(learning)
    reference = _REFERENCE * float(residuals.variance.sum())
    return Likelihood(space, limits, residuals, np.zeros(len(space.axes)), reference=reference)


def pooled_residuals(study: Study) -> Residuals:
    """From the level of all the rows, as in the paper, or of each matched set. A measurement
    keeps its own scale."""
    outcome, weights = study.outcome, study.predictors.weights
    if not outcome.has_events:
        deviations = outcome.values - np.average(outcome.values, weights=weights)
        scores = deviations / np.sqrt(np.average(deviations**2, weights=weights))
        residuals = Residuals.weighted(scores, np.ones(len(study)), np.zeros(len(study)), weights)
        return residuals.reversed() if outcome.direction == "low" else residuals
    strata = study.design.strata if outcome.kind == "matched" else np.zeros(len(study), dtype=int)
    fit = outcome.fit(Predictors(strata, np.empty((0, len(study))), weights))
    return replace(fit.residuals, skew=0.0)


def z_of(residuals: Residuals, inside: np.ndarray) -> float:
    return float(residuals.excess[inside].sum() / np.sqrt(residuals.variance[inside].sum()))


@dataclass(frozen=True, eq=False)
class Restarts:
    """An iterated local search. An island's randomness comes from the seed and its own number."""

    objective: Likelihood
    seed: int

    def best(self, islands: int, runner: Runner, until: Callable[[], bool]) -> Found:
        found = list(runner.stream(Restarts.island, self, range(islands), until=until))
        distinct = {x.box.tobytes(): x for x in found or [self.island(0)] if x.score > -np.inf}
        finalists = sorted(distinct.values(), key=lambda x: -x.score)[:FINALISTS]
        boxes = [sharpened(self.objective, x.box) for x in finalists]
        scored = [Found(box, self.objective.score(box)) for box in boxes]
        return max(scored, key=lambda x: x.score, default=Found(np.empty((0, 3), int), -np.inf))

    def island(self, number: int, climbs: int = CLIMBS) -> Found:
        rng, climber = generator(self.seed, "restarts", number), Climber(self.objective)
        best, most = climber.empty_box(), -np.inf
        for turn in range(climbs):
            box = climber.empty_box() if 2 * turn < climbs else best.copy()
            self._disturb(box, rng)
            if (score := climber.climb(box)) > most:
                best, most = box, score
        if most == -np.inf:
            return Found(best[:0], most)
        box = self.objective.space.unbinned(best)
        return Found(box, self.objective.score(box))

    def _disturb(self, box: np.ndarray, rng: np.random.Generator) -> None:
        """Free the first slot, which climbs first, and put a random condition in the last."""
        rng.shuffle(box)
        box[[0, -1]] = EMPTY
        variables = self.objective.space.binned.axes["variable"]
        free = np.flatnonzero(~np.isin(variables, variables[box[box[:, AXIS] != EMPTY, AXIS]]))
        if len(free) and len(choices := self._simplest[axis := rng.choice(free)]):
            box[-1, :3] = axis, *rng.choice(choices)

    @cached_property
    def _simplest(self) -> list[np.ndarray]:
        """For each axis, the conditions of one level or one bound, on its bins."""
        conditions = []
        for about in self.objective.space.binned.axes:
            bins = int(about["bins"])
            if about["nominal"]:
                pairs = [(level, EMPTY) for level in range(bins)]
            else:
                pairs = [(cut, bins) for cut in range(1, bins) if about["opens"][cut]]
                pairs += [(0, cut) for cut in range(1, bins) if about["closes"][cut]]
            conditions.append(np.array(pairs))
        return conditions
