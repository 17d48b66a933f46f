"""The error rates of `screen-variables` and of the leak test, on synthetic studies.

Each design is drawn with no variable that matters, and again with one that does. The rival is the
usual first look: a rank-sum or chi-squared test of each variable, with Bonferroni's correction.
Exits with 1 if false findings exceed 5% by more than sampling error allows.
"""

import argparse
import sys
from dataclasses import dataclass

import joblib
import numpy as np
from scipy import special, stats

from benchmarks.measure import print_table
from relspace_cli.rules.screening.association import associate
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.study.columns import Column
from relspace_cli.study.design import Design
from relspace_cli.study.leaks import find_leaks
from relspace_cli.study.outcomes.kinds import KINDS
from relspace_cli.study.study import Study

PERMUTATIONS = 39


@dataclass(frozen=True)
class Plan:
    kind: str = "binary"
    people: int = 1500
    visits: int = 1
    intercept: float = -1.7
    effect: float = 0.6  # of the real variable's top third, on the scale of the linear predictor
    frailty: float = 0.0  # standard deviations on that scale
    between_houses: float = 0.0
    between_periods: float = 0.0
    between_sites: float = 0.0
    tested: tuple[float, float] = (0.8, 0.8)  # the shares of the healthy and the sick
    age: float = 0.0  # the slope of a covariate, which the variable `fixed` follows
    weighted: bool = False


PLANS = {
    "Independent rows": Plan(),
    "Rare outcome": Plan(people=3000, intercept=-3.9, effect=1.0),
    "Mainly the sick are tested": Plan(intercept=-2.5, effect=0.8, tested=(0.1, 0.9)),
    "Mainly the healthy are tested": Plan(tested=(0.9, 0.15)),
    "The sick are tested, repeated visits": Plan(
        people=150, visits=10, frailty=1, tested=(0.1, 0.9)
    ),
    "Sites differ": Plan(between_sites=1),
    "Repeated visits": Plan(people=150, visits=10, frailty=1),
    "30 households": Plan(people=300, visits=5, frailty=1, between_houses=0.6),
    "20 periods": Plan(people=100, visits=20, between_periods=0.8),
    "Adjusted for age": Plan(age=1),
    "Sampling weights": Plan(weighted=True),
    "Overdispersed counts": Plan("count", 150, 10, -0.5, 0.3, frailty=0.8),
    "Survival": Plan("survival", 600, intercept=-0.5, effect=0.5),
    "Skewed measurement": Plan("continuous", 150, 5, effect=0.3, frailty=0.5),
    "Matched sets": Plan("matched", 600, effect=0.8),
}


def draw(plan, effect, rng):
    person = np.repeat(np.arange(plan.people), plan.visits)
    rows = len(person)
    house, period, site = person % 30, np.arange(rows) % 20, person % 3
    age, real = rng.normal(size=plan.people)[person], rng.random(rows)
    linear = plan.intercept + effect * (real > 2 / 3) + plan.age * age
    linear += plan.between_sites * (site - 1)
    for spread, unit in (
        (plan.frailty, person),
        (plan.between_houses, house),
        (plan.between_periods, period),
    ):
        linear += rng.normal(0, spread, unit.max() + 1)[unit]
    values, time = _outcome(plan.kind, linear, rng)
    sick = values > np.median(values) if plan.kind == "continuous" else values > 0
    tested = rng.random(rows) < np.array(plan.tested)[1 * sick]
    numbers = {
        "real": real,
        "fixed": age + rng.normal(0, 0.5, plan.people)[person],
        "of house": rng.random(30)[house],
        "of period": rng.random(20)[period],
        "of site": site + rng.random(rows),
        "laboratory": np.where(tested, rng.normal(size=plan.people)[person], np.nan),
    }
    variables = {name: Column(name, "numeric", x) for name, x in numbers.items()}
    variables["level"] = Column("level", "nominal", rng.integers(6, size=rows) * 1.0, (*"abcdef",))
    matched = person // 3 if plan.kind == "matched" else None
    design = Design(
        subjects=person,
        clusters=house if plan.between_houses else person if matched is None else matched,
        cohort=Column("site", "nominal", site * float(matched is None), (*"xyz",)),
        periods=period if plan.between_periods else None,
        matched=matched,
        weights=rng.lognormal(0, 0.7, rows) if plan.weighted else None,
    )
    outcome = KINDS[plan.kind](Column("y", "numeric", values), values, time)
    covariates = {"age": Column("age", "numeric", age)} if plan.age else {}
    return Study(variables, outcome, design, np.ones(rows, bool), covariates), sick


def _outcome(kind, linear, rng):
    rows = len(linear)
    if kind == "count":
        time = rng.uniform(0.2, 2, rows)
        return rng.poisson(time * np.exp(linear) * rng.gamma(2, 0.5, rows)) * 1.0, time
    if kind == "survival":
        onset, lost = rng.exponential(np.exp(-linear)), rng.uniform(0, 3, rows)
        return (onset <= lost) * 1.0, np.ceil(20 * np.minimum(onset, lost))
    if kind == "continuous":
        return np.exp(linear + rng.normal(size=rows)), None
    if kind == "matched":
        utility = (linear + rng.gumbel(size=rows)).reshape(-1, 3)
        return (utility == utility.max(axis=1, keepdims=True)).ravel() * 1.0, None
    return (rng.random(rows) < special.expit(linear)) * 1.0, None


def trial(name, planted, seed, number):
    """Whether screening, and then the rival, find the real variable, or else any at all."""
    plan = PLANS[name]
    rng = generator(seed, f"screening {name}", planted, number)
    study, sick = draw(plan, plan.effect * planted, rng)
    found = associate(study, PERMUTATIONS, number, Runner())
    names = ["real"] if planted else list(found)
    return (
        any(found[x].values.p_adjusted <= ALPHA for x in names),
        any(_plain_p(study.variables[x], sick) <= ALPHA / len(found) for x in names),
        found["laboratory"].values.p <= ALPHA,
        bool(find_leaks(study)),
    )


def _plain_p(column, sick):
    if column.kind == "nominal":
        return stats.chi2_contingency(stats.contingency.crosstab(column.values, sick).count).pvalue
    return stats.ranksums(*(column.values[x & ~column.missing] for x in (sick, ~sick))).pvalue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="with no effect, for each design")
    parser.add_argument("--seed", type=int, default=2011)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count())
    options = parser.parse_args()
    rows, broken = [], False
    for name in PLANS:
        null, planted = (
            np.array(
                joblib.Parallel(options.jobs)(
                    joblib.delayed(trial)(name, effect, options.seed, x) for x in range(count)
                )
            )
            for effect, count in ((0, options.studies), (1, options.studies // 4))
        )
        false, rival, laboratory, leaks = null.sum(axis=0).tolist()
        worst = stats.binomtest(max(false, laboratory, leaks), len(null), ALPHA, "greater")
        missed = worst.pvalue < 0.01 / len(PLANS)
        broken |= bool(missed)
        shares = [f"{x / len(null):.1%}" for x in (false, rival, laboratory, leaks)]
        power = [f"{x:.0%}" for x in planted[:, :2].mean(axis=0)]
        rows.append((f"{name} MISSED" if missed else name, *shares, *power))
    header = ("Design", "False", "Rival's", "False laboratory value", "Leak", "Found", "Rival's")
    print_table("Screening: false findings, and the real variable found", header, rows)
    return broken


if __name__ == "__main__":
    sys.exit(main())
