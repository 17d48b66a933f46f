"""Whether the risk model's predictions hold in new subjects of synthetic studies.

python -m benchmarks.risk_calibration
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.measure import print_table
from benchmarks.planted import Design, draw, study_of
from benchmarks.rule_trials import DESIGNS, SETTINGS, TWO
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.risk import RiskModel
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.lift import totals

NEW_ROWS = 30_000
NAMES = (
    "300 rows; 1 condition, odds × 4",
    "400 rows; 2 conditions, odds × 6",
    "3 sites and a proxy; odds × 3",
    "Variables correlated at 0.6",
    "Counts, overdispersed, with many zeros",
)
CHOSEN = {
    "600 rows; 2 conditions, odds × 3": Design(600, TWO, 3),
    "1,500 rows; 2 conditions, odds × 2": Design(1500, TWO, 2, 0.15),
    "150 people, 5 visits; odds × 3": Design(750, TWO, 3, 0.2, visits=5, frailty=0.8),
    **{name: DESIGNS[name] for name in NAMES},
}


def trials(name, studies, seed):
    """For each study that has a rule: how the rows that meet one fare among new subjects."""
    rng = generator(seed, f"risk calibration {name}")
    table, keys = draw(CHOSEN[name], rng, NEW_ROWS)
    new = study_of(table, keys)
    events, exposure = totals(new)
    for number in range(studies):
        study = study_of(*draw(CHOSEN[name], rng))
        mining = mine(study, SETTINGS, number, Runner())
        if rules := {mined.id: mined.rule for mined in mining.rules}:
            inside = np.any([rule.rows(new.variables) for rule in rules.values()], axis=0)
            unshrunk = RiskModel.fit(study, rules, dict.fromkeys(rules, 1.0))
            found = {"observed": events[inside].sum() / exposure[inside].sum()}
            for key, model in (("unshrunk", unshrunk), ("shrunk", mining.model)):
                predicted = model.predict(rules, new.variables, len(new), new.cohort)
                found[key] = np.average(predicted[inside], weights=exposure[inside])
            yield found


def line(name, studies, seed):
    found = pd.DataFrame(trials(name, studies, seed))
    ratios = found[["unshrunk", "shrunk"]].div(found.observed, axis=0)
    errors = (ratios - 1).abs().mean()
    return name, len(found), *(f"{x:.2f}" for x in ratios.mean()), *(f"{x:.0%}" for x in errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print_table(
        "Predicted over observed risk or rate, in new subjects who meet a rule",
        ("Design", "With a rule", "Unshrunk", "Shrunk", "Error, unshrunk", "Error, shrunk"),
        [line(name, options.studies, options.seed) for name in CHOSEN],
    )
