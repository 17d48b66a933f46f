"""ROC and calibration curves, confusion matrices, the null distribution, the paper's Figure 9."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from relspace_cli.panels.classification.verdicts import auc_text, method_name
from relspace_cli.panels.drawing import group_style
from relspace_cli.render.figures import COLOURS, GREY, NARROW, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import p_clause, percent
from relspace_cli.render.pictures import Picture
from relspace_cli.results.table import Document

MOST_CURVES = 7
_TICKS = (0, 0.25, 0.5, 0.75, 1)


def roc_and_calibration(document: Document, names: Sequence[str]) -> Picture:
    """Of two groups, the cases. Of many, the largest."""
    records = [x for x in document["by_group"] if document["positive_group"] in (None, x["group"])]
    largest = sorted(records, key=lambda record: -record["rows"])[:MOST_CURVES]
    records = [record for record in records if record in largest]
    with new_figure(6.4, 3.3 + 0.2 * len(records)) as figure:
        roc, calibration = figure.subplots(1, 2)
        for number, record in enumerate(records):
            group, style = record["group"], group_style(number)
            points = [x for x in document["roc"] if x["group"] == group]
            name = label(names[document["groups"].index(group)])
            roc.plot(
                [1 - point["specificity"] for point in points],
                [point["sensitivity"] for point in points],
                color=style["color"],
                label=f"{name}: AUC {auc_text(record['auc'], record['auc_ci'])}",
            )
            bins = [x for x in document["calibration"] if x["group"] == group]
            predicted = [each["probability"] for each in bins]
            low, high = np.transpose([each["observed_ci"] for each in bins])
            calibration.vlines(predicted, low, high, color=style["color"], linewidth=0.8)
            calibration.plot(predicted, [x["observed"] for x in bins], "-", markersize=4, **style)
        _square(roc, "ROC curve", "1 − specificity", "Sensitivity")
        _square(calibration, "Calibration", "Predicted probability", "Observed share")
        figure.legend(loc="outside lower center")
        return png_bytes(figure)


def _square(axes: Axes, title: str, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], color=PALE, linewidth=0.8, zorder=0)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set_xticks(_TICKS, [percent(tick, 0) for tick in _TICKS])
    axes.set_yticks(_TICKS, [percent(tick, 0) for tick in _TICKS])
    axes.set_title(f"{title}, held out", fontsize=9)


def confusions(document: Document, names: Sequence[str], least_cell: int) -> Picture:
    matrices = {}
    if document["folds"]:
        matrices[f"Held out: {method_name(document['method'])}"] = document["confusion"]
    if best := document["best_baseline"]:
        matrices[f"Held out: {method_name(best)}"] = document["baselines"][best]["confusion"]
    if document["method"] == "sorted-pairs" or not matrices:
        matrices["Paper's protocol (not held out)"] = document["paper_protocol_confusion"]
    names = [label(name, 20) for name in names]
    side = min(1.8 + 0.25 * len(names), 8)
    with new_figure(1.2 + side * len(matrices), side + 1) as figure:
        panes = figure.subplots(1, len(matrices), sharey=True, squeeze=False)[0]
        for axes, (title, matrix) in zip(panes, matrices.items(), strict=True):
            _confusion(axes, title, np.array(matrix), names, least_cell)
        panes[0].set_ylabel("True group")
        return png_bytes(figure)


def _confusion(
    axes: Axes, title: str, counts: np.ndarray, names: Sequence[str], least_cell: int
) -> None:
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    if len(names) <= 15:
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else "black"
            text = f"n<{least_cell}" if 0 < counts[row, column] < least_cell else percent(share, 0)
            axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel("Predicted group")
    axes.set_title(f"{title}\nbalanced accuracy {percent(shares.diagonal().mean())}", fontsize=9)


def null_distribution(document: Document) -> Picture:
    null = [shuffle["balanced_accuracy"] for shuffle in document["shuffles"]]
    observed = document["tested_balanced_accuracy"]
    with new_figure(NARROW, 3.0) as figure:
        axes = figure.subplots()
        ends = min(*null, observed) - 0.01, max(*null, observed) + 0.01
        axes.hist(null, 30, range=ends, color=GREY, label=f"{len(null):,} shuffles")
        real = f"real groups, in this test: {percent(observed)}, {p_clause(document['p_value'])}"
        axes.axvline(observed, color=COLOURS[1], label=real)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set(xlabel="Held-out balanced accuracy", ylabel="Shuffles")
        figure.legend(loc="outside lower center")
        return png_bytes(figure)


def bayes_curve(curve: Document) -> Picture:
    with new_figure(NARROW, 3.0) as figure:
        axes = figure.subplots()
        bins = list(map(str, curve["accuracy"]))
        axes.plot(bins, list(curve["accuracy"].values()), "o-", label="naive Bayes")
        axes.axhline(curve["knn_accuracy"], color=COLOURS[1], label=f"{curve['neighbours']}-NN")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel="Bins for each code", ylabel="Accuracy (not held out)", ylim=(0, 1.02))
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)
