"""The paper's Figures 1 to 4 and 6, for any panel."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from relspace_cli.panels.drawing import group_legend, group_style, scatter_groups
from relspace_cli.panels.selection.projections import project
from relspace_cli.panels.selection.selection import Selection
from relspace_cli.render.figures import COLOURS, GREY, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import percent
from relspace_cli.render.pictures import Picture
from relspace_cli.stats import ALPHA

MAX_NAMED = 40


def _leading(selection: Selection) -> tuple[np.ndarray, float, str]:
    """The antigens that have room for a name, the height they need, and a note if some do not."""
    ranking = selection.screening.ranking
    shown = ranking[:MAX_NAMED]
    cut = f" (the {MAX_NAMED} of {len(ranking):,} with highest Σ*)"
    return shown, 1.8 + 0.15 * len(shown), cut if len(shown) < len(ranking) else ""


def _name_rows(axes: Axes, selection: Selection, shown: np.ndarray) -> None:
    names = [label(selection.panel.antigens[antigen]) for antigen in shown]
    axes.set_yticks(range(len(shown)), names, fontsize=8)
    axes.set_ylim(len(shown) - 0.5, -0.5)


def _heat_map(selection: Selection) -> Picture:
    panel, sizes = selection.panel, np.bincount(selection.panel.groups)
    shown, height, cut = _leading(selection)
    cells = np.nan_to_num(selection.calls[:, shown], nan=2)
    order = np.lexsort(((cells == 1).sum(axis=1), (cells == 2).sum(axis=1), panel.groups))
    shades = {"negative": "#F0F0F0", "positive": "#333333", "missing": COLOURS[4]}
    with new_figure(8, height + 0.6) as figure:
        axes = figure.subplots()
        colours = ListedColormap(list(shades.values()))
        axes.imshow(cells[order].T, colours, vmin=0, vmax=2, aspect="auto", interpolation="nearest")
        _name_rows(axes, selection, shown)
        for edge in np.cumsum(sizes)[:-1]:
            axes.axvline(edge - 0.5, color=COLOURS[5], linewidth=2)
        names = [
            f"{label(name, 24)} ({n:,})" for name, n in zip(panel.group_names, sizes, strict=True)
        ]
        axes.set_xticks(np.cumsum(sizes) - sizes / 2 - 0.5, names, rotation=20, ha="right")
        figure.suptitle(f"Each row's call for each antigen{cut}")
        keys = [
            Patch(facecolor=shade, edgecolor=GREY, label=name) for name, shade in shades.items()
        ]
        figure.legend(handles=keys[: 2 + (cells == 2).any()], loc="outside lower center", ncols=3)
        return png_bytes(figure)


def _group_means(selection: Selection) -> Picture:
    shown, height, cut = _leading(selection)
    means, rows = selection.screening.means[:, shown], np.arange(len(shown))
    with new_figure(6.4, height) as figure:
        axes = figure.subplots()
        axes.hlines(rows, np.nanmin(means, axis=0), np.nanmax(means, axis=0), color=PALE)
        for group, shares in enumerate(means):
            axes.plot(shares, rows, linestyle="", markersize=5, **group_style(group))
        _name_rows(axes, selection, shown)
        axes.set(xlim=(-0.03, 1.03), xlabel="Measured rows that are positive")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        figure.suptitle(f"Group means{cut}")
        group_legend(figure, selection.panel.group_names)
        return png_bytes(figure)


def _sigma_star(selection: Selection) -> Picture:
    screening = selection.screening
    ranking, height, cut = _leading(selection)
    ranks, scores = np.arange(len(ranking)), screening.scores[ranking]
    selected = np.isin(ranking, screening.selected)
    with new_figure(6.4, height) as figure:
        axes = figure.subplots()
        for rows, name, colour in ((selected, "selected", COLOURS[0]), (~selected, "other", PALE)):
            axes.hlines(ranks[rows], 0, scores[rows], colour, label=name, lw=6)
        real = selection.test.p_adjusted[ranking] <= ALPHA
        marks = scores[real] + scores[0] / 40, ranks[real]
        axes.plot(*marks, "k.", markersize=4, label=f"adjusted p ≤ {ALPHA}")
        if screening.threshold is not None:
            name = f"Otsu's threshold, {screening.threshold:.3f}"
            axes.axvline(screening.threshold, color=COLOURS[1], linestyle="--", label=name)
        _name_rows(axes, selection, ranking)
        axes.set(xlim=(0, None), xlabel="Σ*: the widest gap between a group's mean and everyone's")
        figure.suptitle(f"Principal antigens{cut}")
        figure.legend(loc="outside lower center", ncols=4)
        return png_bytes(figure)


def _binomial_interval(selection: Selection) -> Picture:
    panel, antigen = selection.panel, selection.screening.selected[0]
    group = max(range(panel.group_count), key=lambda g: selection.significance(g, antigen))
    binomial = selection.binomials[group][antigen]
    low, high, mass = binomial.interval(0.9)
    seen = selection.screening.positives[group, antigen]
    counts = np.flatnonzero(binomial.pmf > binomial.pmf.max() / 10_000)
    with new_figure(6.4, 3.6) as figure:
        axes = figure.subplots()
        for shown, colour, name in (
            (counts, PALE, None),
            (np.arange(low, high + 1), COLOURS[0], f"{low} to {high}: {percent(mass)} of the mass"),
        ):
            edges = np.append(shown, shown[-1] + 1) - 0.5
            axes.stairs(binomial.pmf[shown], edges, fill=True, color=colour, label=name)
        axes.axvline(seen, color=COLOURS[1], label=f"observed: {seen}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel(
            f"Positive rows among {len(binomial.pmf) - 1:,}, if the group were like everyone"
        )
        axes.set_ylabel("Binomial probability")
        figure.suptitle(f"{label(panel.antigens[antigen])} in {label(panel.group_names[group])}")
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)


def _projections(selection: Selection) -> Picture:
    panel = selection.panel
    titles = {
        "Principal component": "PCA",
        "Discriminant": "LDA (not held out: it parts noise too)",
    }
    with new_figure(8, 4.2) as figure:
        views = figure.subplots(1, 2), project(selection.calls, panel.groups), titles.items()
        for axes, points, (name, title) in zip(*views, strict=True):
            axes.set(title=title, xlabel=f"{name} 1", ylabel=f"{name} 2")
            if points[:, 1].any():
                scatter_groups(axes, points, panel.groups)
            else:  # there is one direction only
                _histograms(axes, points[:, 0], panel.groups)
        group_legend(figure, panel.group_names)
        return png_bytes(figure)


def _histograms(axes: Axes, values: np.ndarray, groups: np.ndarray) -> None:
    edges = np.histogram_bin_edges(values.round(9), 20)
    for group in np.unique(groups):
        counts = np.histogram(values[groups == group].round(9), edges)[0]
        axes.stairs(counts / counts.sum(), edges, color=group_style(group)["color"], linewidth=1.5)
    axes.set_ylabel("Share of the group's rows")


FIGURES = {
    "heat-map": _heat_map,
    "group-means": _group_means,
    "sigma-star": _sigma_star,
    "binomial-interval": _binomial_interval,
    "projections": _projections,
}
