"""A synthetic study with the design of Loucoubar et al. (2011): two villages, by trimester.

Only the design is borrowed. The effects are made up, and are not tuned to the paper's results.
"""

from typing import Any

import numpy as np
import pandas as pd

from relspace_cli.config.conditions import Condition
from relspace_cli.runtime.seeds import generator

FIRST_YEAR, TRIMESTERS = 1990, 76
VILLAGES = ("Riverside", "Upland")

# The risk of an attack inside each planted rule. Where rules overlap, the first one holds.
PLANTED = (
    (
        0.70,
        (
            Condition(variable="age", min=1, max=6),
            Condition(variable="haemoglobin", levels=("AA",)),
            Condition(variable="year", max=2003),
        ),
    ),
    (
        0.45,
        (
            Condition(variable="bednet", levels=("no",)),
            Condition(variable="distance_to_water", max=200),
            Condition(variable="trimester", min=3),
        ),
    ),
)
BACKGROUND_RISK = {True: 0.12, False: 0.19}  # with and without planted effects
FRAILTY = 0.6  # the standard deviation of people's own log odds


def simulate_cohort(people: int, planted: bool, seed: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table, with 34 variables and about 28 rows a person, and a record of its true effects."""
    rng = generator(seed, "cohort")
    table = simulate_variables(people, rng)
    rules = PLANTED if planted else ()
    risk = np.full(len(table), BACKGROUND_RISK[planted])
    for inside, conditions in reversed(rules):
        risk[rows_meeting(table, conditions)] = inside
    frailty = rng.normal(0, FRAILTY, people)[pd.factorize(table["person"])[0]]
    log_odds = np.log(risk / (1 - risk)) + frailty
    table.insert(2, "attack", (rng.logistic(size=len(table)) < log_odds).astype(int))
    return table, {
        "seed": seed,
        "people": people,
        "background_risk": BACKGROUND_RISK[planted],
        "frailty": FRAILTY,
        "rules": [
            {"risk": inside, "conditions": [condition.model_dump() for condition in conditions]}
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
