"""A result's CSV file as a table to read and sort."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from relspace_cli.render.numbers import log_p_text
from relspace_cli.reports.glossary import SHEETS
from relspace_cli.reports.glossary.entries import Meaning

MOST_ROWS = 200
LONGEST = 2000  # characters in a cell
Row = Mapping[str, str]


class Cell(NamedTuple):
    text: str
    value: str = ""  # the number to sort by, in full
    interval: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    file: str
    about: str
    columns: dict[str, Meaning]  # by heading
    rows: list[list[Cell]]
    more: int  # rows that only the file has


@dataclass(frozen=True)
class View:
    """Which part of a file to show. `a` also brings `a_low` and `a_high`; `a_*` is every `a_`."""

    title: str
    file: str
    columns: str
    keep: Callable[[Row], bool] = lambda row: True
    names: Callable[[str], str] = str  # for the cells of the first column


def read_table(folder: Path, view: View) -> Table | None:
    if not (folder / view.file).exists():
        return None
    csv.field_size_limit(2**31 - 1)  # a cell may list every antigen of a protein array
    with (folder / view.file).open(encoding="utf-8", newline="") as stream:
        header, *lines = ([*map(_unguarded, line)] for line in csv.reader(stream))
    rows = [row for line in lines if view.keep(row := dict(zip(header, line, strict=True)))]
    sheet = SHEETS[view.file]
    meanings = {
        name: sheet.meaning(name)
        for name in _chosen(view.columns.split(), header)
        if any(row[name] for row in rows)
    }
    if not meanings:
        return None
    cells = [[_cell(row, *column) for column in meanings.items()] for row in rows[:MOST_ROWS]]
    return Table(
        view.title,
        view.file,
        sheet.about,
        {_heading(name, meaning): meaning for name, meaning in meanings.items()},
        [[first._replace(text=view.names(first.text)), *rest] for first, *rest in cells],
        len(rows) - len(cells),
    )


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if re.match(r"'[-=+@\t\r]", cell) else cell


def _chosen(wanted: Sequence[str], header: Sequence[str]) -> list[str]:
    return [
        name
        for word in wanted
        for name in header
        if name == word or (word.endswith("*") and name.startswith(word[:-1]))
    ]


def _heading(name: str, meaning: Meaning) -> str:
    if meaning.kind == "log_p":
        return name.replace("log10_", "")
    return f"{name} (95% CI)" if meaning.kind == "with_interval" else name


def _cell(row: Row, name: str, meaning: Meaning) -> Cell:
    value = row[name]
    if meaning.kind == "flag":
        return Cell({"true": "yes", "false": "no"}.get(value, value))
    if meaning.kind == "text":
        return Cell(value if len(value) <= LONGEST else f"{value[:LONGEST]}… (see the file)")
    if meaning.kind == "with_interval" and (low := row[f"{name}_low"]):  # empty now means infinite
        interval = f"({_number(low)}–{_number(row[f'{name}_high'])})"
        return Cell(_number(value), value or "Infinity", interval)
    if not value:
        return Cell("")
    if meaning.kind == "share":
        return Cell(f"{float(value):.1%}", value)
    if meaning.kind == "log_p":
        return Cell(log_p_text(float(value)), value)
    if name == "p_adjusted" and not float(value):
        return Cell("<1e-300", value)
    return Cell(_number(value), value)


def _number(value: str) -> str:
    if not value:
        return "∞"
    if value.lstrip("-").isdigit():
        return f"{int(value):,}"
    size = abs(amount := float(value))
    if amount.is_integer() or size >= 1000:
        return f"{amount:.0f}" if size < 1e12 else f"{amount:.3g}"
    return f"{amount:.2f}" if size >= 1 else f"{amount:.3g}"
