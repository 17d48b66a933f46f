"""The kinds of outcome that `data.outcome_type` can name.

Each has a module of its name under study/outcomes, with a class of that name.
"""

from typing import Literal, NamedTuple

OutcomeName = Literal["binary", "count", "survival", "continuous"]


class OutcomeType(NamedTuple):
    numeric: bool  # its column holds an amount, and not an event for `data.positive` to name
    time: Literal["required", "optional", "refused"]  # `data.time`
    noun: str
    purpose: str
    working_model: str  # for the methods paragraph


OUTCOME_TYPES = {
    "binary": OutcomeType(
        numeric=False,
        time="refused",
        noun="event",
        purpose="an event, for risk ratios",
        working_model="a logistic model",
    ),
    "count": OutcomeType(
        numeric=True,
        time="optional",
        noun="count",
        purpose="a count, for rate ratios",
        working_model="a negative binomial model",
    ),
    "survival": OutcomeType(
        numeric=False,
        time="required",
        noun="event",
        purpose="the time to an event, for hazard ratios",
        working_model="a Cox model",
    ),
    "continuous": OutcomeType(
        numeric=True,
        time="refused",
        noun="measurement",
        purpose="a measurement, for mean differences",
        working_model="a linear model of the outcome's normal scores",
    ),
}
