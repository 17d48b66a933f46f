"""How well the risk model predicts, in rows that had no part in choosing it."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from relspace_cli.results.table import Document
from relspace_cli.results.wording import condition_of
from relspace_cli.rules.description.levels import level_entry
from relspace_cli.rules.risk import RiskModel
from relspace_cli.stats.performance import Units, group_auc
from relspace_cli.study.design import renumbered
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

_EDGES = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)  # finer where the rules' rows lie
_LEAP = 0.15  # of the range of the predictions
_ROC_POINTS = 100


class Predictions(NamedTuple):
    values: np.ndarray  # for each row; NaN where there is none
    method: str  # "held_out" or "cross_validation"


def held_out_predictions(mined: Document, unseen: Study) -> Predictions | None:
    """From the risk model that `mine-rules` stored. The paper's objectives have none."""
    if not (mined.get("risk_model") and mined["rules"]):
        return None
    rules = {x["id"]: Rule(tuple(map(condition_of, x["conditions"]))) for x in mined["rules"]}
    if any(x.variable not in unseen.variables for y in rules.values() for x in y.conditions):
        return None  # a second study has only the variables of the tested rules
    model = TypeAdapter(RiskModel).validate_python(mined["risk_model"])
    columns = {**unseen.variables, **unseen.covariates}
    return Predictions(model.predict(rules, columns, len(unseen), unseen.cohort), "held_out")


def performance(study: Study, predictions: Predictions, fewest: int) -> dict[str, Any] | None:
    """Calibration, and for a yes/no outcome the ROC curve. Matched sets have no risk to predict."""
    known = np.isfinite(predictions.values)
    if study.design.matched is not None or known.sum() < 2 * fewest:
        return None
    study, predicted = study.take(known), predictions.values[known]
    found: dict[str, Any] = {
        "method": predictions.method,
        "predicted": study.outcome.predicted,
        "rows": len(study),
        "calibration": _calibration(study, predicted, fewest),
        "auc": None,
        "auc_ci": None,
        "roc": [],
    }
    if study.outcome.kind == "binary" and study.outcome.varies:
        auc = group_auc(study.events, predicted, Units(renumbered(study.design.clusters)))
        found |= {"auc": auc.value, "auc_ci": auc.interval, "roc": _roc(study.events, predicted)}
    return found


def _calibration(study: Study, predicted: np.ndarray, fewest: int) -> list[dict[str, Any]]:
    """Bands of the prediction. Rows with the same one stay together."""
    ranked, least = np.sort(predicted), max(fewest, min(len(predicted) // 8, 50))
    tops: list[float] = []
    below = 0
    leaps = ranked[:-1][np.diff(ranked) > _LEAP * np.ptp(ranked)]  # where a rule's rows begin
    for edge in np.union1d(leaps, np.quantile(ranked, _EDGES, method="lower")).tolist():
        upto = int(np.searchsorted(ranked, edge, "right"))
        if min(upto - below, len(ranked) - upto) >= least:
            tops.append(edge)
            below = upto
    bands = np.searchsorted(tops, predicted)
    # A rate is of the time at risk, and a survey's figures are of its population.
    weights = np.ones(len(study)) if study.design.weights is None else study.design.weights
    if study.outcome.predicted == "rate" and study.outcome.time is not None:
        weights = weights * study.outcome.time
    return [
        {
            "prediction": np.average(predicted[rows], weights=weights[rows]),
            **level_entry(study, rows),
        }
        for band in range(len(tops) + 1)
        if weights[rows := bands == band].any()
    ]


def _roc(events: np.ndarray, predicted: np.ndarray) -> list[dict[str, float]]:
    """Each point calls positive the rows at or above its threshold."""
    cases, others = np.sort(predicted[events]), np.sort(predicted[~events])
    cuts = np.unique(predicted)
    if len(cuts) > _ROC_POINTS:
        steps = np.linspace(0, 1, _ROC_POINTS // 2)
        cuts = np.unique([np.quantile(x, steps, method="lower") for x in (cases, others)])
    return [
        {
            "threshold": cut,
            "sensitivity": 1 - int(np.searchsorted(cases, cut)) / len(cases),
            "specificity": int(np.searchsorted(others, cut)) / len(others),
        }
        for cut in cuts.tolist()
    ]
