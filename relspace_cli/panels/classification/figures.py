"""Confusion matrices, the null distribution, and the paper's Figure 9."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from relspace_cli.panels.classification.comparison import BayesCurve, Method
from relspace_cli.panels.classification.evaluation import Evaluation, PermutationTest, Score
from relspace_cli.panels.wording import method_name
from relspace_cli.render.figures import COLOURS, GREY, label, new_figure, png_bytes
from relspace_cli.render.numbers import p_text, percent


def confusions(evaluation: Evaluation, methods: Sequence[Method]) -> bytes:
    scores = {"Held out: relational": methods[0].score} if methods else {}
    if len(methods) > 1:
        best = max(methods[1:], key=lambda method: method.score.balanced)
        scores[f"Held out: {method_name(best.name)}"] = best.score
    scores["Paper's protocol (not held out)"] = evaluation.protocol
    names = [label(name, 20) for name in evaluation.panel.group_names]
    side = min(2.2 + 0.25 * len(names), 8)
    with new_figure(1.2 + side * len(scores), side + 1) as figure:
        panes = figure.subplots(1, len(scores), sharey=True, squeeze=False)[0]
        for axes, (title, score) in zip(panes, scores.items(), strict=True):
            _confusion(axes, score, names)
            axes.set_title(f"{title}\nbalanced accuracy {percent(score.balanced)}", fontsize=9)
        panes[0].set_ylabel("True group")
        return png_bytes(figure)


def _confusion(axes: Axes, score: Score, names: Sequence[str]) -> None:
    shares = score.confusion / score.confusion.sum(axis=1, keepdims=True)
    axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    if len(names) <= 15:
        for (row, column), count in np.ndenumerate(score.confusion):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel("Predicted group")


def null_distribution(chance: PermutationTest, observed: Score) -> bytes:
    with new_figure(6.4, 3.6) as figure:
        axes = figure.subplots()
        ends = (
            min(*chance.null, observed.balanced) - 0.01,
            max(*chance.null, observed.balanced) + 0.01,
        )
        axes.hist(chance.null, 40, range=ends, color=GREY, label=f"{len(chance.null):,} shuffles")
        real = f"real groups: {percent(observed.balanced)}, p = {p_text(chance.p_value)}"
        axes.axvline(observed.balanced, color=COLOURS[1], label=real)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Held-out balanced accuracy", ylabel="Shuffles")
        figure.suptitle("The whole pipeline, with groups shuffled between subjects")
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)


def bayes_curve(curve: BayesCurve) -> bytes:
    with new_figure(6.4, 3.6) as figure:
        axes = figure.subplots()
        bins = list(map(str, curve.accuracy))
        axes.plot(bins, list(curve.accuracy.values()), "o-", label="naive Bayes")
        axes.axhline(curve.knn_accuracy, color=COLOURS[1], label=f"{curve.neighbours}-NN")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel="Bins for each code", ylabel="Accuracy", ylim=(0, 1.02))
        figure.suptitle("Inner classifiers by the paper's protocol (not held out)")
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)
