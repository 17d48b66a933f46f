"""The results of `predict`, for the file and for the terminal."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.config.conditions import Condition, Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import listing, quote
from relspace_cli.render.numbers import amount_text, counted, percent
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.folder import csv_bytes, safe_cell
from relspace_cli.rules.applying import Answers, SavedRule
from relspace_cli.study.levels import YES_NO
from relspace_cli.tables.cells import Cells, matching, text_array

MOST_SHOWN = 20
# Numbers, truth values or text, for each row.
Columns = Mapping[str, np.ndarray | Cells]


def rule_columns(rules: Sequence[SavedRule], answers: Answers) -> Columns:
    columns = {entry.id: inside for entry, inside in zip(rules, answers.inside, strict=True)}
    columns["any_rule"] = answers.inside.any(axis=0)
    if any(entry.validated is not None for entry in rules):
        columns["any_validated"] = answers.inside[[bool(e.validated) for e in rules]].any(axis=0)
    return columns | {"unknown": answers.unsettled}


def predictions_csv(rows: int, kept: Mapping[str, Cells], answers: Columns) -> bytes:
    """Arrow joins the cells, which takes Python's csv module ten times as long."""
    taken = {"row", *answers}
    header = ["row", *(f"{name}_input" if name in taken else name for name in kept), *answers]
    columns = map(_texts, (np.arange(1, rows + 1), *kept.values(), *answers.values()))
    comma, newline, nothing = text_array([",", "\n", ""]).cast(pa.large_string())
    lines = pc.binary_join_element_wise(*columns, comma)
    body = pc.binary_join_element_wise(lines, nothing, newline)
    return csv_bytes(header, ()) + body.buffers()[2][: pc.sum(pc.binary_length(body)).as_py()]


def _texts(column: np.ndarray | Cells) -> pa.LargeStringArray:
    if isinstance(column, np.ndarray):
        if column.dtype.kind == "f":
            values, codes = np.unique(column, return_inverse=True)
            return _texts(Cells(text_array([f"{x:.6g}" for x in values.tolist()]), codes))
        if column.dtype != bool:
            return _arrow(column).cast(pa.large_string())
        column = Cells(text_array("01"), column)
    texts = column.texts
    if (special := ~matching(texts, r"(\w[\w .-]*)?|-?[\d.]+(e[+-]\d+)?")).any():
        written = texts.to_pylist()
        for i in np.flatnonzero(special):
            written[i] = '"' + safe_cell(written[i]).replace('"', '""') + '"'
        texts = text_array(written)
    return texts.cast(pa.large_string()).take(_arrow(column.codes))


def _arrow(numbers: np.ndarray) -> pa.Int32Array:
    return pa.Array.from_buffers(
        pa.int32(), len(numbers), [None, pa.py_buffer(numbers.astype(np.int32))]
    )


def named_event(data: DataConfig) -> Range | set[str] | None:
    """What `positive` adds to the outcome's name. To say 1 or yes adds nothing."""
    if isinstance(data.positive, Range):
        return data.positive
    levels = {level.casefold() for level in data.positive or ()}
    return None if all(YES_NO.get(level) == "yes" for level in levels) else levels


def outcome_words(data: DataConfig) -> str:
    """Such as "'died'", "'status = 2' (survival, over 'days')" or "'hb' (continuous, low)"."""
    name = data.outcome
    if isinstance(data.positive, Range):
        name = str(Condition(variable=name, min=data.positive.min, max=data.positive.max))
    elif data.positive and named_event(data):
        name = str(Condition(variable=name, levels=data.positive))
    about: list[str] = [] if data.outcome_type == "binary" else [data.outcome_type]
    if data.time:
        about.append(f"over {quote(data.time)}")
    if data.direction == "low":
        about.append("where it is low")
    if data.groups:
        about.append(f"grouped as {listing(data.groups)}")
    return f"{quote(name)} ({', '.join(about)})" if about else quote(name)


def show_predicted(name: str, predicted: np.ndarray, data: DataConfig) -> None:
    written = percent if name == "risk" else amount_text
    low, high = written(float(predicted.min())), written(float(predicted.max()))
    unit = f" per unit of {quote(data.time)}" if name == "rate" and data.time else ""
    against = ", against somebody who meets no rule" if name.endswith("ratio") else ""
    say(f"The model's {name} runs from {low} to {high}{unit}{against}.")


def show_rules(rules: Sequence[SavedRule], answers: Answers, data: DataConfig) -> None:
    outcome = outcome_words(data)
    rows, flagged = answers.inside.shape[1], answers.inside.any(axis=0).sum()
    if not rules:
        say(f"There are no saved rules for {outcome}, so no row is marked.", True)
        return
    share = f"{flagged:,} of {counted(rows, 'row')} ({flagged / rows:.1%})"
    say(f"{share} meet a rule for {outcome}.", bold=True)
    say()
    shown = list(zip(rules, answers.inside, answers.unknown, strict=True))[:MOST_SHOWN]
    for entry, _, _ in shown:
        say(f"{entry.id:<3} {entry.rule}")
    show_table(
        ("rule", "rows", "share", "unknown", "evidence"),
        (
            (
                entry.id,
                f"{inside.sum():,}",
                f"{inside.mean():.1%}",
                f"{unknown.sum():,}",
                entry.evidence,
            )
            for entry, inside, unknown in shown
        ),
        left=(0, 4),
    )
    if len(shown) < len(rules):
        say(f"The file has {counted(len(rules) - len(shown), 'more rule')}.")
    if unsettled := int(answers.unsettled.sum()):
        say(f"{counted(unsettled, 'more row')} might meet one, if no value were missing.")
