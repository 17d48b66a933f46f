"""Synthetic studies with known rules, for the calibration of the default objective."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import special

from relspace_cli.config.data import DataConfig
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.tables.frames import frame_table
from relspace_cli.tables.roles import DataReader, make_study


@dataclass(frozen=True)
class Design:
    """`rules` are pandas queries. Every variable that they do not name is noise."""

    rows: int
    rules: tuple[str, ...]
    effect: float  # odds, rate or hazard ratio; for a measurement, a shift in standard deviations
    risk: float | tuple[float, ...] = 0.1  # outside the rules, at each site
    noise: int = 15
    correlation: float = 0.0  # between any two variables
    visits: int = 1  # rows a subject, on average
    household: int = 0  # subjects a cluster
    periods: int = 0
    frailty: float = 0.0  # the standard deviation of the effects of each of those units
    tested: bool = False  # noise is measured mainly in those who have the event
    kind: str = "binary"  # or count, survival, continuous, matched, weighted
    covariates: Callable | None = None  # real variables, in place of synthetic ones
    keys: dict = field(default_factory=dict)

    @property
    def null(self):
        return replace(self, effect=0.0 if self.kind == "continuous" else 1.0)


def draw(design, rng, rows=None):
    """A table, and the keys of the `data` section for it."""
    rows = rows or design.rows
    if design.kind in ("matched", "weighted"):
        return _sampled(design, rng, rows)
    table, shared, keys = _variables(design, rng, rows)
    inside = np.any([table.eval(rule) for rule in design.rules], axis=0)
    risks = np.atleast_1d(design.risk)
    site = rng.integers(len(risks), size=len(table))
    if len(risks) > 1:
        table["site"], keys["cohort"] = site, "site"
        table["proxy"] = rng.normal(2.0 * site).round(2)
    outcome, more = _OUTCOMES[design.kind](design, table, risks[site], inside, shared, rng)
    table["y"] = outcome
    if design.tested:
        unmeasured = rng.random(len(table)) > np.where(outcome > 0, 0.8, 0.25)
        table.loc[unmeasured, ["noise0", "noise1"]] = np.nan
    return table, {"subject": None, **keys, **more, **design.keys}


def study_of(table, keys):
    """Read as a file would be."""
    data = DataConfig(path="", outcome="y", **keys)
    return with_outcome(make_study(DataReader(frame_table(table), data)), data)


def _variables(design, rng, rows):
    """The table, each row's share of the random effects, and the design's keys."""
    if design.covariates:
        real = design.covariates()
        return real.iloc[rng.integers(len(real), size=rows)].reset_index(drop=True), 0.0, {}
    subjects = rows // design.visits
    stays = np.ones(subjects, dtype=int)
    if design.visits > 1 and not design.periods:
        stays = np.ceil(rng.gamma(3, (design.visits - 0.5) / 3, subjects)).astype(int)
    person = np.repeat(np.arange(subjects), design.periods or stays)
    units, columns, keys = [], {}, {}
    if design.visits > 1:
        columns["person"], keys["subject"] = person, "person"
        units.append(person)
    if design.household:
        columns["household"], keys["cluster"] = person // design.household, "household"
        units.append(columns["household"])
    if design.periods:
        columns["year"] = 1990 + np.arange(len(person)) % design.periods
        units.append(columns["year"] - 1990)
    common, levels = rng.normal(size=len(person)), [np.arange(len(person)), *units]

    def normal(level=0):
        own = rng.normal(size=len(person))[levels[level % len(levels)]]
        return np.sqrt(1 - design.correlation) * own + np.sqrt(design.correlation) * common

    columns |= {"a": _uniform(normal()), "b": _uniform(normal(1)), "c": _uniform(normal())}
    columns["exposed"] = np.where(normal() > 0, "yes", "no")
    named = " ".join(design.rules).replace("(", " ").split()
    columns = {x: y for x, y in columns.items() if x in (*named, "person", "household", "year")}
    shapes = (
        lambda x: x.round(2),
        lambda x: np.exp(x).round(2),
        lambda x: np.where(x > 0.3, "yes", "no"),
        lambda x: np.array(list("pqrs"))[(4 * special.ndtr(x)).astype(int)],
        lambda x: (6 * special.ndtr(x)).astype(int),
    )
    columns |= {f"noise{i}": shapes[i % len(shapes)](normal(i)) for i in range(design.noise)}
    shared = sum(rng.normal(0, design.frailty, len(person))[unit] for unit in units)
    return pd.DataFrame(columns), shared, keys


def _uniform(normal):
    return (100 * special.ndtr(normal)).round(1)


def _binary(design, table, risk, inside, shared, rng):
    log_odds = special.logit(risk) + np.log(design.effect) * inside + shared
    return (rng.logistic(size=len(table)) < log_odds) * 1, {}


def _count(design, table, risk, inside, shared, rng):
    """Overdispersed, with a third of the rows unable to have an episode."""
    table["days"] = rng.integers(20, 120, len(table))
    rate = risk / 70 * design.effect**inside * np.exp(shared) * rng.gamma(1.5, 1 / 1.5, len(table))
    counts = rng.poisson(rate * table["days"]) * (rng.random(len(table)) > 1 / 3)
    return counts, {"outcome_type": "count", "time": "days"}


def _survival(design, table, risk, inside, shared, rng):
    """In whole months, with censoring that depends on a noise variable."""
    event = rng.weibull(1.3, len(table)) * 24 / (risk * design.effect**inside) ** (1 / 1.3)
    censoring = rng.exponential(np.where(table["noise0"] > 0, 15, 45)).clip(max=48)
    table["months"] = np.ceil(np.minimum(event, censoring))
    return (event <= censoring) * 1, {"outcome_type": "survival", "time": "months"}


def _continuous(design, table, risk, inside, shared, rng):
    """Log-normal, as parasite densities are, and with one value in 200 typed ten times too high."""
    values = np.exp(design.effect * inside + shared + rng.normal(size=len(table)))
    slips = np.where(rng.random(len(table)) < 0.005, 10, 1)
    return (100 * values * slips).round(1), {"outcome_type": "continuous"}


_OUTCOMES = {"binary": _binary, "count": _count, "survival": _survival, "continuous": _continuous}


def _sampled(design, rng, rows):
    """From a larger population: cases with two controls each, or a survey that favours cases."""
    table, keys = draw(replace(design, kind="binary"), rng, 6 * rows)
    if design.kind == "weighted":
        chance = np.where(table["y"] == 1, 2.0, 1.0) * np.where(table["noise0"] > 0, 2.5, 1.0)
        chance *= rows / chance.sum()
        table = table.assign(weight=1 / chance)[rng.random(len(table)) < chance]
        return table.reset_index(drop=True), keys | {"weight": "weight"}
    sets = []
    for _, alike in table.groupby("noise4"):  # the matching variable
        cases, controls = alike[alike["y"] == 1], alike[alike["y"] == 0]
        count = min(len(cases), len(controls) // 2, rows // 18)
        numbers = sum(map(len, sets)) + np.r_[np.arange(count), np.arange(2 * count) // 2]
        sets.append(pd.concat([cases[:count], controls[: 2 * count]]).assign(set=numbers))
    return pd.concat(sets, ignore_index=True), keys | {"matched": "set"}
