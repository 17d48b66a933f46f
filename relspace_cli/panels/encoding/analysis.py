"""`encode`: each row's value in each code, and the points of the relational space."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.panels.drawing import group_legend, scatter_groups
from relspace_cli.panels.encoding.codes import encode, pairings
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.selection.antigens import frequency_codes, screen
from relspace_cli.panels.setup import study_setup
from relspace_cli.panels.wording import name_codes
from relspace_cli.render.figures import label, new_figure, png_bytes
from relspace_cli.render.pictures import Picture
from relspace_cli.results.result import Result
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.study import Study
from relspace_cli.tables.panel_controls import Controls

_TITLES = {"sorted": "Sorted pairs", "random": "Random pairs", "self": "Each row with itself"}


def analyse(
    study: Study, config: Config, runner: Runner, controls: Controls | None = None
) -> Result:
    setup = study_setup(study, config, controls)
    panel, recipe = setup.panel, setup.recipe
    screening = screen(panel, panel.rows, panel.groups, recipe.rule, recipe.choice)
    codes = recipe.codes or frequency_codes(screening, recipe.principal(screening))
    named = name_codes(panel, codes, recipe.settings.codes)
    values = encode(screening.calling.calls(panel.readings), codes)
    every_row = np.full((len(study), len(codes)), None)
    every_row[setup.table_rows] = values

    sources = pairings(values, panel.groups, generator(recipe.seed, "random pairing"))
    points = {name: np.take_along_axis(values, rows, axis=0) for name, rows in sources.items()}
    pairs = {
        "pairing": np.repeat(list(sources), len(values)),
        "group": [panel.group_names[group] for group in np.sort(panel.groups)] * len(sources),
    }
    table_rows = setup.table_rows[np.vstack(list(sources.values()))] + 1
    for part, columns in (("value", np.vstack(list(points.values()))), ("row", table_rows)):
        pairs |= {f"{part}_{name}": x for name, x in zip(named, columns.T, strict=True)}
    return Result(
        {"codes": named, "derived": not recipe.codes, "input": setup.facts},
        figures={"relational-space": partial(_figure, panel, list(named), points)},
        listings={"codes.csv": dict(zip(named, every_row.T, strict=True)), "pairs.csv": pairs},
    )


def _figure(panel: Panel, codes: Sequence[str], points: Mapping[str, np.ndarray]) -> Picture:
    """The paper's Figures 7 and 8, in the first two codes. A lone code serves for both axes."""
    shown = [0, min(1, len(codes) - 1)]
    across, up = (label(codes[axis]) for axis in shown)
    with new_figure(9.6, 3.8) as figure:
        panes = figure.subplots(1, 3, sharex=True, sharey=True)
        for axes, (pairing, title) in zip(panes, _TITLES.items(), strict=True):
            scatter_groups(axes, points[pairing][:, shown].astype(float), np.sort(panel.groups))
            axes.set(title=title, xlabel=across)
        panes[0].set_ylabel(up)
        group_legend(figure, panel.group_names)
        return png_bytes(figure)
