"""`predict` with a saved classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from relspace_cli.commands.classifier_file import StoredClassifier
from relspace_cli.commands.predict_columns import GROUP_PERFORMANCE
from relspace_cli.commands.predict_table import Request, faults_of, open_table, save_answers
from relspace_cli.commands.stored import as_result
from relspace_cli.config.conditions import Range
from relspace_cli.config.report import ReportConfig
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.panels.applying import score_rows
from relspace_cli.panels.classification.groups import group_records
from relspace_cli.panels.classification.performance import auc, balanced_accuracy
from relspace_cli.panels.classification.verdicts import auc_text, share_text
from relspace_cli.panels.classifiers.features import Calls
from relspace_cli.panels.panel import numbered
from relspace_cli.render.numbers import counted
from relspace_cli.render.terminal import say, show, show_table
from relspace_cli.runtime.console import warn
from relspace_cli.stats import ALPHA
from relspace_cli.stats.performance import Units
from relspace_cli.tables.cells import Cells, text_array
from relspace_cli.tables.new_rows import antigen_matrix
from relspace_cli.tables.roles import DataReader

NO_ANSWER = -1


def apply_classifier(content: dict[str, Any], path: Path, request: Request) -> None:
    if request.rules:
        raise UserError("it is a classifier, which has no rules. Remove --rule.", path)
    saved = as_result(content, StoredClassifier, "relational-classify", path)
    request.claim(GROUP_PERFORMANCE)
    reader = open_table(saved.config.data, request)
    with faults_of(request.table):
        readings = antigen_matrix(reader, {antigen.name: antigen.raw for antigen in saved.antigens})
        saved.check_scale(readings)
    lacking = np.isnan(readings).sum(axis=1)
    answered = lacking < (1 if saved.missing == "drop" else len(saved.antigens))
    scores = score_rows(saved.features, saved.classifier, readings, request.runner)
    predicted = np.where(answered, scores.argmax(axis=1), NO_ANSWER)
    columns: dict[str, np.ndarray | Cells] = {
        "predicted": Cells(text_array(["", *saved.groups]), predicted + 1),
        "missing_readings": lacking,
    }
    probabilities = None
    if calibration := saved.classifier.calibration:
        probabilities = calibration.probabilities(scores)
        for name, values in zip(saved.groups, probabilities.T, strict=True):
            columns[f"probability_{name}"] = _cells(values, answered)
    if (saved.evidence.p_value or 1) > ALPHA:
        warn("This classifier has not been shown to beat chance, so its answers may be noise.")
    save_answers(reader, columns, request)
    _show_answers(saved, predicted, lacking)
    records = _performance(saved, reader, predicted, probabilities)
    request.save(GROUP_PERFORMANCE, GROUP_PERFORMANCE.csv({"by_group": records}))
    say(f"When it was learned: {saved.evidence.verdict}")


def _cells(values: np.ndarray, answered: np.ndarray) -> Cells:
    numbers = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values.copy())])
    blank = text_array([""])
    texts = pa.concat_arrays([blank, numbers.cast(blank.type)])
    return Cells(texts, np.where(answered, np.arange(1, len(values) + 1), 0))


def _show_answers(saved: StoredClassifier, predicted: np.ndarray, lacking: np.ndarray) -> None:
    answered, outcome = predicted != NO_ANSWER, quote(saved.config.data.outcome)
    say(f"Classified {answered.sum():,} of {counted(len(predicted), 'row')} by {outcome}.", True)
    counts = np.bincount(predicted[answered], minlength=len(saved.groups))
    show_table(
        ("predicted group", "rows", "share"),
        (
            (name, f"{count:,}", f"{count / len(predicted):.1%}")
            for name, count in zip(saved.groups, counts, strict=True)
        ),
    )
    if filled := int((answered & (lacking > 0)).sum()):
        stand_in = "commoner call" if isinstance(saved.features, Calls) else "mean score"
        say(f"In {counted(filled, 'row')}, a missing reading took its antigen's {stand_in}.")
    if not answered.all():
        say(f"Missing readings leave {counted(int((~answered).sum()), 'row')} without a group.")


def _performance(
    saved: StoredClassifier,
    reader: DataReader,
    predicted: np.ndarray,
    probabilities: np.ndarray | None,
) -> list[dict[str, Any]]:
    """Show how well it did, if the table has the outcome, and return each group's figures."""
    data = reader.data
    if data.outcome not in reader.table.columns:
        return []
    groups, strangers = _true_groups(reader, saved.groups)
    if strangers:
        warn(f"Rows of groups that it never learned are not scored: {listing(strangers)}.")
    rows = np.flatnonzero((groups >= 0) & (predicted != NO_ANSWER))
    if not len(rows):
        return []
    groups, predicted, units = groups[rows], predicted[rows], _units(reader, rows)
    probabilities = None if probabilities is None else probabilities[rows]
    if np.ptp(groups):
        balanced = balanced_accuracy(groups, predicted, units)
        words = f"balanced accuracy {share_text(balanced.value, balanced.interval)}"
        if probabilities is not None:
            area = auc(groups, probabilities, units)
            words += f", AUC {auc_text(area.value, area.interval)}"
        say(f"Against the outcome of {counted(len(rows), 'row')}: {words}.", bold=True)
    specificity = saved.settings.specificity
    records = group_records(saved.groups, groups, predicted, probabilities, units, specificity)
    document = {"by_group": records, "config": {"report": ReportConfig().model_dump()}}
    shown = GROUP_PERFORMANCE.show(document, "group rows sensitivity specificity")
    show([shown, "These figures hold only if none of these subjects was learned from."])
    return records


def _true_groups(reader: DataReader, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's group among `names`, or -1; and the outcomes that belong to none of them."""
    data = reader.data
    if isinstance(data.positive, Range):
        column = reader.variable(data.outcome)
        return np.where(column.missing, -1, column.within(data.positive)), []
    column, members = reader.labels(data.outcome), {name: (name,) for name in names} | data.groups
    group_of = np.full(len(column.levels) + 1, -1)  # the last is for a missing outcome
    for group, name in enumerate(names):
        places = [column.find(level) for level in members[name]]
        group_of[[place for place in places if place is not None]] = group
    strangers = [level for level, group in zip(column.levels, group_of, strict=False) if group < 0]
    return group_of[column.codes], strangers


def _units(reader: DataReader, rows: np.ndarray) -> Units:
    """Clusters, matched sets or subjects, if the table names them. A row with none stands alone."""
    data = reader.data
    for name in (data.cluster, data.matched, data.subject):
        if name and name in reader.table.columns:
            column = reader.labels(name)
            return Units(numbered(np.where(column.missing[rows], -1 - rows, column.codes[rows])))
    return Units(np.arange(len(rows)))
