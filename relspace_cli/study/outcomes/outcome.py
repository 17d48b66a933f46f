"""What every kind of outcome provides."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.stats.effect import Measure
from relspace_cli.stats.groups import Level
from relspace_cli.stats.models import EffectModel
from relspace_cli.stats.sides import Sides
from relspace_cli.stats.variance import Structure
from relspace_cli.stats.working import Fit, Predictors
from relspace_cli.study.columns import Column

Link = Literal["logit", "log", "identity"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """As it stands, the outcome's column and no more: the groups of a panel.

    Each kind of outcome for rules is a subclass.
    """

    column: Column  # as the table has it
    values: np.ndarray  # 1 for an event and 0 for none, a count, or a measurement
    time: np.ndarray | None = None  # person-time or follow-up
    direction: Literal["high", "low"] = "high"  # which way a rule should move the outcome

    kind: ClassVar[str] = "groups"
    link: ClassVar[Link] = "identity"  # of the working model and the risk model
    predicted: ClassVar[str] = "risk"  # what the risk model gives
    measure: ClassVar[Measure] = "risk ratio"  # of an effect
    level_name: ClassVar[str] = "risk"  # what sums up a group of rows
    has_events: ClassVar[bool] = True
    model_name: ClassVar[str] = ""  # for the methods paragraph
    regression: ClassVar[str] = ""  # the same model in a word or two, for tables
    why_no_table: ClassVar[str | None] = "the outcome is not yes or no"  # of 2 x 2 cells

    @classmethod
    def read(cls, column: Column, time: Column | None, used: np.ndarray, data: DataConfig) -> Self:
        """Check the rows in use, which all have a value and a time."""
        return cls(column, column.values)

    def take(self, rows: np.ndarray) -> Self:
        time = None if self.time is None else self.time[rows]
        return replace(self, column=self.column.take(rows), values=self.values[rows], time=time)

    @property
    def predicts_ratio(self) -> bool:
        """Whether the model has no baseline, and so only compares rows with one another."""
        return self.predicted == self.measure

    @property
    def varies(self) -> bool:
        return bool(len(self.values) and self.values.min() < self.values.max())

    @property
    def event_count(self) -> int:
        """The events that an analysis rests on, or their like for an outcome that has none."""
        return int(np.count_nonzero(self.values))

    def fit(self, predictors: Predictors) -> Fit:
        """The working model. Its residuals are positive in the direction sought."""
        fit = self._fit(predictors)
        if self.direction == "low":
            return replace(fit, residuals=fit.residuals.reversed())
        return fit

    def model(self, sides: Sides) -> EffectModel:
        """What gives the effect that is reported."""
        raise NotImplementedError

    def level(self, structure: Structure) -> Level:
        """The risk, rate or mean of these rows, with its interval."""
        raise NotImplementedError

    def events_and_others(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's part in the two totals that sensitivity and specificity are shares of."""
        return self.values, np.ones(len(self.values)) if self.time is None else self.time

    def _fit(self, predictors: Predictors) -> Fit:
        raise UserError(f"column {quote(self.column.name)} holds groups, not an outcome for rules.")


def refuse_rows(wrong: np.ndarray, column: Column, fault: str) -> None:
    """Name the first data row whose value in a numeric column cannot be used."""
    if wrong.any():
        row = int(wrong.argmax())
        raise UserError(
            f"column {quote(column.name)} holds {column.values[row]:g} in data row {row + 1:,}, "
            f"but {fault}. Mend it, or list the value under data.missing."
        )


def check_time(time: Column, events: np.ndarray, used: np.ndarray) -> None:
    refuse_rows(used & (time.values < 0), time, "a time cannot be negative")
    refuse_rows(used & (time.values == 0) & (events > 0), time, "an event needs time at risk")
