"""Columns that determine the group. Few antibodies do, and many records of the outcome do."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from relspace_cli.panels.panel import Panel

STRAYS = 0.02  # of the smaller side: so many rows may be on the wrong one
MAX_CHANCE = 1e-4  # that any antigen of the panel parts any group so well in noise


@dataclass(frozen=True)
class Separation:
    antigen: str
    group: str
    through: str  # "readings", or "missing": whether it has one


def separations(panel: Panel, allowed: Collection[str] = ()) -> list[Separation]:
    """The antigens that part one group from all the others, each with the first such group."""
    found: dict[int, Separation] = {}
    missing = np.isnan(panel.readings)
    for through, values in (("readings", panel.readings), ("missing", missing.astype(float))):
        for group in np.roll(np.arange(panel.group_count), -panel.positive):
            for antigen in _parting(panel, values, panel.groups == group):
                names = panel.antigens[antigen], panel.group_names[group]
                found.setdefault(antigen, Separation(*names, through))
    return [found[antigen] for antigen in sorted(found) if panel.antigens[antigen] not in allowed]


def _parting(panel: Panel, values: np.ndarray, inside: np.ndarray) -> list[int]:
    """The columns in which the group's values fill a range that the other rows stay out of."""
    if inside.all():
        return []
    measured = ~np.isnan(values)
    own, others = measured[inside].sum(axis=0), measured[~inside].sum(axis=0)
    strays = np.rint(STRAYS * np.minimum(own, others)).astype(int)
    ranked, columns = np.sort(values[inside], axis=0), np.arange(values.shape[1])
    low, high = ranked[strays, columns], ranked[own - 1 - strays, columns]
    within = ((values[~inside] >= low) & (values[~inside] <= high)).sum(axis=0)
    parting = []
    for column in np.flatnonzero((within <= strays) & (own > 0) & (others > 0)).tolist():
        sides = (inside & measured[:, column], ~inside & measured[:, column])
        first, second = (len(np.unique(panel.clusters[side])) for side in sides)
        places = (second + 1) * values.shape[1] * panel.group_count
        if math.comb(first + second, first) > places / MAX_CHANCE:
            parting.append(column)
    return parting
