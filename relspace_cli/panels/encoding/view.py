"""The results of `encode`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from relspace_cli.panels.drawing import group_legend, scatter_groups
from relspace_cli.panels.panel import Panel
from relspace_cli.render.figures import label, new_figure, png_bytes
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.folder import csv_bytes

_TITLES = {"sorted": "Sorted pairs", "random": "Random pairs", "self": "Each row with itself"}


@dataclass(frozen=True, eq=False)
class Encoding:
    panel: Panel
    table_rows: np.ndarray
    codes: Mapping[str, list[str]]
    values: np.ndarray  # [row, code]
    pairings: Mapping[str, np.ndarray]

    def points(self, pairing: str) -> np.ndarray:
        return np.take_along_axis(self.values, self.pairings[pairing], axis=0)


def files(encoding: Encoding, table_length: int) -> dict[str, bytes]:
    every_row = np.full((table_length, len(encoding.codes)), None)
    every_row[encoding.table_rows] = encoding.values
    columns = (f"{part}_{name}" for part in ("value", "row") for name in encoding.codes)
    return {
        "codes.csv": csv_bytes(list(encoding.codes), every_row.tolist()),
        "pairs.csv": csv_bytes(["pairing", "group", *columns], _pairs(encoding)),
        "relational-space.png": _figure(encoding),
    }


def _pairs(encoding: Encoding) -> Iterator[list[Any]]:
    groups = [encoding.panel.group_names[group] for group in np.sort(encoding.panel.groups)]
    for pairing, rows in encoding.pairings.items():
        points, sources = (
            encoding.points(pairing).tolist(),
            (encoding.table_rows[rows] + 1).tolist(),
        )
        for group, point, source in zip(groups, points, sources, strict=True):
            yield [pairing, group, *point, *source]


def _figure(encoding: Encoding) -> bytes:
    """The paper's Figures 7 and 8, in the first two codes. A lone code serves for both axes."""
    shown = [0, min(1, len(encoding.codes) - 1)]
    across, up = (label(list(encoding.codes)[axis]) for axis in shown)
    with new_figure(9.6, 3.8) as figure:
        panes = figure.subplots(1, 3, sharex=True, sharey=True)
        for axes, (pairing, title) in zip(panes, _TITLES.items(), strict=True):
            points = encoding.points(pairing)[:, shown].astype(float)
            scatter_groups(axes, points, np.sort(encoding.panel.groups))
            axes.set(title=title, xlabel=across)
        panes[0].set_ylabel(up)
        group_legend(figure, encoding.panel.group_names)
        return png_bytes(figure)


def show(encoding: Encoding, derived: bool) -> None:
    source = "derived from frequency order" if derived else "of the config"
    say(f"Encoded {len(encoding.values):,} rows with the codes {source}.", bold=True)
    show_table(
        ["Code", "Antigens, most significant bit first", "Distinct values"],
        (
            [name, ", ".join(antigens), f"{len(set(values.tolist())):,}"]
            for (name, antigens), values in zip(
                encoding.codes.items(), encoding.values.T, strict=True
            )
        ),
        left=(0, 1),
    )
    say("Sorted pairs draw groups apart even in noise. To test them, run relational-classify.")
