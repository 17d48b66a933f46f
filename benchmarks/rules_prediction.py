"""The default rules on real tables with noise added: how well they predict, and what they invent.

python -m benchmarks.rules_prediction DATA
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.measure import print_table
from benchmarks.planted import study_of
from benchmarks.real_tables import real_tables, with_noise
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.mining import mine
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

LEARNING_SHARE = 0.7


def trial(load, seed):
    """Both methods learn from the same subjects and the same columns, and meet the others."""
    rng = generator(seed, "prediction benchmark")
    table, keys = load()
    table = with_noise(table, rng, keys.get("subject"))
    study = study_of(table, {"subject": None, **keys})
    learns = study.design.draw_clusters(LEARNING_SHARE, rng)
    learning, test = study.take(learns & study.used), study.take(~learns & study.used)
    mining = mine(learning, RulesConfig(frontier="none"), seed, Runner())
    rules = {mined.id: mined.rule for mined in mining.rules}
    names = [condition.variable for rule in rules.values() for condition in rule.conditions]
    risk = mining.model.predict(rules, test.variables, len(test), test.cohort)
    return {
        "rules": len(rules),
        "conditions": len(names),
        "noise": sum(name.startswith("noise") for name in names),
        "relspace": roc_auc_score(test.events, risk),
        "boosting": roc_auc_score(test.events, _boosting(learning, test, seed)),
    }


def _boosting(learning, test, seed):
    """With early stopping and a slow rate, without which it overfits the smaller tables."""

    def matrix(study):
        return np.column_stack([x.values for x in (*study.variables.values(), study.cohort)])

    nominal = [x.kind == "nominal" for x in (*learning.variables.values(), learning.cohort)]
    model = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=500,
        max_leaf_nodes=8,
        categorical_features=nominal,
        early_stopping=True,
        random_state=seed,
    )
    return model.fit(matrix(learning), learning.events).predict_proba(matrix(test))[:, 1]


def report(tables, splits, jobs):
    cases = [(name, seed) for name in tables for seed in range(splits)]
    found = joblib.Parallel(jobs)(joblib.delayed(trial)(tables[x], seed) for x, seed in cases)
    means = pd.DataFrame(found).groupby([name for name, _ in cases], sort=False).mean()
    means.loc["Mean"] = means.mean()
    print_table(
        f"AUC on new subjects, over {splits} splits",
        ("Table", "Rules", "Conditions", "Noise among them", "relspace", "Gradient boosting"),
        (
            (
                name,
                f"{row.rules:.1f}",
                f"{row.conditions:.1f}",
                f"{row.noise / max(row.conditions, 1):.1%}",
                f"{row.relspace:.3f}",
                f"{row.boosting:.3f}",
            )
            for name, row in means.iterrows()
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with smac.csv and malkenya.csv")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count())
    options = parser.parse_args()
    report(real_tables(options.data), options.splits, options.jobs)
