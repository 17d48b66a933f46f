"""Synthetic studies in which the rule `x >= 1` has a known effect.

Each design takes a generator and the effect on the additive scale, and gives the columns of a
table. Effects are multiplicative and whatever else varies has a mean of 1, so the planted ratio is
also the true marginal one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from relspace_cli.config.conditions import Condition
from relspace_cli.study.columns import Column
from relspace_cli.study.design import Design
from relspace_cli.study.outcomes.kinds import KINDS
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

RULE = Rule((Condition(variable="x", min=1),))


@dataclass(frozen=True)
class Scenario:
    kind: str
    draw: Callable
    effect: float  # planted, as a ratio or a difference; a fall is sought with `direction: low`

    @property
    def value(self):
        return self.effect if self.kind == "continuous" else np.log(self.effect)

    @property
    def direction(self):
        return "high" if self.value > 0 else "low"

    def study(self, table):
        rows = len(table["y"])
        person, site = table.get("person", np.arange(rows)), table.get("site", np.zeros(rows, int))
        design = Design(
            subjects=person,
            clusters=table.get("house", table.get("set", person)),
            cohort=Column("site", "nominal", site * 1.0, tuple(map(str, range(site.max() + 1)))),
            periods=table.get("period"),
            matched=table.get("set"),
            weights=table.get("weight"),
        )
        x, y, age = (
            Column(name, "numeric", table.get(name, site) * 1.0) for name in ("x", "y", "age")
        )
        outcome = KINDS[self.kind](y, y.values, table.get("time"), self.direction)
        covariates = {"age": age} if "age" in table else {}
        return Study({"x": x}, outcome, design, np.ones(rows, bool), covariates)


def frailty(rng, units, spread):
    """From 1 - spread to 1 + 2 spread, and skewed to the right."""
    return 1 + spread * (3 * rng.beta(1, 2, units) - 1)


def events(rng, risk):
    return rng.random(len(risk)) < risk


def independent(rng, value, rows=1000, inside=300, risk=0.1):
    x = np.arange(rows) < inside
    return {"x": x, "y": events(rng, risk * np.exp(value * x))}


def unmeasured(rng, value):
    """Mainly the sick are tested, and most results meet the rule."""
    sick = rng.random(2000) < 0.3
    x, tested = rng.random(2000) < 0.7, rng.random(2000) < np.where(sick, 0.9, 0.2)
    y = events(rng, np.where(sick, 0.2, 0.02) * np.exp(value * x))
    return {"x": np.where(tested, x, np.nan), "y": y}


def confounded(rng, value, rows=1500, missing=0.0):
    age = rng.gamma(3, 12, rows)
    x = events(rng, expit((age - 45) / 10))
    y = events(rng, (0.02 + 0.45 * expit((age - 55) / 8)) * np.exp(value * x))
    return {"x": x, "y": y, "age": np.where(rng.random(rows) < missing, np.nan, age)}


def sites(rng, value, count=6, idle=0):
    """In the last `idle` sites the rule has no effect."""
    site = np.arange(500 * count) % count
    value = np.where(site < count - idle, value, 0)
    x = events(rng, 0.05 + 0.1 * site)
    return {"x": x, "y": events(rng, (0.02 + 0.04 * site) * np.exp(value * x)), "site": site}


def repeated(rng, value, people=300, inside=100, risk=0.15, spread=1.0):
    person = np.repeat(np.arange(people), rng.integers(4, 17, people))
    x = person < inside
    own = frailty(rng, people, spread)[person]
    return {"x": x, "y": events(rng, risk * own * np.exp(value * x)), "person": person}


def fixed_outcome(rng, value, inside, risk=0.2):
    """Ten rows a person, which all say the same."""
    person = np.repeat(np.arange(100), 10)
    table = independent(rng, value, 100, inside, risk)
    return {name: values[person] for name, values in table.items()} | {"person": person}


def within_subjects(rng, value):
    person = np.repeat(np.arange(100), 10)
    x = rng.random(1000) < 0.3
    risk = 0.2 * frailty(rng, 100, 1)[person] * np.exp(value * x)
    return {"x": x, "y": events(rng, risk), "person": person}


def periods(rng, value, count=20, inside=10, of="period", spread=0.6):
    person, period = divmod(np.arange(300 * count), count)
    x = {
        "period": period < inside,
        "person": person < 100,
        "both": (period < inside) & (person < 150),
    }[of]
    risk = 0.1 * frailty(rng, 300, 0.5)[person] * frailty(rng, count, spread)[period]
    return {"x": x, "y": events(rng, risk * np.exp(value * x)), "person": person, "period": period}


def households(rng, value, count=60, inside=20, people=8):
    house = np.repeat(np.arange(count), rng.integers(people // 2, people * 3 // 2 + 1, count))
    person = np.repeat(np.arange(len(house)), 3)
    x = house[person] < inside if inside else (rng.random(len(house)) < 0.3)[person]
    own = (frailty(rng, count, 0.7)[house] * frailty(rng, len(house), 0.3))[person]
    y = events(rng, 0.12 * own * np.exp(value * x))
    return {"x": x, "y": y, "person": person, "house": house[person]}


def survey(rng, value):
    """40 areas. Those at high risk are oversampled, and the more so if they meet the rule."""
    house = np.repeat(np.arange(40), 200)
    x, high = rng.random(8000) < frailty(rng, 40, 0.8)[house] * 0.3, rng.random(8000) < 0.2
    y = events(rng, np.where(high, 0.25, 0.07) * frailty(rng, 40, 0.5)[house] * np.exp(value * x))
    chance = np.where(high, np.where(x, 0.8, 0.4), 0.2)
    table, drawn = {"x": x, "y": y, "house": house, "weight": 1 / chance}, events(rng, chance)
    return {name: values[drawn] for name, values in table.items()}


def counts(rng, value, people=400, inside=100, visits=1, shape=1.0, zeros=0.0):
    person = np.repeat(np.arange(people), visits)
    x, time = person < inside, rng.uniform(0.2, 2, len(person))
    own = rng.gamma(shape, 1 / shape, people) * (rng.random(people) >= zeros)
    y = rng.poisson(1.5 * time * own[person] * np.exp(value * x))
    return {"x": x, "y": y, "time": time, "person": person}


def survival(rng, value, rows=500, inside=150, steps=None, censoring=1.0, adjusted=False):
    age = rng.normal(size=rows)
    x = events(rng, expit(1.5 * age - 1)) if adjusted else np.arange(rows) < inside
    onset = (rng.exponential(size=rows) / np.exp(value * x + 0.7 * age * adjusted)) ** 0.7
    end = rng.exponential(1 / (censoring**x * np.exp(0.5 * age * adjusted)))
    if steps:  # seen at visits only
        onset, end = np.ceil(onset * steps), np.ceil(end * steps)
    table = {"x": x, "y": onset <= end, "time": np.minimum(onset, end)}
    return table | ({"age": age} if adjusted else {})


def measurement(rng, value, people=400, inside=100, visits=1, sigma=0.0, outliers=0.0):
    person = np.repeat(np.arange(people), visits)
    x = person < inside
    noise = (rng.normal(size=people)[person] + rng.normal(size=len(x))) / np.sqrt(2)
    if sigma:  # log-normal, with a mean of 1 outside
        y = np.exp(sigma * noise - sigma**2 / 2) * (1 + value * x)
    else:
        y = value * x + noise * np.where(rng.random(len(x)) < outliers, 20, 1)
    return {"x": x, "y": y, "person": person}


def matched(rng, value, sets=100, cases=1, controls=2, adjusted=False):
    """Each set is drawn from 200 people who are alike."""
    shared, age = rng.normal(size=(sets, 1)), rng.normal(size=(sets, 200))
    x = rng.random(age.shape) < expit(shared - 1 + age * adjusted)
    ill = rng.random(age.shape) < expit(0.5 * shared - 1 + value * x + 0.7 * age * adjusted)
    kept = np.where(ill, ill.cumsum(axis=1) <= cases, (~ill).cumsum(axis=1) <= controls)
    table = {"x": x[kept], "y": ill[kept], "set": np.nonzero(kept)[0]}
    return table | ({"age": age[kept]} if adjusted else {})


def _of(kind, draw, effect, **settings):
    return Scenario(kind, partial(draw, **settings), effect)


SCENARIOS = {
    "Independent rows": _of("binary", independent, 1.6),
    "10 rows inside": _of("binary", independent, 4, inside=10),
    "10 rows outside": _of("binary", independent, 3, inside=990, risk=0.2),
    "A protective rule": _of("binary", independent, 0.5),
    "Mainly the sick are tested": _of("binary", unmeasured, 1.6),
    "Confounding by age": _of("binary", confounded, 1.6),
    "The same in 200 rows": _of("binary", confounded, 2, rows=200),
    "The same, 30% of ages missing": _of("binary", confounded, 1.6, missing=0.3),
    "Confounding by site": _of("binary", sites, 1.3),
    "Repeated subjects": _of("binary", repeated, 1.4),
    "A rule that varies within subjects": _of("binary", within_subjects, 1.4),
    "5 subjects inside": _of("binary", repeated, 2.2, people=100, inside=5),
    "8 subjects inside": _of("binary", repeated, 2.2, people=100, inside=8),
    "5 subjects outside": _of("binary", repeated, 2.2, people=100, inside=95),
    "5 inside, one outcome each": _of("binary", fixed_outcome, 4.5, inside=5),
    "8 inside, one outcome each": _of("binary", fixed_outcome, 4, inside=8),
    "5 outside, one outcome each": _of("binary", fixed_outcome, 4, inside=95),
    "8 outside, one outcome each": _of("binary", fixed_outcome, 4, inside=92),
    "10 of 20 periods": _of("binary", periods, 1.7),
    "5 of 20 periods": _of("binary", periods, 1.7, inside=5),
    "Half the people in 3 of 20 periods": _of("binary", periods, 2, inside=3, of="both"),
    "A third of the people, 20 periods": _of("binary", periods, 1.3, of="person"),
    "A third of the people, 3 periods": _of("binary", periods, 1.7, count=3, of="person"),
    "20 of 60 households": _of("binary", households, 1.6),
    "5 of 30 villages": _of("binary", households, 2, count=30, inside=5, people=30),
    "People within 4 villages": _of("binary", households, 1.5, count=4, inside=0, people=100),
    "A weighted survey": _of("binary", survey, 1.4),
    "Overdispersed counts": _of("count", counts, 1.5),
    "Counts, 70% never affected": _of("count", counts, 2, zeros=0.7),
    "The same, protective": _of("count", counts, 0.5, zeros=0.7),
    "Counts, repeated subjects": _of("count", counts, 1.5, people=200, inside=60, visits=6),
    "Counts, 8 subjects inside": _of("count", counts, 3, people=100, inside=8, visits=6),
    "Survival": _of("survival", survival, 1.4),
    "Survival, heavy ties": _of("survival", survival, 1.4, steps=3),
    "Survival, censored sooner inside": _of("survival", survival, 1.6, censoring=4),
    "The same, and confounded": _of("survival", survival, 1.7, censoring=3, adjusted=True),
    "Survival, 10 inside": _of("survival", survival, 3, inside=10),
    "A normal measurement": _of("continuous", measurement, 0.3),
    "Log-normal": _of("continuous", measurement, 0.8, sigma=1.5),
    "Log-normal, low": _of("continuous", measurement, -0.6, sigma=1.5),
    "1% of wild values": _of("continuous", measurement, 0.6, outliers=0.01),
    "Measurements, 8 subjects inside": _of(
        "continuous", measurement, 0.9, people=100, inside=8, visits=6
    ),
    "Matched, 1 to 2": _of("matched", matched, 2),
    "30 matched pairs": _of("matched", matched, 4, sets=30, controls=1),
    "Matched, 3 to 5": _of("matched", matched, 2, sets=30, cases=3, controls=5),
    "Matched, and confounded": _of("matched", matched, 2, sets=150, adjusted=True),
}

SITES = {
    "2 sites that agree": _of("binary", sites, 3, count=2),
    "6 sites that agree": _of("binary", sites, 2.3),
    "6 sites, 1 with no effect": _of("binary", sites, 2.3, idle=1),
}
