"""An event that each row has or has not."""

from typing import ClassVar, Self

import numpy as np

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, config_key, listing, quote
from relspace_cli.stats import groups
from relspace_cli.stats.groups import Level
from relspace_cli.stats.models import EffectModel, RiskRatioModel
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure
from relspace_cli.stats.working import Fit, Predictors, Residuals, solve
from relspace_cli.study.columns import Column
from relspace_cli.study.levels import YES_NO
from relspace_cli.study.outcomes.outcome import Link, Outcome

_CERTAIN = 1e-6  # the risk in a stratum that has no event


class Binary(Outcome):
    kind = "binary"
    link: ClassVar[Link] = "logit"
    model_name = "Poisson regression of the yes/no outcome (Zou 2004)"
    regression = "modified Poisson"
    why_no_table: ClassVar[str | None] = None

    @classmethod
    def read(cls, column: Column, time: Column | None, used: np.ndarray, data: DataConfig) -> Self:
        return cls(column, find_events(column, used, data) * 1.0, direction=data.direction)

    @classmethod
    def of(cls, events: np.ndarray, name: str = "y") -> Self:
        return cls(Column(name, "nominal", events * 1.0, ("0", "1")), events * 1.0)

    @property
    def event_count(self) -> int:
        """The rarer class, since that is what limits an analysis."""
        events = int(self.values.sum())
        return min(events, len(self.values) - events)

    def model(self, sides: Sides) -> EffectModel:
        return RiskRatioModel(self.values, sides)

    def level(self, structure: Structure) -> Level:
        return groups.risk(self.values, structure)

    def events_and_others(self) -> tuple[np.ndarray, np.ndarray]:
        return self.values, 1 - self.values

    def _fit(self, predictors: Predictors) -> Fit:
        """Logistic regression."""

        def derivatives(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            risk = 1 / (1 + np.exp(-log_odds))
            return self.values - risk, risk * (1 - risk)

        crude = predictors.totals(self.values) / predictors.totals(np.ones(1))
        crude = crude.clip(_CERTAIN, 1 - _CERTAIN)
        solution = solve(predictors, derivatives, np.log(crude / (1 - crude)))
        excess, variance = derivatives(solution.linear)
        risk = self.values - excess
        third = variance * (1 - 2 * risk)
        return Fit(Residuals.weighted(excess, variance, third, predictors.weights), risk, solution)


def find_events(
    outcome: Column, used: np.ndarray, data: DataConfig, all_may_be_events: bool = False
) -> np.ndarray:
    """The rows whose outcome is the target. Used rows must hold both events and others."""
    with config_key("data.positive"):
        if isinstance(data.positive, Range):
            events = outcome.within(data.positive)
        elif data.positive:
            events = outcome.among(
                tuple(level for name in data.positive for level in data.groups.get(name, (name,)))
            )
        else:
            events = _yes_rows(outcome, used)
    if (events[used].all() and not all_may_be_events) or not events[used].any():
        raise UserError(
            f"column {quote(outcome.name)} has only one class: "
            f"{'every' if events[used].any() else 'no'} row in use is an event. "
            "Check data.outcome, data.positive and data.where."
        )
    return events


def _yes_rows(outcome: Column, used: np.ndarray) -> np.ndarray:
    levels = [outcome.levels[code] for code in np.unique(outcome.codes[used])]
    words = [YES_NO.get(level.casefold()) for level in levels]
    if None in words and len(levels) > 1:
        raise UserError(
            f"column {quote(outcome.name)} holds {listing(levels)}, not 0/1, yes/no or "
            "true/false. Say which of them is the event."
        )
    return outcome.among(tuple(x for x, word in zip(levels, words, strict=True) if word == "yes"))
