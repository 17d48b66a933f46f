"""The `antigens` and `relational` sections in terms of a panel's columns."""

from collections.abc import Sequence

import numpy as np

from relspace_cli.config.panel import AntigensConfig, CutoffConfig, RelationalConfig
from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.panels.calls import CutoffRule, control_cutoffs, is_binary
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Recipe
from relspace_cli.panels.selection.antigens import Choice
from relspace_cli.runtime.console import warn
from relspace_cli.tables.panel_controls import Controls


def make_recipe(
    panel: Panel,
    antigens: AntigensConfig,
    relational: RelationalConfig,
    seed: int,
    controls: Controls | None = None,
) -> tuple[Choice, Recipe]:
    """`antigens.select` and the rest of the settings, in terms of the panel's columns."""
    wanted = antigens.select
    select = _columns(panel, wanted, "antigens.select") if isinstance(wanted, tuple) else wanted
    codes = tuple(
        _columns(panel, code, f"relational.codes.{name}") for name, code in relational.codes.items()
    )
    raw = np.flatnonzero(~is_binary(panel.readings)).tolist()
    rule = _cutoff_rule(panel, raw, antigens.cutoff, controls)
    return select, Recipe(rule, tuple(set().union(*codes)) or select, codes, relational, seed)


def _columns(panel: Panel, names: Sequence[str], key: str) -> tuple[int, ...]:
    position = {name: i for i, name in enumerate(panel.antigens)}
    for name in names:
        if name not in position:
            raise UserError(
                f"{key}: no antigen is named {quote(name)}. {suggestion(name, position)}"
            )
    return tuple(position[name] for name in names)


def _cutoff_rule(
    panel: Panel, raw: list[int], cutoff: CutoffConfig, controls: Controls | None
) -> CutoffRule:
    """`raw` lists the antigens that do not hold calls already."""
    names = [panel.antigens[column] for column in raw]
    if cutoff.method == "mixture":
        _refuse_codes_among_calls(panel, raw)
    if 0 < len(raw) < len(panel.antigens) / 2:
        warn(
            f"Most antigens are 0 or 1, but not {listing(names)}, which will get a cut-off. "
            "List any that is no antigen under data.exclude."
        )
    if not raw or cutoff.method == "mixture":
        return CutoffRule.of(panel.readings, log=cutoff.log)
    if cutoff.method == "quantile":
        return CutoffRule.of(panel.readings, quantile=cutoff.quantile)
    given = np.zeros(len(panel.antigens))
    if controls:
        readings = np.column_stack([controls.readings(name) for name in names])
        given[raw] = control_cutoffs(readings, cutoff.sd, controls.log)
    elif isinstance(cutoff.values, dict):
        if lacking := [name for name in names if name not in cutoff.values]:
            raise UserError(
                f"antigens.cutoff.values: there is no cut-off for {listing(lacking)}. "
                "Add one for each, or list them under data.exclude."
            )
        given[raw] = [cutoff.values[name] for name in names]
    else:
        given[raw] = cutoff.values
    return CutoffRule.of(panel.readings, given)


def _refuse_codes_among_calls(panel: Panel, raw: Sequence[int]) -> None:
    """A mixture would take a code such as 9 for the positives, and both 0 and 1 for negatives."""
    strays = {}
    for column in raw:
        values = np.unique(panel.readings[:, column])
        others = values[~np.isin(values, (0, 1)) & ~np.isnan(values)]
        if len(others) <= 2 and 0 in values and 1 in values:
            strays[panel.antigens[column]] = others[-1]
    if strays and len(raw) - len(strays) < len(panel.antigens) / 2:  # it is a panel of calls
        name = next(iter(strays))
        raise UserError(
            f"column {quote(name)} holds 0 and 1, but also {strays[name]:g}. If that means no "
            "reading, list it under data.missing. If it is a score, set antigens.cutoff to "
            "{method: values, values: 0.5} or another cut-off."
        )
