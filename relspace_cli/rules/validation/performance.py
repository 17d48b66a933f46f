"""How rules and their risk model fare on rows that they are applied to."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from relspace_cli.rules.validation.contrasts import Membership
from relspace_cli.rules.validation.document import verdict_entry
from relspace_cli.rules.validation.verdicts import EvaluationSet, judge
from relspace_cli.stats.performance import Units, group_auc
from relspace_cli.study.design import renumbered
from relspace_cli.study.effects import structure, summarise
from relspace_cli.study.lift import totals
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

MOST_RULES = 20  # that get a row of their own


def performance_document(
    rules: Mapping[str, Rule], study: Study, predicted: np.ndarray | None
) -> dict[str, Any]:
    groups = {name: [rule] for name, rule in list(rules.items())[:MOST_RULES]}
    if len(rules) > 1:
        groups["any_rule"] = list(rules.values())
    rows, outcome = EvaluationSet(study, "held_out"), study.outcome
    return {
        "outcome": outcome.column.name,
        "level_name": outcome.level_name,
        "measure": outcome.measure,
        "rows": len(study),
        "adjusted_for": list(study.covariates),
        "rules": {
            name: verdict_entry(judge(rows, Membership.of(study, *members), brief=True))
            for name, members in groups.items()
        },
        "model": None if predicted is None else _model(study, predicted),
    }


def _model(study: Study, predicted: np.ndarray) -> dict[str, Any] | None:
    """A hazard or odds ratio predicts no level to compare with the one observed."""
    if study.outcome.predicts_ratio:
        return None
    everyone = summarise(study, np.ones(len(study), dtype=bool))
    entry = {
        "size": everyone.rows,
        "positives": everyone.events,
        "level": everyone.level,
        "level_ci": everyone.ci,
        "level_predicted": float(np.average(predicted, weights=totals(study)[1])),
    }
    if study.outcome.kind != "binary":
        return entry
    auc = group_auc(study.events, predicted, Units(renumbered(structure(study.design).units)))
    return entry | {"auc": auc.value, "auc_ci": auc.interval}
