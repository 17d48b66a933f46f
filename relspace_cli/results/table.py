"""Tables of results. A column is declared once, for the CSV file, the pages and the reference."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from relspace_cli.render.blocks import Cell, Grid, Heading
from relspace_cli.render.numbers import aligned, amount_text, p_clause, p_text, percent, ratio_text
from relspace_cli.results.folder import csv_bytes

Document = Mapping[str, Any]  # a result, as its JSON file holds it
Record = Mapping[str, Any]
Kind = Literal["text", "flag", "count", "number", "ratio", "share", "p", "log_p"]

MOST_ROWS = 200  # on a page
LONGEST = 2000  # characters in a cell of a page
_FORMATS: Mapping[Kind, Callable[[Any], str]] = {
    "count": "{:,}".format,
    "number": amount_text,
    "ratio": ratio_text,
    "share": percent,
    "p": p_text,
    "log_p": lambda log10_p: p_text(10**log10_p),
}


@dataclass(frozen=True)
class TableColumn:
    """`meaning` may mark a name with `backticks`. `heading` replaces the name on a page."""

    kind: Kind
    meaning: str
    heading: str = ""
    has_interval: bool = False


text = partial(TableColumn, "text")
flag = partial(TableColumn, "flag")
count = partial(TableColumn, "count")  # of rows, subjects or events
number = partial(TableColumn, "number")
ratio = partial(TableColumn, "ratio")
share = partial(TableColumn, "share")  # from 0 to 1 in files, and a percentage on a page


def p_value(meaning: str, heading: str = "p") -> TableColumn:
    return TableColumn("p", meaning, heading)


def log_p(meaning: str, heading: str = "p") -> TableColumn:
    return TableColumn("log_p", f"{meaning} The file holds its base-10 logarithm.", heading)


def with_interval(name: str, column: TableColumn) -> dict[str, TableColumn]:
    """Three columns in a file, and one on a page. A record gives the ends as `<name>_ci`."""
    end = TableColumn(column.kind, f"The 95% interval of `{name}`.")
    return {name: replace(column, has_interval=True), f"{name}_low": end, f"{name}_high": end}


@dataclass(frozen=True)
class Table:
    """A CSV file, whose `records` come from a result's document.

    The file has the declared columns, in their order, and no others. In a column's name, a word
    in angle brackets stands for any text. A table of single rows has no `records`, since a
    document lists nobody: its content comes from `Result.listings`.
    """

    file: str
    about: str
    columns: Mapping[str, TableColumn]
    records: Callable[[Document], Iterable[Record]] | None = None
    always: bool = False  # write the file even if it has no rows

    def column(self, name: str) -> TableColumn:
        declared = self._declared_as(name)
        if declared is None:
            raise KeyError(f"{self.file} has no column {name!r}")
        return self.columns[declared]

    def rows(self, document: Document) -> list[dict[str, Any]]:
        """The records, each with its intervals split into their ends."""
        assert self.records, f"{self.file} is not made from the document"
        return [self._with_ends(record) for record in self.records(document)]

    def header(self, rows: Sequence[Record]) -> list[str]:
        """The declared columns that some row has, or all of them if there are no rows."""
        if not rows:
            return [name for name in self.columns if "<" not in name]
        names = dict.fromkeys(name for row in rows for name in row)
        declared = {name: self._declared_as(name) for name in names}
        return [name for key in self.columns for name in names if declared[name] == key]

    def csv(self, document: Document) -> bytes | None:
        """None if there is nothing to write."""
        rows = self.rows(document)
        if not rows and not self.always:
            return None
        header = self.header(rows)
        return csv_bytes(header, ([_joined(row.get(name)) for name in header] for row in rows))

    def show(
        self,
        document: Document,
        columns: str = "",
        title: str = "",
        *,
        keep: Callable[[Record], object] = lambda row: True,
        headings: Mapping[str, str] | None = None,
        names: Mapping[str, Callable[[Any], str]] | None = None,
        most: int = MOST_ROWS,
        shuffles: int | None = None,
    ) -> Grid | None:
        """Part of the table, for a page; None if that part is empty.

        `columns` are declared names, separated by spaces; all of them by default. Empty ones are
        dropped. `headings` replaces those that depend on the study, and `names` has a function
        that words the values of a column. Give the `shuffles` behind its p-values, and a note says
        when one could not have been smaller.
        """
        rows = [row for row in self.rows(document) if keep(row)]
        shown = {name: self.column(name) for name in self._chosen(columns.split(), rows)}
        if not shown:
            return None
        headings, names, fewest = headings or {}, names or {}, least_cell(document)
        return Grid(
            title,
            self.file,
            self.about,
            [_heading(name, column, headings.get(name)) for name, column in shown.items()],
            [
                [
                    self._masked(row, name, fewest) or _cell(row, name, column, names.get(name))
                    for name, column in shown.items()
                ]
                for row in rows[:most]
            ],
            more=max(0, len(rows) - most),
            note=_floor_note(rows[:most], shown, shuffles),
        )

    def _masked(self, row: Record, name: str, fewest: int) -> Cell | None:
        """A count below the least cell size, or a share from which one could be worked out."""
        kind, value = self.column(name).kind, row.get(name)
        if value and kind == "count" and value < fewest:
            return Cell(f"<{fewest}", fewest - 1)
        if value and kind == "share":
            declared = (x for x in row if self._declared_as(x) and self.column(x).kind == "count")
            counts = [row[x] for x in declared if row[x]]
            if any(math.isclose(value, x / y) for x in counts if x < fewest for y in counts):
                return Cell("")
        return None

    def _declared_as(self, name: str) -> str | None:
        if name in self.columns:
            return name
        fitting = [x for x in self.columns if "<" in x and name.startswith(x.partition("<")[0])]
        return max(fitting, key=lambda pattern: pattern.index("<"), default=None)

    def _with_ends(self, record: Record) -> dict[str, Any]:
        row = {}
        for name, value in record.items():
            stem = name.removesuffix("_ci")
            if stem != name and f"{stem}_low" in self.columns:
                row[f"{stem}_low"], row[f"{stem}_high"] = value or (None, None)
            else:
                row[name] = value
        return row

    def _chosen(self, wanted: Sequence[str], rows: Sequence[Record]) -> list[str]:
        for name in wanted:
            self.column(name)  # a misspelt name is a fault, and no empty column
        ends = {
            f"{name}_{end}"
            for name, column in self.columns.items()
            if column.has_interval
            for end in ("low", "high")
        }
        header = self.header(rows)
        wanted = wanted or [name for name in self.columns if name not in ends]
        chosen = [x for word in wanted for x in header if word in (x, self._declared_as(x))]
        return [
            name
            for name in chosen
            if any(row.get(x) not in (None, "", []) for row in rows for x in (name, f"{name}_low"))
        ]


def least_cell(document: Document) -> int:
    """A page shows no smaller count of rows, subjects or events, but for none at all."""
    return document["config"]["report"]["min_cell"]


def count_text(document: Document, count: int) -> str:
    """For a sentence. Leave out any percentage of a count that `is_small`."""
    return f"fewer than {least_cell(document)}" if is_small(document, count) else f"{count:,}"


def is_small(document: Document, count: int) -> bool:
    return 0 < count < least_cell(document)


def without(record: Record, *names: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}


def prefixed(prefix: str, record: Record) -> dict[str, Any]:
    return {f"{prefix}_{name}": value for name, value in record.items()}


def _floor_note(
    rows: Sequence[Record], shown: Mapping[str, TableColumn], shuffles: int | None
) -> str:
    values = (row.get(name) for row in rows for name in shown if shown[name].kind == "p")
    if shuffles and any(p and math.isclose(p, 1 / (shuffles + 1)) for p in values):
        return f"Some have {p_clause(1 / (shuffles + 1), shuffles)}."
    return ""


def _joined(value: Any) -> Any:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _heading(name: str, column: TableColumn, given: str | None) -> Heading:
    words = given or column.heading or name.replace("_", " ")
    if column.has_interval:
        words += " (95% CI)"
    return Heading(words, column.meaning, column.kind in _FORMATS)


def _cell(row: Record, name: str, column: TableColumn, word: Callable[[Any], str] | None) -> Cell:
    value = row.get(name)
    if column.has_interval and (low := row.get(f"{name}_low")) is not None:
        # JSON has no infinity: beside a lower end, an absent figure is an infinite one.
        value, high = (float("inf") if x is None else x for x in (value, row[f"{name}_high"]))
        if column.kind == "number" and not word:
            figures = aligned(value, low, high)
        else:
            figures = [(word or _FORMATS[column.kind])(x) for x in (value, low, high)]
        return Cell(figures[0], value, f"({figures[1]} to {figures[2]})")
    if value is None:
        return Cell("")
    if column.kind in _FORMATS:
        return Cell((word or _FORMATS[column.kind])(value), value)
    if column.kind == "flag":
        return Cell("yes" if value else "no")
    words = word(value) if word else str(_joined(value))
    return Cell(words if len(words) <= LONGEST else f"{words[:LONGEST]}… (see the file)")
