"""Figures of rivals, stability and other ranges. Import this module late: it loads matplotlib."""

import textwrap
from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from relspace_cli.render.figures import COLOURS, GREY, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import amount_text, percent
from relspace_cli.render.pictures import Picture
from relspace_cli.results.result import Drawing
from relspace_cli.rules.validation.evidence import Evidence
from relspace_cli.rules.validation.optimality import Optimality
from relspace_cli.rules.validation.rivals import Rivals, TreeNode
from relspace_cli.rules.validation.stability import Stability
from relspace_cli.stats.groups import Group

MOST_VARIABLES, MOST_PANELS, FEWEST_DRAWN = 20, 12, 20


def evidence_figures(evidence: Evidence, level_name: str, least_cell: int) -> dict[str, Drawing]:
    """Rivals are drawn only if they were scored on rows that did not choose them."""
    figures: dict[str, Drawing] = {}
    if evidence.rivals and evidence.part != "learning":
        figures["rivals"] = partial(rivals_plot, evidence.rivals)
        figures["rivals-tree"] = partial(tree_plot, evidence.rivals.tree, level_name, least_cell)
    if evidence.stability and evidence.stability.variables:
        figures["stability"] = partial(stability_plot, evidence.stability)
    if evidence.optimality:  # the table covers every rule checked, and the figure the first
        name, result = next(iter(evidence.optimality.items()))
        figures["optimality"] = partial(other_ranges, name, result, level_name)
    return figures


def rivals_plot(rivals: Rivals) -> Picture:
    own, *variants = rivals.variants[rivals.rule]
    kinds = (
        ("the rule with one change", "o", variants),
        (f"{rivals.regression} models", "s", rivals.models),
        ("CART nodes", "^", rivals.tree[1:]),
    )
    rule = own.group.held_out
    assert rule
    is_ratio = rule.effect.measure != "mean difference"
    with new_figure(5.0, 3.8) as figure:
        axes, sizes = figure.subplots(), [max(rule.inside.rows, 1)]
        for kind, marker, entries in kinds:
            verdicts = filter(None, (entry.group.held_out for entry in entries))
            drawn = [x for x in verdicts if x.inside.rows >= FEWEST_DRAWN]
            rows = [x.inside.rows for x in drawn]
            axes.plot(rows, [x.effect.estimate for x in drawn], marker, mfc="none", label=kind)
            sizes += rows
        axes.plot(
            sizes[0], rule.effect.estimate, "k*", ms=12, label=f"{rivals.rule} (95% interval)"
        )
        if rule.effect.ci:
            axes.plot([sizes[0]] * 2, rule.effect.ci, "k")
        axes.axhline(1 if is_ratio else 0, color=GREY, ls=":")
        axes.set(xlim=(0.7 * min(sizes), 1.5 * max(sizes)), xscale="log")
        axes.set_xlabel(f"Held-out rows (groups of fewer than {FEWEST_DRAWN} are not drawn)")
        axes.set_ylabel(f"Held-out {rule.effect.measure}")
        _plain_log_ticks(axes.xaxis)
        better = "up" if rule.direction == "high" else "down"
        axes.set_title(f"Rivals: {better} and to the right is better")
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)


def _plain_log_ticks(axis: Axis) -> None:
    wide = np.ptp(np.log10(axis.get_view_interval())) > 2
    axis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_locator(NullLocator())


def tree_plot(nodes: Sequence[TreeNode], level_name: str, least_cell: int) -> Picture:
    """The paper's Figure 2, on its side so that long conditions fit."""
    depth, leaves = max(node.depth for node in nodes), sum(node.leaf for node in nodes)
    children: list[list[int]] = [[] for _ in nodes]
    latest = {}
    for i, node in enumerate(nodes):
        latest[node.depth] = i
        if node.depth:
            children[latest[node.depth - 1]].append(i)
    heights = np.cumsum([node.leaf for node in nodes], dtype=float)
    for i in reversed(range(len(nodes))):
        if children[i]:
            heights[i] = heights[children[i]].mean()

    with new_figure(max(6.4, 2.1 * (depth + 1)), 1 + 0.7 * leaves) as figure:
        axes = figure.subplots()
        for i, node in enumerate(nodes):
            for child in children[i]:
                corners = node.depth + np.array([0, 0.5, 0.5, 1])
                axes.plot(corners, heights[[i, i, child, child]], color=GREY, lw=1)
            found = node.group.held_out
            assert found
            branch = _wrapped(node.branch or "all rows", 28)
            text = f"{branch}\n{_node_text(found.inside, level_name, least_cell)}"
            raised = found.effect.low > 0 if found.direction == "high" else found.effect.high < 0
            box = {"boxstyle": "round", "fc": "#fbe3d2" if raised else "white", "ec": GREY}
            axes.text(node.depth, heights[i], text, ha="center", va="center", size=8, bbox=box)
        axes.set(xlim=(-0.5, depth + 0.5), ylim=(leaves + 0.5, 0.5))
        axes.axis("off")
        axes.set_title(
            "CART, grown on the learning rows and scored on held-out ones\n"
            "Shaded: it stands out from the other rows, in the direction sought"
        )
        return png_bytes(figure)


def _node_text(group: Group, level_name: str, least_cell: int) -> str:
    """No count below the least cell is shown, nor a figure that would give one away."""
    if 0 < group.rows < least_cell:
        return f"fewer than {least_cell} rows"
    if 0 < (group.events or 0) < least_cell:
        return f"{group.rows:,} rows, under {least_cell} events"
    if not np.isfinite(group.level):
        return f"{group.rows:,} rows"
    shown = percent(group.level) if level_name == "risk" else amount_text(group.level)
    return f"{group.rows:,} rows, {level_name} {shown}"


def stability_plot(stability: Stability) -> Picture:
    names = list(stability.variables)[:MOST_VARIABLES]
    used = {part.variable for rule in stability.rules.values() for part in rule.conditions}
    with new_figure(6.4, 1.4 + 0.22 * len(names)) as figure:
        axes = figure.subplots()
        colours = [COLOURS[0] if name in used else PALE for name in names]
        axes.barh(range(len(names)), [stability.variables[name] for name in names], color=colours)
        axes.set_yticks(range(len(names)), [label(name, 40) for name in names])
        axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(f"Share of {stability.resamples} resamples of the learning subjects")
        figure.suptitle(f"How often each variable returns (blue: in {', '.join(stability.rules)})")
        return png_bytes(figure)


def other_ranges(name: str, result: Optimality, level_name: str) -> Picture:
    """The paper's Figure 3: a panel for each choice of variables whose ranges were varied."""
    checks = [*result.checks[:-1][: MOST_PANELS - 1], result.checks[-1]]
    columns = min(3, len(checks))
    rows = -(-len(checks) // columns)
    with new_figure(max(6.4, 3.0 * columns), 1.0 + 2.3 * rows) as figure:
        for number, check in enumerate(checks, start=1):
            axes = figure.add_subplot(rows, columns, number)
            axes.plot(
                *check.points.T, ".", ms=3, color=GREY, alpha=0.5, label="other ranges (a sample)"
            )
            axes.plot(*check.best_point, "o", ms=9, mfc="none", label="the best")
            axes.plot(*result.point, "^", label=name)
            varied = _wrapped(", ".join(label(x, 19) for x in check.variables), 40)
            axes.set_title(f"{varied}\n{check.better:,} better of {check.as_large:,}", fontsize=8)
            axes.locator_params(nbins=4)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            if level_name == "risk":
                axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.suptitle(f"Other ranges at least as large as {name}, on the rows it was chosen on")
        figure.supylabel(level_name.capitalize(), fontsize=9)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
        for axes in figure.axes[-columns:]:
            axes.set_xlabel(f"Share of the {'time at risk' if level_name == 'rate' else 'rows'}")
        return png_bytes(figure)


def _wrapped(text: str, width: int) -> str:
    """In two lines at most. Long names lose their middles, so that bounds survive."""
    shortened = " ".join(label(word, 24) for word in text.split())
    return textwrap.fill(label(shortened, 2 * width - 8), width)
