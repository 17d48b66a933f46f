"""`predict` with a saved classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from relspace_cli.commands.classifier_file import StoredClassifier
from relspace_cli.commands.predict_table import (
    Located,
    Request,
    faults_of,
    open_table,
    save_answers,
)
from relspace_cli.commands.prediction_view import Columns
from relspace_cli.commands.stored import as_result
from relspace_cli.errors import UserError
from relspace_cli.panels.applying import classify
from relspace_cli.render.numbers import counted
from relspace_cli.render.terminal import say, show_table
from relspace_cli.runtime.console import warn
from relspace_cli.stats import ALPHA
from relspace_cli.tables.cells import Cells, text_array
from relspace_cli.tables.new_rows import (
    antigen_matrix,
)


def apply_classifier(
    content: dict[str, Any], path: Path, located: Located, request: Request
) -> None:

    if request.rules:
        raise UserError("it is a classifier, which has no rules. Remove --rule.", path)
    saved = as_result(content, StoredClassifier, "relational-classify", path)
    reader = open_table(saved.config.data, located, request)
    with faults_of(request.table):
        readings = antigen_matrix(reader, {antigen.name: antigen.raw for antigen in saved.antigens})
    lacking = np.isnan(readings).sum(axis=1)
    groups = classify(saved.classifier(), saved.calling().calls(readings), located.runner)
    groups[lacking >= (1 if saved.missing == "drop" else len(saved.antigens))] = -1
    if (saved.evidence.p_value or 1) > ALPHA:
        warn("This classifier has not been shown to beat chance, so its answers may be noise.")
    save_answers(reader, group_columns(saved.groups, groups, lacking), located, request)
    show_groups(saved.groups, groups, lacking, saved.evidence.verdict)


def group_columns(names: Sequence[str], groups: np.ndarray, lacking: np.ndarray) -> Columns:
    """A group of -1 is no answer."""
    return {"predicted": Cells(text_array(["", *names]), groups + 1), "missing_readings": lacking}


def show_groups(
    names: Sequence[str], groups: np.ndarray, lacking: np.ndarray, verdict: str
) -> None:
    answered = groups >= 0
    say(f"Classified {answered.sum():,} of {counted(len(groups), 'row')}.", bold=True)
    counts = np.bincount(groups[answered], minlength=len(names))
    show_table(
        ("group", "rows", "share"),
        (
            (name, f"{count:,}", f"{count / len(groups):.1%}")
            for name, count in zip(names, counts, strict=True)
        ),
    )
    if filled := int((answered & (lacking > 0)).sum()):
        say(f"In {counted(filled, 'row')}, a missing reading took its antigen's commoner call.")
    if not answered.all():
        say(f"Missing readings leave {counted(int((~answered).sum()), 'row')} without a group.")
    say(f"When it was learned: {verdict}")
