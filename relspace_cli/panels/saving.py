"""A classifier as JSON: everything that it fitted, by name and in plain values."""

from collections.abc import Mapping
from typing import Any

from relspace_cli.panels.calls import is_binary
from relspace_cli.panels.classifiers.features import Calls
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Model, Recipe
from relspace_cli.panels.scale import Span
from relspace_cli.panels.wording import name_codes

_EVIDENCE = ("verdict", "accuracy", "balanced_accuracy", "auc", "p_value")
_SETTINGS = {"classifier", "neighbours", "svm", "naive_bayes", "c45", "specificity"}


def classifier_document(
    model: Model, panel: Panel, recipe: Recipe, missing: str, evidence: Mapping[str, Any]
) -> dict[str, Any]:
    """`missing` is `antigens.missing`. `evidence` has a `verdict`, and held-out figures if any."""
    features, binary = model.inputs.features, is_binary(panel.readings)
    antigens = []
    for place, column in enumerate(model.antigens):
        antigen: dict[str, Any] = {"name": panel.antigens[column], "raw": not binary[column]}
        if antigen["raw"]:
            antigen["span"] = Span.of(panel.readings[:, column]).model_dump()
        if isinstance(features, Calls):
            calling = features.calling
            antigen |= {"cutoff": calling.cutoffs[place], "missing_call": calling.fill[place]}
        else:
            antigen |= {"knots": features.knots[place], "scores": features.scores[place]}
        antigens.append(antigen)
    return {
        "model": "relational-classifier",
        "evidence": {key: evidence.get(key) for key in _EVIDENCE},
        "settings": {"method": model.method, **recipe.settings.model_dump(include=_SETTINGS)},
        "seed": recipe.seed,
        "missing": missing,
        "groups": panel.group_names,
        "codes": name_codes(panel, model.codes, recipe.settings.codes),
        "antigens": antigens,
        "fitted": model.classifier.save(),
    }
