"""Small seeded tables for the tests of this folder."""

import numpy as np
import pandas as pd
from scipy.special import expit

from relspace_cli.config.conditions import Condition
from relspace_cli.study.columns import Column
from relspace_cli.study.design import Design
from relspace_cli.study.outcomes.kinds import KINDS
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

RULE = Rule((Condition(variable="age", max=20), Condition(variable="net", levels=("no",))))


def cohort_table(seed=0, people=300, visits=8, effect=2.5):
    """Risk is raised in `RULE`, and people and sites differ."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), visits)
    rows = len(person)
    table = pd.DataFrame(
        {
            "person": person,
            "site": np.array(["north", "south"])[person % 2],
            "age": rng.integers(60, size=people)[person] + rng.random(rows).round(1),
            "net": rng.choice(["no", "yes"], rows),
            "blood": rng.choice(["A", "B", "AB", "O"], people)[person],
            "season": rng.integers(1, 5, rows),
            "weight": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(50, 9, rows).round(1)),
        }
    )
    inside = (table.age <= 20) & (table.net == "no")
    log_odds = -2 + effect * inside + 0.4 * (person % 2) + rng.normal(0, 0.6, people)[person]
    return table.assign(sick=(rng.random(rows) < expit(log_odds)) * 1)


def column(values):
    if pd.api.types.is_numeric_dtype(values):
        return Column(values.name, "numeric", values.to_numpy(float))
    codes, levels = pd.factorize(values, sort=True)
    return Column(values.name, "nominal", np.where(codes < 0, np.nan, codes), tuple(levels))


def outcome_table(kind, seed=0, people=300, visits=8, effect=1.0):
    """As `cohort_table`, with `sick` of any kind. `days` is its time, and `set` its matched set."""
    if kind == "matched":
        people, visits = people * visits, 1
    table = cohort_table(seed, people, visits, 2.5 * effect)
    if kind == "binary":
        return table
    if kind == "matched":
        cases, controls = table[table.sick == 1], table[table.sick == 0]
        cases = cases[: len(controls) // 2]
        controls = controls[: 2 * len(cases)]
        sets = np.r_[np.arange(len(cases)), np.arange(len(controls)) // 2]
        table = pd.concat([cases, controls], ignore_index=True)
        return table.assign(set=sets, person=table.index, site="one")
    rng, rows = np.random.default_rng([seed, 1]), len(table)
    inside = (table.age <= 20) & (table.net == "no")
    own = rng.normal(0, 0.4, people)[table.person]
    level = np.exp(effect * inside + 0.4 * (table.site == "south") + own).to_numpy()
    days = rng.integers(30, 365, rows)
    if kind == "count":
        return table.assign(sick=rng.poisson(level * days / 200), days=days)
    if kind == "continuous":
        return table.assign(sick=(level * rng.lognormal(0, 0.7, rows)).round(3))
    onset = np.ceil(rng.exponential(400 / level))
    return table.assign(sick=(onset <= days) * 1, days=np.minimum(onset, days))


def study_of(table, kind="binary", direction="high", adjust=()):
    """Columns named `house`, `period` and `sampling` are the clusters, periods and weights."""
    roles = ["person", "site", "sick", "days", "set", "house", "period", "sampling", *adjust]
    given = {name: table[name].to_numpy() for name in roles if name in table}
    design = Design(
        subjects=given["person"],
        clusters=given.get("house", given.get("set", given["person"])),
        cohort=column(table.site),
        periods=given.get("period"),
        matched=given.get("set"),
        weights=given.get("sampling"),
    )
    days = given["days"] * 1.0 if "days" in given else None
    return Study(
        variables={name: column(table[name]) for name in table if name not in roles},
        outcome=KINDS[kind](column(table.sick), given["sick"] * 1.0, days, direction),
        design=design,
        used=np.ones(len(table), dtype=bool),
        covariates={name: column(table[name]) for name in adjust},
    )
