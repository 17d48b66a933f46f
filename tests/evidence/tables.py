"""Small seeded tables for the tests of this folder."""

import numpy as np
import pandas as pd
from scipy.special import expit

from relspace_cli.config.conditions import Condition
from relspace_cli.study.columns import Column
from relspace_cli.study.design import Design
from relspace_cli.study.outcomes.binary import Binary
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


def rows_of(table):
    variables = {
        name: column(table[name]) for name in table.columns.drop(["person", "site", "sick"])
    }
    used = np.ones(len(table), dtype=bool)
    design = Design(table.person.to_numpy(), table.person.to_numpy(), column(table.site))
    return Study(variables, Binary.of(table.sick.to_numpy() == 1), design, used)
