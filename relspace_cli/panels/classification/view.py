"""The results of `relational-classify`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from relspace_cli.panels.classification import evaluation_view
from relspace_cli.panels.classification.comparison import OURS, BayesCurve, Method
from relspace_cli.panels.classification.evaluation import Evaluation
from relspace_cli.panels.wording import method_name
from relspace_cli.render.numbers import percent
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.folder import csv_bytes
from relspace_cli.study.columns import Column

MAX_GROUPS_SHOWN = 10


def summary(evaluation: Evaluation, methods: Sequence[Method]) -> dict[str, Any]:
    settings = evaluation.recipe.settings
    return {
        "method": settings.method,
        "classifier": settings.classifier if settings.method == "sorted-pairs" else None,
        **evaluation_view.summary(evaluation, methods, f"The {settings.method} classifier"),
        "baselines": {
            method.name: {
                "accuracy": method.score.accuracy,
                "balanced_accuracy": method.score.balanced,
            }
            for method in methods[1:]
        },
        "groups": evaluation.panel.group_names,
        "confusion": methods[0].score.confusion if methods else None,
    }


def tables(
    evaluation: Evaluation,
    methods: Sequence[Method],
    bayes: BayesCurve | None,
    table_rows: np.ndarray,
    subjects: Column | None,
) -> dict[str, bytes | None]:
    accuracies = csv_bytes(
        ["method", "accuracy", "balanced_accuracy", "ci_low", "ci_high", "lead_low", "lead_high"],
        (
            [m.name, m.score.accuracy, m.score.balanced, *m.interval, *methods[0].lead_over(m)]
            for m in methods
        ),
    )
    predictions = csv_bytes(
        ["row", "subject", "fold", "group", "predicted", *(m.name for m in methods[1:])],
        _predictions(evaluation, methods, table_rows, subjects),
    )
    names = evaluation.panel.group_names
    scores = {method.name: method.score for method in methods} | {
        "paper_protocol": evaluation.protocol
    }
    confusions = (
        [name, names[true], names[chosen], rows]
        for name, score in scores.items()
        for (true, chosen), rows in np.ndenumerate(score.confusion)
    )
    return {
        "classification.csv": accuracies if methods else None,
        "predictions.csv": predictions if methods else None,
        "confusion.csv": csv_bytes(["method", "group", "predicted", "rows"], confusions),
        "naive-bayes-bins.csv": (
            csv_bytes(["bins", "paper_protocol_accuracy"], bayes.accuracy.items())
            if bayes
            else None
        ),
    }


def _predictions(
    evaluation: Evaluation,
    methods: Sequence[Method],
    table_rows: np.ndarray,
    subjects: Column | None,
) -> Iterator[list[Any]]:
    if evaluation.held_out:
        groups = np.column_stack(
            [evaluation.panel.groups, *(method.predicted for method in methods)]
        )
        named = np.array(evaluation.panel.group_names, object)[groups]
        for row in np.argsort(table_rows):
            source, fold = table_rows[row], evaluation.held_out.folds[row]
            subject = subjects and subjects.levels[int(subjects.values[source])]
            yield [source + 1, subject, fold + 1, *named[row]]


def show(evaluation: Evaluation, methods: Sequence[Method], result: dict[str, Any]) -> None:
    say(result["verdict"], bold=True)
    if methods:
        show_table(
            [
                f"On held-out subjects, {result['folds']} folds",
                "Balanced",
                "95% interval",
                "Accuracy",
            ],
            (
                [
                    f"relational: {result['method']}" if m.name == OURS else method_name(m.name),
                    percent(m.score.balanced),
                    " to ".join(percent(end, 0) for end in m.interval),
                    percent(m.score.accuracy),
                ]
                for m in [methods[0], *sorted(methods[1:], key=lambda m: -m.score.balanced)]
            ),
        )
    names = evaluation.panel.group_names
    if methods and len(names) <= MAX_GROUPS_SHOWN:
        show_table(
            ["True group, and rows sent to", *(f"({i + 1})" for i in range(len(names)))],
            (
                [f"({i + 1}) {name}", *map(str, methods[0].score.confusion[i])]
                for i, name in enumerate(names)
            ),
        )
    evaluation_view.show_ending(result)
