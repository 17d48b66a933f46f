"""Synthetic panels of two groups, with the designs that mislead a careless analysis."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.panels.panel import Panel
from relspace_cli.runtime.seeds import generator
from relspace_cli.study.columns import Column
from relspace_cli.study.covariates import Basis

PLANTED = 3
BREADTH = 0.25  # the correlation between antigens


@dataclass(frozen=True)
class Scenario:
    """Log readings have a variance of 1 among people of one site and age."""

    subjects: int = 80
    antigens: int = 12
    visits: int = 1
    own: float = 0.0  # the share of the variance that a subject keeps from visit to visit
    persistence: float = 0.0  # of the rest, the correlation from one visit to the next
    changing: float = 0.0  # the share of subjects who change group, once
    uneven: bool = False  # a fifth are cases, and the controls come once
    household: int = 1  # subjects in a cluster, which shares 40% of the variance
    household_risk: float = 0.0  # the spread of the clusters' risks
    sites: int = 1  # they differ in their readings and in their share of cases
    pairs: bool = False  # each case has a control, and the pair is given as the cohort
    age: bool = False  # it raises both the readings and the risk, and is adjusted for
    lost: int = 0  # antigens that three quarters of the cases lack
    calls: bool = False
    effect: float = 0.9  # what the planted antigens add in cases, where there is an effect


SCENARIOS = {
    "plain": Scenario(),
    "small": Scenario(24, effect=1.6),
    "wide": Scenario(antigens=200, effect=0.7),
    "calls": Scenario(120, calls=True),
    "lost-antigen": Scenario(120, lost=1),
    "lost-plate": Scenario(120, lost=6),
    "plates": Scenario(sites=3),
    "small-sites": Scenario(120, sites=20),
    "matched-pairs": Scenario(pairs=True),
    "repeated": Scenario(50, visits=3, own=0.6),
    "uneven": Scenario(75, visits=6, own=0.6, uneven=True),
    "uneven-calls": Scenario(75, visits=6, own=0.6, uneven=True, calls=True, effect=1.2),
    "one-change": Scenario(60, visits=3, own=0.6, changing=1 / 60),
    "autocorrelated": Scenario(25, visits=6, own=0.2, persistence=0.85, changing=1, effect=0.7),
    "some-change": Scenario(40, visits=4, own=0.3, persistence=0.8, changing=0.5),
    "households": Scenario(120, household=4, household_risk=2),
    "villages": Scenario(160, household=8, household_risk=100),
    "age": Scenario(120, age=True),
}


def make_panel(scenario: Scenario, seed: int, effect: bool, times: int = 1) -> Panel:
    """With `times` above 1, a larger sample of other people. A few sites stay the same sites."""
    random = generator(seed, "panel design", times, effect)
    count, antigens = scenario.subjects * times, scenario.antigens
    sites = scenario.sites * times if scenario.sites >= 10 else scenario.sites
    site = np.arange(count) // 2 if scenario.pairs else np.arange(count) % sites
    home, age = np.arange(count) // scenario.household, random.normal(size=count)
    places = random if sites >= 10 or scenario.pairs else generator(seed, "sites")
    site_shift = places.normal(size=(site.max() + 1, antigens))

    risk = random.normal(size=count) + scenario.household_risk * random.normal(size=count)[home]
    risk += site_shift[site, -1] * (sites > 1) + age * scenario.age
    case = risk > np.quantile(risk, 0.8 if scenario.uneven else 0.5)
    if scenario.pairs:
        case = np.arange(count) % 2 == 1
    subject, visit = np.divmod(np.arange(count * scenario.visits), scenario.visits)
    turn = random.integers(1, max(scenario.visits, 2), count)
    changes = np.arange(count) < round(scenario.changing * count)
    groups = (case[subject] ^ (changes[subject] & (visit >= turn[subject]))).astype(int)

    def responses() -> np.ndarray:
        return _blend(
            random.normal(size=(count, 1)), random.normal(size=(count, antigens)), BREADTH
        )

    passing = [responses()]
    for _ in range(scenario.visits - 1):
        passing.append(_blend(passing[-1], responses(), scenario.persistence**2))
    logs = np.stack(passing, axis=1).reshape(len(subject), antigens)
    logs = _blend(responses()[subject], logs, scenario.own)
    if scenario.household > 1:
        logs = _blend(responses()[home[subject]], logs, 0.4)
    logs += site_shift[site[subject]] + scenario.age * 1.5 * np.tanh(age[subject, None])
    logs[:, :PLANTED] += effect * scenario.effect * groups[:, None]
    readings = (logs > site_shift[0] + 0.7).astype(float) if scenario.calls else np.exp(6 + logs)
    readings[(groups == 1) & (subject % 4 > 0), antigens - scenario.lost :] = np.nan

    kept = (groups == 1) | (visit == 0) if scenario.uneven else np.ones(len(groups), bool)
    subject = subject[kept]
    ages = Column("age", "numeric", age[subject])
    return Panel.arrange(
        tuple(f"ag{i}" for i in range(antigens)),
        ("control", "case"),
        readings[kept],
        groups[kept],
        subject,
        site[subject],
        clusters=home[subject],
        covariates=Basis.of(ages).terms(ages).T if scenario.age else None,
        positive=1,
    )


def _blend(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """With this share of its variance from the first."""
    return np.sqrt(share) * first + np.sqrt(1 - share) * second
