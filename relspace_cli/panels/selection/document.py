"""What `antigens.json` holds."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from relspace_cli.panels.calls import is_binary
from relspace_cli.panels.selection.antigens import ideal_accuracy
from relspace_cli.panels.selection.effects import Effects
from relspace_cli.panels.selection.headlines import verdict
from relspace_cli.panels.selection.selection import Selection
from relspace_cli.panels.selection.separation import separations


def document(
    selection: Selection, permutations: int, allowed: Collection[str] = ()
) -> dict[str, Any]:
    panel, screening = selection.panel, selection.screening
    names, clearest = panel.antigens, selection.clearest_first[0]
    corrected = selection.simultaneous.shrunk(selection.kept)
    found = {
        "test": "ranks",
        "significant": [names[a] for a in selection.significant] if permutations else None,
        "clearest": {
            "antigen": names[clearest],
            "is_call": is_binary(panel.readings)[clearest],
            "share_kept": selection.kept,
            **_figures(corrected, selection.contrasts[clearest], clearest),
        },
        "separations": list(map(asdict, separations(panel, allowed))),
        "selected": [names[antigen] for antigen in screening.selected],
        "scores": {names[a]: screening.scores[a] for a in screening.ranking},
        "threshold": screening.threshold,
        "ideal_accuracy": {
            "all": _ideal(selection.calls, panel.groups),
            "selected": _ideal(selection.calls[:, screening.selected], panel.groups),
        },
        "matched": selection.matched,
        "antigens": list(_antigens(selection)),
        "effects": list(_effects(selection)),
    }
    return {"verdict": verdict(found, permutations), **found}


def _ideal(calls: np.ndarray, groups: np.ndarray) -> float | None:
    """On the rows that have every one of these calls."""
    complete = ~np.isnan(calls).any(axis=1)
    return ideal_accuracy(calls[complete] > 0, groups[complete]) if complete.any() else None


def _antigens(selection: Selection) -> Iterator[dict[str, Any]]:
    panel, screening, test = selection.panel, selection.screening, selection.test
    missing = np.isnan(panel.readings).sum(axis=0)
    means, overall, groups = screening.means, screening.overall, list(enumerate(panel.group_names))
    for antigen in screening.ranking:
        contrast = selection.contrasts[antigen]
        side = np.sign(test.z[contrast, antigen].round(9))
        yield {
            "antigen": panel.antigens[antigen],
            "selected": antigen in screening.selected,
            "sigma_star": screening.scores[antigen],
            "p_value": test.p_values[antigen],
            "p_adjusted": test.p_adjusted[antigen],
            "selection_rate": selection.rates[antigen],
            "cutoff": screening.calling.cutoffs[antigen],
            "missing": missing[antigen],
            "imputed_call": int(screening.calling.fill[antigen]) if missing[antigen] else None,
            "mean": overall[antigen],
            **{f"mean_{name}": means[group, antigen] for group, name in groups},
            **{f"significance_{name}": selection.significance(g, antigen) for g, name in groups},
            "statistic": test.statistics[antigen],
            "direction": {1: "higher", -1: "lower", 0: None}[side],
            "group": panel.group_names[contrast],
            **_figures(selection.effects, contrast, antigen),
        }


def _effects(selection: Selection) -> Iterator[dict[str, Any]]:
    panel, means = selection.panel, selection.screening.means
    for antigen in selection.clearest_first:
        readings = panel.readings[:, antigen]
        for group, name in enumerate(panel.group_names):
            own = readings[(panel.groups == group) & ~np.isnan(readings)]
            quartiles = np.quantile(own, (0.25, 0.5, 0.75)) if len(own) else [None] * 3
            yield {
                "antigen": panel.antigens[antigen],
                "group": name,
                "measured": len(own),
                **dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True)),
                "positive": means[group, antigen],
                **_figures(selection.effects, group, antigen),
            }


def _figures(effects: Effects, group: int, antigen: int) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for field in fields(effects):
        estimate, *ends = getattr(effects, field.name)[:, group, antigen].tolist()
        figures |= {field.name: estimate, f"{field.name}_ci": None if np.isnan(ends[0]) else ends}
    return figures
