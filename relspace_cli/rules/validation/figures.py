"""Figures of the evidence. Import this module late: it loads matplotlib."""

import textwrap
from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import (
    LogLocator,
    MaxNLocator,
    NullFormatter,
    PercentFormatter,
)

from relspace_cli.config.conditions import Condition
from relspace_cli.render.figures import COLOURS, GREY, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import percent, ratio_text
from relspace_cli.render.pictures import Picture
from relspace_cli.results.result import Drawing
from relspace_cli.rules.validation.cards import Contribution, Distribution
from relspace_cli.rules.validation.evidence import Dossier, RuleEvidence
from relspace_cli.rules.validation.rivals import Rivals, TreeNode
from relspace_cli.rules.validation.stability import Stability
from relspace_cli.rules.validation.verdicts import TestedRule, Verdict
from relspace_cli.runtime.console import printable

MOST_COHORTS, MOST_VARIABLES, FEWEST_DRAWN = 40, 20, 20


def evidence_figures(dossier: Dossier, tested: Sequence[TestedRule]) -> dict[str, Drawing]:
    figures: dict[str, Drawing] = {}
    for rule in tested[: len(dossier.detailed)]:
        evidence = dossier.rules[rule.id]
        if not getattr(rule, str(dossier.part)).comparison:
            continue
        figures[f"rule-card-{rule.id}"] = partial(rule_card, rule, evidence, str(dossier.part))
        if len(rule.cohorts) > 1 or evidence.within:
            figures[f"forest-{rule.id}"] = partial(forest, rule, evidence)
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


def rule_card(tested: TestedRule, evidence: RuleEvidence, part: str) -> Picture:
    """The paper's Figure 1, with each condition's verdict."""
    card, count = evidence.places[0].card, len(tested.rule.conditions)
    with new_figure(7.5, 2.0 + 1.3 * count) as figure:
        grid = figure.subplots(1 + count, 2, width_ratios=(2, 3), height_ratios=[0.7] + [1] * count)
        test = getattr(tested, part)
        passed = "validated" if part == "validation" else "replicated"
        verdict = {"passed": passed, "failed": f"not {passed}"}.get(test.status, "not evaluable")
        figure.suptitle(_fitted(f"{tested.id} ({verdict}): {tested.rule}", 64, 3), weight="bold")
        figures = test.comparison
        _caption(
            grid[0, 0],
            f"On the {part} rows",
            f"Lift {ratio_text(figures.lift, figures.lift_ci)}\n"
            f"Size {card.size:,} rows, {figures.subjects:,} subjects\n"
            f"Covers {percent(card.coverage)} of the events",
        )
        shares = np.nan_to_num([card.prevalence, card.purity])
        bars = grid[0, 1].barh(["all rows", "the rule"], shares, color=(PALE, COLOURS[0]))
        grid[0, 1].bar_label(bars, [percent(card.prevalence), percent(card.purity)], padding=3)
        grid[0, 1].set(xlabel="Rows with the event (purity)", xlim=(0, 1.15 * shares.max() or 1))
        grid[0, 1].xaxis.set_major_formatter(PercentFormatter(1))
        for i, (left, right) in enumerate(grid[1:]):
            _contribution(left, card.conditions[i], tested.supported[i])
            _distribution(right, evidence.distributions[i], tested.rule.conditions[i])
        figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=2)
        return png_bytes(figure)


def _caption(axes: Axes, heading: str, body: str) -> None:
    axes.axis("off")
    title = axes.text(0, 1, heading, weight="bold", va="top")
    axes.annotate(body, (0, 0), (0, -3), title, "offset points", va="top", linespacing=1.4)


def _contribution(axes: Axes, part: Contribution, supported: bool | None) -> None:
    _caption(
        axes,
        _fitted(part.condition, 32, 2),
        f"{'Supported' if supported else 'Not supported'}\n"
        f"Without it: lift {ratio_text(part.lift_without)} ({percent(part.loss_share)}),\n"
        f"and {part.size_gain:,} more rows\n"
        f"Alone it covers {percent(part.coverage)} of events",
    )


def _distribution(axes: Axes, bars: Distribution, condition: Condition) -> None:
    edges = np.array(bars.edges) if bars.edges else np.arange(len(bars.rows) + 1) - 0.5
    centres, widths = (edges[1:] + edges[:-1]) / 2, 0.9 * np.diff(edges)
    axes.bar(centres, bars.rows, widths, color=PALE, label="all rows")
    axes.bar(centres, bars.meeting, widths, color=COLOURS[0], label="rows that meet the condition")
    if bars.levels:
        slant, anchor = (30, "right") if len("".join(bars.levels)) > 36 else (0, "center")
        axes.set_xticks(centres, [_fitted(x, 12) for x in bars.levels], rotation=slant, ha=anchor)
    elif edges[0] % 1 == 0.5:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if not bars.levels:  # a multiplier or an offset would be written over the axis's label
        axes.xaxis.set_major_formatter("{x:.8g}")
    for bound in (condition.min, condition.max):
        if bound is not None and edges[0] <= bound <= edges[-1]:
            axes.axvline(bound, color="black", ls=":", lw=1)
    missing = f" ({bars.missing:,} missing)" * bool(bars.missing)
    axes.set(xlabel=_fitted(bars.variable, 45) + missing, ylabel="Rows")


def forest(tested: TestedRule, evidence: RuleEvidence) -> Picture:
    lines = _forest_lines(tested, "")
    if evidence.within:
        lines += _forest_lines(evidence.within, ", filtered")
    with new_figure(7.0, 1.3 + 0.28 * len(lines)) as figure:
        axes = figure.subplots()
        labels = []
        for y, (_, pooled, verdict) in enumerate(lines):
            risk, interval = verdict.effect.estimate, verdict.effect.ci
            labels.append(ratio_text(risk, interval) if interval else "not evaluable")
            if interval:  # an end at 0 or infinity is drawn at the edge
                colour = COLOURS[pooled]
                axes.plot(np.clip(interval, 0.01, 1000), [y, y], color=colour)
                axes.plot(np.clip(risk, 0.01, 1000), y, "D" if pooled else "s", color=colour)
        axes.axvline(1, color=GREY, ls=":")
        axes.set(xscale="log", ylim=(len(lines) - 0.5, -0.5))
        axes.set_yticks(range(len(lines)), [name for name, _, _ in lines])
        beside = axes.secondary_yaxis("right")
        beside.set_yticks(range(len(lines)), labels)
        beside.tick_params(length=0)
        beside.spines["right"].set_visible(False)
        _plain_log_ticks(axes)
        spread = evidence.heterogeneity
        test = ""
        if spread.p is not None:
            test = f"\nHeterogeneity: p = {spread.p:.2g}, I² = {spread.i_squared:.0%}"
        axes.set_xlabel(f"Relative risk on unseen rows, with its 95% interval{test}")
        figure.suptitle(_fitted(f"{tested.id}: {tested.rule}", 66, 3))
        return png_bytes(figure)


def _plain_log_ticks(axes: Axes) -> None:
    wide = np.ptp(np.log10(axes.get_xlim())) > 2
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 3, 5)))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _forest_lines(tested: TestedRule, suffix: str) -> list[tuple[str, bool, Verdict]]:
    """Each label, whether it pools cohorts, and its test. Only the largest cohorts are drawn."""
    largest = sorted(tested.cohorts, key=lambda name: -tested.cohorts[name].effect.rows)
    shown = sorted(largest[:MOST_COHORTS])
    lines = [(_fitted(name, 30) + suffix, False, tested.cohorts[name]) for name in shown]
    for part in ("validation", "replication"):
        if verdict := getattr(tested, part):
            lines.append((f"All {part} rows{suffix}", True, verdict))
    return lines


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
