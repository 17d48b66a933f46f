"""`select-antigens`: from a study to its result."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.panels.selection import tables
from relspace_cli.panels.selection.antigens import frequency_order
from relspace_cli.panels.selection.binomial import LEVELS
from relspace_cli.panels.selection.document import document
from relspace_cli.panels.selection.effect_figures import distributions, forest
from relspace_cli.panels.selection.figures import FIGURES
from relspace_cli.panels.selection.selection import Selection, select_antigens
from relspace_cli.panels.setup import Setup, labelled, study_setup
from relspace_cli.results.result import Result
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.population import population
from relspace_cli.study.study import Study
from relspace_cli.tables.panel_controls import Controls

INTERVAL_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def analyse(
    study: Study, config: Config, runner: Runner, controls: Controls | None = None
) -> Result:
    setup = study_setup(study, config, controls)
    selection = select_antigens(setup, config.antigens, runner)
    shown = replace(selection, panel=labelled(setup.panel, study))
    drawings = {"antigen-readings": distributions, "antigen-effects": forest, **FIGURES}
    listed = (
        (tables.INTERVALS, _intervals(selection)),
        (tables.OUTSIDE, _outside_by_level(selection)),
        (tables.FREQUENCIES, _frequencies(selection)),
    )
    return Result(
        {
            **document(selection, config.antigens.permutations, config.data.allow),
            "population": _by_group(study, setup),
            "input": setup.facts,
        },
        figures={name: partial(draw, shown) for name, draw in drawings.items()},
        listings={
            table.file: dict(zip(table.columns, zip(*rows, strict=True), strict=True))
            for table, rows in listed
        },
    )


def _by_group(study: Study, setup: Setup) -> dict[str, Any]:
    groups = np.full(len(study), -1)
    groups[setup.table_rows] = setup.panel.groups
    return population(study, {x: groups == i for i, x in enumerate(setup.panel.group_names)})


def _intervals(selection: Selection) -> Iterator[list[Any]]:
    panel, screening = selection.panel, selection.screening
    for antigen in screening.ranking:
        for group, name in enumerate(panel.group_names):
            count = screening.positives[group, antigen]
            case = [panel.antigens[antigen], name, screening.measured[group, antigen], count]
            for level in INTERVAL_LEVELS:
                low, high, mass = selection.binomials[group][antigen].interval(level)
                yield [*case, level, low, high, mass, not low <= count <= high]


def _outside_by_level(selection: Selection) -> Iterator[list[Any]]:
    """The paper's Table 2."""
    panel, ranking = selection.panel, selection.screening.ranking
    for level in LEVELS:
        for group, name in enumerate(panel.group_names):
            outside = [
                panel.antigens[a] for a in ranking if selection.significance(group, a) >= level
            ]
            yield [level, name, "; ".join(outside)]


def _frequencies(selection: Selection) -> Iterator[list[Any]]:
    """The paper's Table 3."""
    panel, screening = selection.panel, selection.screening
    rows = [*zip(panel.group_names, screening.means, strict=True), ("(all)", screening.overall)]
    for name, means in rows:
        for rank, antigen in enumerate(frequency_order(means, screening.selected), start=1):
            yield [name, rank, panel.antigens[antigen], means[antigen]]
