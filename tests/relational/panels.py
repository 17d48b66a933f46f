"""Small panels and recipes for the tests."""

import csv

import numpy as np

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.classifiers.classifier import Training
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Recipe
from relspace_cli.simulate.panel import simulate_panel


def synthetic(**options):
    made = simulate_panel(**options)
    columns = made.readings, made.groups, made.subjects, made.cohorts
    return Panel.arrange(made.antigens, ("A", "B", "C"), *columns)


def training(features, groups, units=None, count=None, **settings):
    units = np.arange(len(groups)) if units is None else units
    settled = RelationalConfig(**settings), 0, np.random.default_rng(0)
    return Training(features, groups, count or groups.max() + 1, units, *settled)


def recipe_for(panel, choice="otsu", codes=(), seed=0, **settings):
    return Recipe(CutoffRule.of(panel.readings), choice, codes, RelationalConfig(**settings), seed)


def write_study(project, text=None, simulate=(), data=None, **sections):
    """A table, given or simulated, and a config for it."""
    if text is None:
        project.run("simulate", "panel", "--out", "panel.csv", *simulate)
    else:
        (project.folder / "panel.csv").write_text(text)
    roles = {"path": "panel.csv", "outcome": "group", "subject": "subject", **(data or {})}
    return project.configure(data=roles, **sections)


def read_rows(project, file, folder="results/study"):
    with (project.folder / folder / file).open(newline="") as stream:
        return list(csv.DictReader(stream))
