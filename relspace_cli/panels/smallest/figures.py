"""Accuracy against the number of antigens."""

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from relspace_cli.render.figures import COLOURS, GREY, NARROW, PALE, label, new_figure, png_bytes
from relspace_cli.render.pictures import Picture
from relspace_cli.results import wording
from relspace_cli.results.table import Document

NAMED = 10, 20  # antigens: the fewest and the most


def size_curve(document: Document) -> Picture:
    record, whole = document["smallest_panel"], document["balanced_accuracy"]
    curve, size = record["curve"], len(record["antigens"])
    chosen = record["chosen"][: np.clip(size, *NAMED)]
    sizes, values = ([point[key] for point in curve] for key in ("size", "balanced_accuracy"))
    low, high = np.transpose([point["balanced_accuracy_ci"] for point in curve])
    heights = 2.0, 0.2 + 0.17 * len(chosen)
    with new_figure(NARROW, 1.6 + sum(heights)) as figure:
        grid = figure.add_gridspec(2, height_ratios=[x + 0.8 for x in heights])
        upper, lower = map(figure.add_subfigure, (grid[0], grid[1]))
        axes = upper.subplots()
        axes.fill_between(sizes, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
        axes.plot(sizes, values, "o-", color=COLOURS[0], markersize=3, linewidth=1)
        axes.plot(size, values[size - 1], "o", color=COLOURS[1], label=f"chosen: {size}")
        axes.axhline(whole, color=GREY, linestyle="--", linewidth=1, label="all antigens")
        axes.set(xlabel="Antigens in the panel", ylabel="Held-out balanced accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        upper.legend(loc="outside upper center", ncols=2)

        axes = lower.subplots()
        colours = [COLOURS[1] if row["in_panel"] else PALE for row in chosen]
        axes.barh(range(len(chosen)), [row["selection_rate"] for row in chosen], color=colours)
        names = [label(wording.label(document, row["antigen"]), 24) for row in chosen]
        axes.set_yticks(range(len(chosen)), names, fontsize=8)
        axes.set(xlim=(0, 1), ylim=(len(chosen) - 0.4, -0.6), xlabel="Folds that chose it")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        return png_bytes(figure)
