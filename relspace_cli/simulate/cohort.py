"""A synthetic study with the design of Loucoubar et al. (2011): two villages, by trimester.

Only the design is borrowed. The effects are made up, and are not tuned to the paper's results.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from relspace_cli.config.conditions import Condition
from relspace_cli.runtime.seeds import generator

FIRST_YEAR, TRIMESTERS = 1990, 76
VILLAGES = ("Riverside", "Upland")

# Where the planted rules overlap, the first one holds.
PLANTED = (
    (
        Condition(variable="age", min=1, max=6),
        Condition(variable="haemoglobin", levels=("AA",)),
        Condition(variable="year", max=2003),
    ),
    (
        Condition(variable="bednet", levels=("no",)),
        Condition(variable="distance_to_water", max=200),
        Condition(variable="trimester", min=3),
    ),
)
FRAILTY = 0.6  # the standard deviation of people's own log odds, log rate, log hazard or log mean
DAYS_A_YEAR = 365.25
LOG_DENSITY_SD = 1.0  # between one person's visits

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class OutcomeModel:
    """How one kind of outcome is drawn. Its levels are those of a person of median frailty."""

    measure: str
    inside: tuple[float, float]  # the level in each planted rule
    outside: float
    without_effects: float
    roles: dict[str, str]  # the keys of a config's `data` section that name its columns
    draw: Callable[[pd.DataFrame, np.ndarray, np.ndarray, np.random.Generator], Columns]


def _attack(
    table: pd.DataFrame, risk: np.ndarray, frailty: np.ndarray, rng: np.random.Generator
) -> Columns:
    log_odds = np.log(risk / (1 - risk)) + frailty
    return {"attack": (rng.logistic(size=len(table)) < log_odds).astype(int)}


def _episodes(
    table: pd.DataFrame, rate: np.ndarray, frailty: np.ndarray, rng: np.random.Generator
) -> Columns:
    years = table["days_present"].to_numpy() / DAYS_A_YEAR
    return {"episodes": rng.poisson(rate * np.exp(frailty) * years)}


def _first_attack(
    table: pd.DataFrame, hazard: np.ndarray, frailty: np.ndarray, rng: np.random.Generator
) -> Columns:
    """Follow-up lasts up to two years, and up to one for travellers. Whole days give ties."""
    attack = rng.exponential(DAYS_A_YEAR / (hazard * np.exp(frailty)))
    lost = rng.uniform(30, np.where(table["travelled"] == "yes", 1, 2) * DAYS_A_YEAR)
    return {
        "attack": (attack <= lost).astype(int),
        "days_followed": np.ceil(np.minimum(attack, lost)).astype(int),
    }


def _density(
    table: pd.DataFrame, mean: np.ndarray, frailty: np.ndarray, rng: np.random.Generator
) -> Columns:
    log_mean = np.log(mean) + frailty - LOG_DENSITY_SD**2 / 2
    return {"parasite_density": np.ceil(rng.lognormal(log_mean, LOG_DENSITY_SD)).astype(int)}


MODELS = {
    "binary": OutcomeModel("risk", (0.70, 0.45), 0.12, 0.19, {"outcome": "attack"}, _attack),
    "count": OutcomeModel(
        "rate", (4.0, 2.0), 0.6, 0.9, {"outcome": "episodes", "time": "days_present"}, _episodes
    ),
    "survival": OutcomeModel(
        "hazard",
        (2.4, 1.5),
        0.4,
        0.5,
        {"outcome": "attack", "time": "days_followed"},
        _first_attack,
    ),
    "continuous": OutcomeModel(
        "mean", (8000, 4500), 2000, 2600, {"outcome": "parasite_density"}, _density
    ),
}


def simulate_cohort(
    people: int, planted: bool, seed: int, outcome_type: str = "binary"
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table, with 34 variables, and a record of its true effects.

    A person has about 28 rows, or for survival one, from the trimester of enrolment. Rates and
    hazards are per year.
    """
    rng, model = generator(seed, "cohort"), MODELS[outcome_type]
    table = simulate_variables(people, rng)
    if outcome_type == "survival":
        table = table.groupby("person").sample(1, random_state=rng).reset_index(drop=True)
    rules = list(zip(model.inside, PLANTED, strict=True)) if planted else []
    background = model.outside if planted else model.without_effects
    level = np.full(len(table), background, dtype=float)
    for inside, conditions in reversed(rules):
        level[rows_meeting(table, conditions)] = inside
    frailty = rng.normal(0, FRAILTY, people)[pd.factorize(table["person"])[0]]
    for place, (name, values) in enumerate(model.draw(table, level, frailty, rng).items(), start=2):
        table.insert(place, name, values)
    return table, {
        "seed": seed,
        "people": people,
        "data": {"outcome_type": outcome_type, **model.roles},
        f"background_{model.measure}": background,
        "frailty": FRAILTY,
        "rules": [
            {model.measure: inside, "conditions": [part.model_dump() for part in conditions]}
            for inside, conditions in rules
        ],
    }


def rows_meeting(table: pd.DataFrame, conditions: tuple[Condition, ...]) -> np.ndarray:
    rows = np.ones(len(table), dtype=bool)
    for condition in conditions:
        values = table[condition.variable]
        if condition.levels:
            rows &= values.isin(condition.levels).to_numpy()
        else:
            low = -np.inf if condition.min is None else condition.min
            high = np.inf if condition.max is None else condition.max
            rows &= values.astype(float).between(low, high).to_numpy()
    return rows


def simulate_variables(people: int, rng: np.random.Generator) -> pd.DataFrame:
    """The columns `person` and `village` and the 34 variables, without an outcome."""
    residents = _residents(people, rng)
    stay = np.clip(rng.gamma(1.6, 18.2, people).round().astype(int), 1, TRIMESTERS)
    arrival = rng.integers(-stay // 2, TRIMESTERS - stay // 2).clip(0, TRIMESTERS - stay)
    who = np.repeat(np.arange(people), stay)
    first_row = (np.cumsum(stay) - stay)[who]
    visit = np.arange(len(who)) - first_row
    time = arrival[who] + visit
    newborn = rng.random(people) < 0.35
    age_on_arrival = np.where(
        newborn, rng.random(people) / 4, rng.gamma(1.4, 16, people).clip(0, 80)
    )

    table = residents.iloc[who].reset_index(drop=True)
    table["age"] = (age_on_arrival[who] + visit / 4).round(2)
    table["year"] = FIRST_YEAR + time // 4
    table["trimester"] = 1 + time % 4
    table["days_present"] = np.where(rng.random(len(who)) < 0.7, 91, rng.integers(1, 93, len(who)))
    table["bednet"] = np.where(rng.random(len(who)) < 0.2 + 0.5 * time / TRIMESTERS, "yes", "no")
    table["travelled"] = np.where(rng.random(len(who)) < 0.15, "yes", "no")
    table["rainfall"] = (rng.gamma(2, 20, TRIMESTERS) * (1 + 4 * (np.arange(TRIMESTERS) % 4 > 1)))[
        time
    ].round()
    for species, rate in (("malariae", 0.11), ("ovale", 0.05)):
        infected = rng.random(len(who)) < (rate * rng.exponential(size=people))[who]
        earlier: np.ndarray = np.cumsum(infected) - infected
        earlier -= earlier[first_row]
        first = pd.Series(np.where(infected, visit, np.nan)).groupby(who).transform("min")
        table[f"{species}_infection"] = np.where(infected, "yes", "no")
        table[f"previous_{species}"] = pd.array(earlier, dtype="Int64")
        table[f"years_since_first_{species}"] = ((visit - first) / 4).where(earlier > 0)
        table.loc[rng.random(len(who)) < 0.04, f"previous_{species}"] = pd.NA
    return table


def _residents(people: int, rng: np.random.Generator) -> pd.DataFrame:
    """What does not change over time."""
    houses = max(2, min(600, round(people * 67 / 1650)))
    house = rng.integers(houses, size=people)
    village = house % 2

    def levels(missing: float, **shares: float) -> np.ndarray:
        drawn = rng.choice(np.array(list(shares), dtype=object), people, p=list(shares.values()))
        return np.where(rng.random(people) < missing, np.array(None), drawn)

    def by_house(values: np.ndarray) -> np.ndarray:
        return values[house]

    distances = {
        f"distance_to_{place}": (by_house(rng.uniform(10, 750, houses)) + rng.normal(0, 8, people))
        .clip(min=1)
        .round()
        for place in ("animals", "toilets", "tree", "water")
    }
    relatedness = rng.gamma(3, 0.004, people)
    genotyped = rng.random(people) > 0.2
    return pd.DataFrame(
        {
            "person": [f"synthetic-{number + 1:06d}" for number in range(people)],
            "village": np.array(VILLAGES)[village],
            "house": [f"H{number + 1:02d}" for number in house],
            "family": [
                f"F{n + 1:02d}" for n in 2 * by_house(rng.integers(18, size=houses)) + village
            ],
            "sex": levels(0, female=0.5, male=0.5),
            "haemoglobin": levels(0.06, AA=0.8, AS=0.14, AC=0.04, SS=0.01, SC=0.01),
            "blood_group": levels(0.07, O=0.43, A=0.28, B=0.24, AB=0.05),
            "g6pd": levels(0.25, B=0.55, A=0.25, Aminus=0.12, Santamaria=0.05, Betica=0.03),
            "alpha_thalassaemia": levels(0.15, none=0.72, one=0.24, two=0.04),
            "roof": by_house(rng.choice(["thatch", "metal"], houses)),
            "wealth": by_house(rng.integers(1, 6, houses)),
            "schooling": rng.integers(0, 4, people),
            "household_size": by_house(rng.integers(3, 25, houses)),
            "livestock": by_house(rng.choice(["yes", "no"], houses)),
            "birth_order": rng.geometric(0.3, people).clip(max=9),
            "relatedness_pedigree": relatedness.round(4),
            "relatedness_ibd": np.where(
                genotyped, (0.6 * relatedness + rng.gamma(2, 0.0006, people)).round(4), np.nan
            ),
            **distances,
            "distance_mean": np.mean(list(distances.values()), axis=0).round(),
            "g6pd_activity": np.where(genotyped, rng.gamma(9, 1.1, people).round(1), np.nan),
        }
    )
