"""Accuracy within each site, and on a site that the classifier has never seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from relspace_cli.panels.classification.evaluation import HeldOut
from relspace_cli.panels.classification.groups import figures
from relspace_cli.panels.classification.performance import SHARED_TRAINING, auc, balanced_accuracy
from relspace_cli.panels.classifiers.calibration import softmax
from relspace_cli.panels.pipeline import Learning, Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.performance import Units, share_of

MAX_SITES = 50


def site_records(
    design: PanelDesign, recipe: Recipe, held_out: HeldOut, names: Sequence[str], runner: Runner
) -> list[dict[str, Any]]:
    """Two for each site: within the study's own folds, and with the whole site left out."""
    panel = design.panel
    if design.matched or not 1 < panel.cohort_count <= MAX_SITES:
        return []
    shared = design, recipe.changed(search="greedy"), runner
    processes = recipe.has_slow_inner_classifier
    left_out = runner.map(_from_other_sites, shared, range(len(names)), "Sites", processes)
    records = []
    for site, scores in enumerate(left_out):
        rows = panel.cohorts == site
        answers = {
            "folds": (held_out.predicted[rows], held_out.probabilities[rows], SHARED_TRAINING)
        }
        if scores is not None:
            answers["site"] = scores.argmax(axis=1), softmax(scores), 1.0
        for left, (predicted, ranking, inflation) in answers.items():
            units = Units(design.units[rows], inflation)
            found = _figures(panel.group_names, panel.groups[rows], predicted, ranking, units)
            records.append({"site": names[site], "left_out": left, "rows": rows.sum(), **found})
    return records


def _from_other_sites(shared: tuple[PanelDesign, Recipe, Runner], site: int) -> np.ndarray | None:
    """The site's scores; None if the other sites lack a group. Its subjects stay out everywhere."""
    design, recipe, runner = shared
    panel, new = design.panel, design.panel.cohorts == site
    rows = np.flatnonzero(~np.isin(design.units, design.units[new]))
    if len(np.unique(panel.groups[rows])) < panel.group_count:
        return None
    learning = Learning(design, rows, panel.groups, recipe, runner)
    return learning.scores(learning.fit(recipe.settings.method), new)


def _figures(
    names: Sequence[str],
    groups: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    units: Units,
) -> dict[str, Any]:
    present = np.unique(groups)
    several = len(present) > 1
    return {
        **figures(
            "balanced_accuracy", balanced_accuracy(groups, predicted, units) if several else None
        ),
        **figures("auc", auc(groups, scores, units) if several else None),
        "groups": [
            {
                "group": names[group],
                "rows": int((groups == group).sum()),
                **figures("sensitivity", share_of(predicted == groups, groups == group, units)),
            }
            for group in present
        ],
    }
