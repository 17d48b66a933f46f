"""Synthetic studies with a known truth, on which error rates and recovery are measured."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from relspace_cli.config.conditions import Condition
from relspace_cli.simulate.cohort import FRAILTY, rows_meeting, simulate_variables
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study

Box = tuple[Condition, ...]

PAPER_PEOPLE, PAPER_PREVALENCE = 825, 0.197  # one village, of which half is for learning
LIFT, SHARE = 3.0, 0.08  # of a rule planted at the paper's size
SMALL_RULE = (Condition(variable="subject_0", max=0.5), Condition(variable="row_0", min=0.6))
SMALL_RULE_ODDS = 5.0  # relative to the same subject outside the rule


@dataclass(frozen=True)
class Planted:
    study: Study
    events: np.ndarray
    boxes: tuple[Box, ...]  # where risk is raised


@dataclass(frozen=True)
class Design:
    """How the rows of a small study depend on each other."""

    subjects: int
    mean_rows: int = 1  # of a subject; above 1, the numbers are unequal
    frailty: float = 0.0  # the standard deviation of subjects' own log odds
    stay_effect: float = 0.0  # the log odds added when a subject has e times as many rows
    risks: tuple[float, ...] = (0.15,)  # of each cohort


def small_study(design: Design, effect: bool, rng: np.random.Generator) -> Planted:
    """Twelve independent variables: fixed for a subject, drifting over time, or new in each row.

    Only `SMALL_RULE` can matter, but two other variables tell the cohorts apart.
    """
    count = design.subjects
    stay = np.ones(count, dtype=int)
    if design.mean_rows > 1:
        stay = np.ceil(rng.gamma(1.6, design.mean_rows / 1.6, count)).astype(int)
    who = np.repeat(np.arange(count), stay)
    visit = np.arange(len(who)) - (np.cumsum(stay) - stay)[who]
    cohort = rng.integers(len(design.risks), size=count)[who]

    def drift() -> np.ndarray:  # wraps round, so that its value says nothing of a stay's length
        return (rng.random(count)[who] + visit / (4 * design.mean_rows)) % 1

    numbers = {
        **{f"subject_{i}": rng.random(count)[who] for i in range(3)},
        **{f"row_{i}": rng.random(len(who)) for i in range(4)},
        **{f"drift_{i}": drift() for i in range(2)},
        "site_marker": rng.normal(cohort),
    }
    numbers["row_3"][rng.random(len(who)) < 0.1 + 0.8 * cohort / len(design.risks)] = np.nan
    variables = {name: Column(name, "numeric", values.round(3)) for name, values in numbers.items()}
    for name, codes in (
        ("subject_type", rng.integers(5, size=count)[who]),
        ("row_type", rng.integers(5, size=len(who))),
    ):
        variables[name] = Column(name, "nominal", codes * 1.0, tuple("abcde"))

    log_odds = special.logit(design.risks)[cohort]
    if effect:
        inside = np.all([variables[part.variable].meets(part) for part in SMALL_RULE], axis=0)
        log_odds += np.log(SMALL_RULE_ODDS) * inside
    own = rng.normal(design.stay_effect * np.log(stay / design.mean_rows), design.frailty)
    spells = design.frailty * np.sin(8 * np.pi * drift())  # neighbouring rows are more alike
    events = rng.logistic(size=len(who)) < log_odds + own[who] + spells
    return Planted(_study(variables, events, who, cohort), events, (SMALL_RULE,) * effect)


def paper_study(shape: str, repeated: bool, prevalence: float, rng: np.random.Generator) -> Planted:
    """One village's worth of the synthetic cohort, with boxes of one of the `SHAPES`."""
    table = simulate_variables(PAPER_PEOPLE, rng)
    boxes = SHAPES[shape](table, rng)
    inside = np.any([rows_meeting(table, box) for box in boxes], axis=0)
    share = inside.mean()
    risks = prevalence * np.array([(1 - LIFT * share) / (1 - share), LIFT])

    who = pd.factorize(table.pop("person"))[0] if repeated else np.arange(len(table))
    frailty = FRAILTY * repeated
    log_odds = _log_odds(risks, frailty)[inside * 1] + rng.normal(0, frailty, len(who))[who]
    events = rng.logistic(size=len(who)) < log_odds
    cohort = pd.factorize(table.pop("village"))[0]
    variables = {name: _column(table[name]) for name in sorted(set(table) - {"person"})}
    return Planted(_study(variables, events, who, cohort), events, boxes)


def _like_the_papers(table: pd.DataFrame, _rng: np.random.Generator) -> tuple[Box, ...]:
    rest = (
        Condition(variable="haemoglobin", levels=("AA",)),
        Condition(variable="year", max=2003),
    )
    return (_sized(table, rest, "age", 1),)


def _person_level(table: pd.DataFrame, _rng: np.random.Generator) -> tuple[Box, ...]:
    rest = (
        Condition(variable="sex", levels=("female",)),
        Condition(variable="blood_group", levels=("O",)),
    )
    return (_sized(table, rest, "relatedness_pedigree", 0),)


def _checkerboard(table: pd.DataFrame, rng: np.random.Generator) -> tuple[Box, ...]:
    """One box in each row and column of a 4 x 4 board, so neither variable matters alone."""
    names = ("days_present", "rainfall")
    for name in names:
        table[name] = rng.integers(100, size=len(table))
    return tuple(
        tuple(
            Condition(variable=name, min=25 * place, max=25 * place + 24)
            for name, place in zip(names, square, strict=True)
        )
        for square in enumerate((1, 3, 0, 2))
    )


SHAPES = {"mixed": _like_the_papers, "person": _person_level, "checkerboard": _checkerboard}


def _sized(table: pd.DataFrame, rest: Box, name: str, low: float) -> Box:
    """Add the range from `low` upwards that leaves `SHARE` of the rows."""
    values = np.sort(table[name][rows_meeting(table, (*rest, Condition(variable=name, min=low)))])
    high = values[min(len(values) - 1, round(SHARE * len(table)))]
    return (*rest, Condition(variable=name, min=low, max=high))


def _log_odds(risks: np.ndarray, frailty: float) -> np.ndarray:
    """The log odds that give these risks on average over people."""
    grid = np.linspace(-10, 10, 2001)
    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    return np.interp(
        risks, special.expit(grid[:, None] + frailty * nodes) @ weights / weights.sum(), grid
    )


def _column(values: pd.Series) -> Column:
    if pd.api.types.is_numeric_dtype(values):
        return Column(values.name, "numeric", values.to_numpy(float, na_value=np.nan))
    codes, levels = pd.factorize(values, sort=True)
    return Column(values.name, "nominal", np.where(codes < 0, np.nan, codes), tuple(levels))


def _study(
    variables: Mapping[str, Column], events: np.ndarray, who: np.ndarray, cohort: np.ndarray
) -> Study:
    sites = tuple(f"site {number + 1}" for number in range(cohort.max() + 1))
    return Study(
        variables=dict(variables),
        outcome=Column("event", "nominal", events * 1.0, ("0", "1")),
        subjects=who,
        cohort=Column("site", "nominal", cohort * 1.0, sites),
        used=np.ones(len(who), dtype=bool),
    )
