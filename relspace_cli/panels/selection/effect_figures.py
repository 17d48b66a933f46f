"""The readings of the antigens that differ most, and the sizes of those differences."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from relspace_cli.panels.calls import is_binary
from relspace_cli.panels.drawing import group_style
from relspace_cli.panels.selection.selection import Selection
from relspace_cli.render.figures import GREY, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import p_clause
from relspace_cli.render.pictures import Picture
from relspace_cli.stats import ALPHA

MOST_DISTRIBUTIONS = 6
MOST_EFFECTS = 20
MIN_VIOLIN = 10  # readings; the outline of fewer would show single people


def distributions(selection: Selection) -> Picture:
    panel, shown = selection.panel, selection.clearest_first[:MOST_DISTRIBUTIONS]
    columns = min(len(shown), 2)
    rows = math.ceil(len(shown) / columns)
    with new_figure(5.6, 0.6 + rows * (0.75 + 0.26 * panel.group_count)) as figure:
        panes = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
        for axes, antigen in zip(panes, shown, strict=False):
            calls = is_binary(panel.readings[:, [antigen]])[0]
            (_shares if calls else _violins)(axes, selection, antigen)
            name, p = panel.antigens[antigen], selection.test.p_adjusted[antigen]
            tested = "" if np.isnan(p) else f"\nadjusted {p_clause(p)}"
            axes.set_title(label(name, 28) + tested, fontsize=9)
        for axes in panes[len(shown) :]:
            axes.remove()
        panes[0].set_yticks(range(panel.group_count), [label(x, 24) for x in panel.group_names])
        panes[0].set_ylim(panel.group_count - 0.4, -0.6)
        figure.suptitle(f"The {len(shown)} of {len(panel.antigens):,} antigens that differ most")
        if not is_binary(panel.readings[:, shown]).all():
            keys = {
                "median and quartiles": Line2D([], [], color="k", linewidth=2, marker="o", ms=4),
                "cut-off": Line2D([], [], color=GREY, linestyle="--", linewidth=1),
            }
            figure.legend(keys.values(), keys, loc="outside lower center", ncols=2)
        return png_bytes(figure)


def _violins(axes: Axes, selection: Selection, antigen: int) -> None:
    panel = selection.panel
    readings, cutoff = panel.readings[:, antigen], selection.screening.calling.cutoffs[antigen]
    above = readings[readings > 0]
    logged = np.nanmin(readings) >= 0 and len(above) > 0 and above.max() > 30 * above.min()
    if logged:
        readings = np.maximum(readings, above.min() / 2)
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4))
    for group in range(panel.group_count):
        own = readings[(panel.groups == group) & ~np.isnan(readings)]
        if len(own) >= MIN_VIOLIN and np.ptp(own):
            places, density = _density(np.log(own) if logged else own)
            edges = group - 0.42 * density, group + 0.42 * density
            colour = group_style(group)["color"]
            places = np.exp(places) if logged else places
            axes.fill_between(places, *edges, color=colour, alpha=0.55, linewidth=0)
        if len(own):
            quartiles = np.quantile(own, (0.25, 0.5, 0.75))
            axes.plot(quartiles, [group] * 3, "k-o", linewidth=2, markevery=[1], markersize=4)
    if cutoff > 0 or not logged:
        axes.axvline(cutoff, color=GREY, linestyle="--", linewidth=1)


def _density(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel estimate with Scott's bandwidth, scaled to a height of 1."""
    low, high = np.quantile(values, (0.025, 0.975))
    places = np.linspace(low, high, 80)
    width = values.std(ddof=1) / len(values) ** 0.2
    density = np.exp(-(((places[:, None] - values) / width) ** 2) / 2).sum(axis=1)
    return places, density / density.max()


def _shares(axes: Axes, selection: Selection, antigen: int) -> None:
    for group, share in enumerate(selection.screening.means[:, antigen]):
        axes.barh(group, share, 0.7, color=group_style(group)["color"])
    axes.set(xlim=(0, 1), xlabel="Positive")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def forest(selection: Selection) -> Picture:
    panel, effects, shown = (
        selection.panel,
        selection.effects,
        selection.clearest_first[:MOST_EFFECTS],
    )
    groups = selection.contrasts[shown]
    measures = {"AUC": (effects.auc[:, groups, shown], 0.5)}
    if not np.isnan(folds := effects.fold_change[:, groups, shown]).all():
        measures["Fold change"] = folds, 1
    with new_figure(5.6, 1.6 + 0.17 * len(shown)) as figure:
        panes = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
        for axes, (title, (values, nothing)) in zip(panes, measures.items(), strict=True):
            axes.axvline(nothing, color=PALE, linewidth=1)
            for row, (antigen, group) in enumerate(zip(shown, groups, strict=True)):
                style = group_style(group)
                fill = style["color"] if selection.test.p_adjusted[antigen] <= ALPHA else "white"
                axes.plot(values[1:, row], [row, row], color=style["color"], linewidth=1)
                axes.plot(values[0, row], row, markersize=5, markerfacecolor=fill, **style)
            axes.set_xlabel(f"{title} (95% CI)")
        if len(panes) > 1:
            panes[1].set_xscale("log", base=2)
            panes[1].xaxis.set_major_locator(LogLocator(2, numticks=6))
            panes[1].xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
        names = [panel.antigens[a] for a in shown]
        panes[0].set_yticks(range(len(shown)), [label(name, 26) for name in names], fontsize=8)
        panes[0].set_ylim(len(shown) - 0.5, -0.5)
        rest = "the rest" if panel.group_count > 2 else label(panel.group_names[1 - groups[0]], 24)
        present = np.unique(groups)
        handles = [Line2D([], [], linestyle="", **group_style(group)) for group in present]
        keys = [f"{label(panel.group_names[group], 24)} against {rest}" for group in present]
        if len(selection.significant) < len(shown):
            handles.append(Line2D([], [], linestyle="", marker="o", color=GREY, mfc="white"))
            keys.append("hollow: not shown to beat chance")
        figure.set_figheight(figure.get_figheight() + 0.1 * len(keys))
        figure.legend(handles, keys, loc="outside lower center", ncols=2, fontsize=8)
        figure.suptitle(f"The {len(shown)} of {len(panel.antigens):,} antigens that differ most")
        return png_bytes(figure)
