"""Figures of the evidence. Import this module late: it loads matplotlib."""

import textwrap
from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import (
    LogLocator,
    NullFormatter,
    PercentFormatter,
)

from relspace_cli.render.figures import COLOURS, GREY, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import ratio_text
from relspace_cli.render.pictures import Picture
from relspace_cli.results.result import Drawing
from relspace_cli.rules.validation.evidence import Dossier
from relspace_cli.rules.validation.rivals import Rivals, TreeNode
from relspace_cli.rules.validation.stability import Stability
from relspace_cli.runtime.console import printable

MOST_VARIABLES, FEWEST_DRAWN = 20, 20


def evidence_figures(dossier: Dossier) -> dict[str, Drawing]:
    figures: dict[str, Drawing] = {}
    if dossier.rivals:
        figures["rivals"] = partial(rivals_plot, dossier.rivals)
        figures["rivals-tree"] = partial(tree_plot, dossier.rivals.tree)
    if dossier.stability and dossier.stability.variables:
        figures["stability"] = partial(stability_plot, dossier.stability)
    return figures


def _fitted(text: str, width: int, lines: int = 1) -> str:
    """Long names lose their middles first, and then the text, so that bounds survive."""
    text = printable(text)
    if len(textwrap.wrap(text, width)) > lines and " " in text:
        text = " ".join(label(word, 24) for word in text.split())
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) > lines:
        half = width // 2
        start = wrapped[lines - 1][:half] + "..."
        wrapped[lines - 1 :] = [start + text[len(start) - width :]]
    return "\n".join(wrapped)


def _plain_log_ticks(axes: Axes) -> None:
    wide = np.ptp(np.log10(axes.get_xlim())) > 2
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def rivals_plot(rivals: Rivals) -> Picture:
    own, *variants = rivals.variants[rivals.rule]
    kinds = (
        ("the rule with one change", "o", [x.group for x in variants]),
        ("logistic models", "s", [x.group for x in rivals.models]),
        ("CART nodes", "^", [x.group for x in rivals.tree[1:]]),
    )
    with new_figure() as figure:
        axes = figure.subplots()
        for kind, marker, groups in kinds:
            drawn = [x.held_out for x in groups if x.held_out.size >= FEWEST_DRAWN]
            points = [(x.size, x.lift) for x in drawn]
            axes.plot(*np.reshape(points, (-1, 2)).T, marker, mfc="none", label=kind)
        rule = own.group.held_out
        axes.plot(max(rule.size, 1), rule.lift, "k*", ms=12, label=f"{rivals.rule} (95% interval)")
        if rule.lift_ci:
            axes.plot([rule.size] * 2, rule.lift_ci, "k")
        axes.axhline(1, color=GREY, ls=":")
        across = f"Held-out rows (groups of fewer than {FEWEST_DRAWN} are not drawn)"
        sizes = np.concatenate([line.get_xdata() for line in axes.lines[:-1]])
        axes.set(xlim=(0.7 * sizes.min(), 1.5 * sizes.max()), xscale="log")
        axes.set(xlabel=across, ylabel="Held-out lift")
        _plain_log_ticks(axes)
        axes.set_title("Rivals, chosen on the learning rows: up and to the right is better")
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)


def tree_plot(nodes: Sequence[TreeNode]) -> Picture:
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
            text = _fitted(node.branch or "all rows", 28, 2)
            text += f"\nlift {ratio_text(found.lift)}, {found.size:,} rows"
            raised = bool(node.depth and found.lift_ci and found.lift_ci[0] > 1)
            box = {"boxstyle": "round", "fc": "#fbe3d2" if raised else "white", "ec": GREY}
            axes.text(node.depth, heights[i], text, ha="center", va="center", size=8, bbox=box)
        axes.set(xlim=(-0.5, depth + 0.5), ylim=(leaves + 0.5, 0.5))
        axes.axis("off")
        axes.set_title(
            "CART, grown on the learning rows and scored on held-out ones\n"
            "Shaded: the lift's 95% interval is above 1"
        )
        return png_bytes(figure)


def stability_plot(stability: Stability) -> Picture:
    names = list(stability.variables)[:MOST_VARIABLES]
    used = {part.variable for rule in stability.rules.values() for part in rule.conditions}
    with new_figure(6.4, 1.4 + 0.22 * len(names)) as figure:
        axes = figure.subplots()
        colours = [COLOURS[0] if name in used else PALE for name in names]
        axes.barh(range(len(names)), [stability.variables[name] for name in names], color=colours)
        axes.set_yticks(range(len(names)), [_fitted(name, 40) for name in names])
        axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(f"Share of {stability.resamples} halves of the learning subjects")
        figure.suptitle(f"How often each variable returns (blue: in {', '.join(stability.rules)})")
        return png_bytes(figure)
