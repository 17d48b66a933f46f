"""What the panel figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from relspace_cli.render.figures import COLOURS, label

_MARKERS = "os^DvP"
_MOST_VECTOR_MARKS = 2000  # more would add megabytes to the SVG


def group_style(group: int) -> dict[str, Any]:
    return {"color": COLOURS[group % len(COLOURS)], "marker": _MARKERS[group % len(_MARKERS)]}


def group_legend(figure: Figure, names: Sequence[str]) -> None:
    handles = [Line2D([], [], linestyle="", **group_style(group)) for group in range(len(names))]
    labels = list(map(label, names))
    columns = int(figure.get_figwidth() / (0.7 + 0.075 * max(map(len, labels))))  # in inches
    figure.set_figheight(figure.get_figheight() + 0.2 * (len(names) // columns))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def scatter_groups(axes: Axes, points: np.ndarray, groups: np.ndarray) -> None:
    """Hollow marks, larger where a group has several points in one place."""
    for group in np.argsort(-np.bincount(groups)):  # small groups go on top
        places, counts = np.unique(points[groups == group].round(9), axis=0, return_counts=True)
        style = group_style(group)
        axes.scatter(
            places[:, 0],
            places[:, 1],
            s=14 * np.sqrt(counts) if np.ptp(counts) else 14 * np.sqrt(counts[0]),  # much faster
            marker=style["marker"],
            facecolors="none",
            edgecolors=style["color"],
            linewidths=0.8,
            rasterized=len(places) > _MOST_VECTOR_MARKS,
        )
