"""`select-antigens`: from a study to its result."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.errors import listing
from relspace_cli.panels.selection import tables
from relspace_cli.panels.selection.antigens import frequency_order
from relspace_cli.panels.selection.binomial import LEVELS
from relspace_cli.panels.selection.figures import FIGURES
from relspace_cli.panels.selection.selection import Selection, select_antigens
from relspace_cli.panels.setup import require_groups, study_setup
from relspace_cli.render.numbers import p_text
from relspace_cli.results.result import Result
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.study.study import Study
from relspace_cli.tables.panel_controls import Controls

INTERVAL_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def analyse(
    study: Study, config: Config, runner: Runner, controls: Controls | None = None
) -> Result:
    setup, settings = study_setup(study, config, controls), config.antigens
    require_groups(setup.panel, subjects=1)
    rule = setup.recipe.rule
    selection = select_antigens(setup.panel, rule, setup.select, settings, config.seed, runner)
    listed = (
        (tables.INTERVALS, _intervals(selection)),
        (tables.OUTSIDE, _outside_by_level(selection)),
        (tables.FREQUENCIES, _frequencies(selection)),
    )
    return Result(
        {**_document(selection, settings.permutations), "input": setup.facts},
        figures={name: partial(draw, selection) for name, draw in FIGURES.items()},
        listings={
            table.file: dict(zip(table.columns, zip(*rows, strict=True), strict=True))
            for table, rows in listed
        },
    )


def _document(selection: Selection, permutations: int) -> dict[str, Any]:
    names, screening = selection.panel.antigens, selection.screening
    significant = [names[a] for a in screening.ranking if selection.p_adjusted[a] <= ALPHA]
    if 1 / (permutations + 1) > ALPHA:
        verdict = "No antigen was tested against chance: that takes 19 or more permutations."
    elif significant:
        verdict = (
            f"The groups differ by more than chance in {len(significant)} of {len(names):,} "
            f"antigens (adjusted p ≤ {ALPHA}): {listing(significant, 5)}."
        )
    else:
        verdict = (
            "No antigen differs between the groups by more than chance (smallest adjusted "
            f"p = {p_text(selection.p_adjusted.min())}), so the selection may be noise."
        )
    return {
        "verdict": verdict,
        "selected": [names[antigen] for antigen in screening.selected],
        "significant": significant if permutations else None,
        "scores": {names[a]: screening.scores[a] for a in screening.ranking},
        "threshold": screening.threshold,
        "ideal_accuracy": selection.ideal_accuracy,
        "antigens": list(_records(selection)),
    }


def _records(selection: Selection) -> Iterator[dict[str, Any]]:
    panel, screening = selection.panel, selection.screening
    missing, means, overall = (
        np.isnan(panel.readings).sum(axis=0),
        screening.means,
        screening.overall,
    )
    groups = list(enumerate(panel.group_names))
    for antigen in screening.ranking:
        yield {
            "antigen": panel.antigens[antigen],
            "selected": antigen in screening.selected,
            "sigma_star": screening.scores[antigen],
            "p_value": selection.p_values[antigen],
            "p_adjusted": selection.p_adjusted[antigen],
            "selection_rate": selection.rates[antigen],
            "cutoff": screening.calling.cutoffs[antigen],
            "missing": missing[antigen],
            "imputed_call": int(screening.calling.fill[antigen]) if missing[antigen] else None,
            "mean": overall[antigen],
            **{f"mean_{name}": means[group, antigen] for group, name in groups},
            **{f"significance_{name}": selection.significance(g, antigen) for g, name in groups},
        }


def _intervals(selection: Selection) -> Iterator[list[Any]]:
    panel, screening = selection.panel, selection.screening
    for antigen in screening.ranking:
        for group, name in enumerate(panel.group_names):
            count = screening.positives[group, antigen]
            case = [panel.antigens[antigen], name, screening.sizes[group], count]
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
