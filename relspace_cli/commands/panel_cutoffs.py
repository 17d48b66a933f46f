"""From `antigens.cutoff` to the rule that gives a panel's raw antigens their cut-offs."""

from collections.abc import Sequence

import numpy as np

from relspace_cli.config.panel import CutoffConfig
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.relational.calls import CutoffRule, control_cutoffs
from relspace_cli.relational.panel import Panel
from relspace_cli.runtime.console import warn
from relspace_cli.tables.panel_controls import Controls


def cutoff_rule(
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
