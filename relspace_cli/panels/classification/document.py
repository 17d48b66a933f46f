"""What `relational-classify` and `search-codes` both store of an evaluation."""

from dataclasses import asdict
from typing import Any

import numpy as np

from relspace_cli.panels.classification.comparison import Method
from relspace_cli.panels.classification.groups import (
    calibration_records,
    figures,
    group_records,
    roc_records,
)
from relspace_cli.panels.classification.performance import held_out_units
from relspace_cli.panels.classification.running import Evaluation
from relspace_cli.panels.classification.tables import OURS
from relspace_cli.panels.panel import numbered
from relspace_cli.panels.selection.separation import separations
from relspace_cli.panels.wording import name_codes


def own_result(evaluation: Evaluation) -> Method | None:
    held_out = evaluation.held_out
    if held_out is None:
        return None
    return Method.of(OURS, held_out.predicted, held_out.probabilities, evaluation.design)


def method_figures(method: Method | None) -> dict[str, Any]:
    return {
        "accuracy": method and method.score.accuracy,
        **figures("balanced_accuracy", method.balanced if method else None),
        **figures("auc", method.auc if method else None),
        "confusion": method.score.confusion if method else None,
    }


def evidence(
    evaluation: Evaluation, own: Method | None, allowed: tuple[str, ...]
) -> dict[str, Any]:
    """`allowed` is `data.allow`."""
    panel, model, chance = evaluation.panel, evaluation.model, evaluation.chance
    held_out, missingness = evaluation.held_out, evaluation.missingness
    shuffles = zip(chance.null, chance.matches, strict=True) if chance else ()
    return {
        **method_figures(own),
        "p_value": chance and chance.p_value,
        "tested_balanced_accuracy": chance and chance.observed,
        "chance_balanced_accuracy": chance and np.mean(chance.null),
        "folds": int(held_out.folds.max()) + 1 if held_out else 0,
        "repeats": len(held_out.folds) if held_out else 0,
        "permutations": len(chance.null) if chance else 0,
        "stopped_early": bool(chance and chance.stopped_early),
        "majority_accuracy": np.bincount(panel.groups).max() / len(panel.groups),
        "paper_protocol_accuracy": evaluation.protocol and evaluation.protocol.accuracy,
        "antigens": [panel.antigens[antigen] for antigen in model.antigens],
        "antigens_were_named": isinstance(evaluation.recipe.choice, tuple),
        "codes": name_codes(panel, model.codes, evaluation.recipe.settings.codes),
        "groups": panel.group_names,
        "positive_group": panel.group_names[panel.positive] if panel.group_count == 2 else None,
        "matched": evaluation.design.matched,
        "separations": [
            asdict(each) for each in separations(evaluation.measured) if each.antigen not in allowed
        ],
        "cohort_settles_group": numbered(panel.strata, panel.groups).max() == panel.strata.max(),
        "telling_gaps": [panel.antigens[i] for i in missingness.antigens] if missingness else [],
        "by_group": _by_group(evaluation),
        "by_fold": _by_fold(evaluation),
        "shuffles": [{"balanced_accuracy": x, "as_good": as_good} for x, as_good in shuffles],
    }


def curves(evaluation: Evaluation) -> dict[str, Any]:
    panel, held_out = evaluation.panel, evaluation.held_out
    if held_out is None:
        return {"brier_score": None, "roc": [], "calibration": []}
    given = panel.group_names, panel.groups, held_out.probabilities
    return {
        "brier_score": ((held_out.probabilities - panel.members) ** 2).sum(axis=1).mean() / 2,
        "roc": roc_records(*given),
        "calibration": calibration_records(*given, held_out_units(evaluation.design)),
    }


def _by_group(evaluation: Evaluation) -> list[dict[str, Any]]:
    panel, held_out = evaluation.panel, evaluation.held_out
    if held_out is None:
        return []
    units, specificity = held_out_units(evaluation.design), evaluation.recipe.settings.specificity
    answers = held_out.predicted, held_out.probabilities
    return group_records(panel.group_names, panel.groups, *answers, units, specificity)


def _by_fold(evaluation: Evaluation) -> list[dict[str, Any]]:
    """What each fold of the first repeat learned, which shows how stable antigens and codes are."""
    panel, held_out = evaluation.panel, evaluation.held_out
    if held_out is None:
        return []
    records = []
    for fold, learned in enumerate(held_out.learned[: held_out.folds.max() + 1]):
        rows = held_out.folds[0] == fold
        records.append(
            {
                "fold": fold + 1,
                "rows": rows.sum(),
                "accuracy": np.mean(held_out.predicted[rows] == panel.groups[rows]),
                "antigens": [panel.antigens[antigen] for antigen in learned.antigens],
                "codes": name_codes(panel, learned.panel_codes, evaluation.recipe.settings.codes),
            }
        )
    return records
