"""Reading what the commands wrote."""

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass
class Run:
    """One command's results. It remembers which files were read, for the index."""

    path: Path
    read: set[str] = field(default_factory=set)

    @property
    def origin(self) -> str:
        table = Path(self.result["config"]["data"]["path"]).name
        return "synthetic data" if self.result["synthetic"] else f"your data ({table})"

    @cached_property
    def result(self) -> Any:
        """None if the run was not needed."""
        if result := json.loads(self.path.read_bytes()):
            self.read.add(self.path.name)
        return result

    def file(self, pattern: str) -> Path | None:
        """A command leaves out a table or figure that would be empty."""
        if path := next(self.path.parent.glob(pattern), None):
            self.read.add(path.name)
        return path

    def rows(self, name: str, *columns: str, **wanted: str | tuple[str, ...]) -> list[Row]:
        """These columns, or all, of the rows that hold the wanted values."""
        allowed = {key: (one,) if isinstance(one, str) else one for key, one in wanted.items()}
        return [
            {column: row[column] for column in columns or row}
            for row in read_table(self.file(name))
            if all(row[key] in values for key, values in allowed.items())
        ]


@dataclass(frozen=True)
class Exhibit:
    """A table, made from the runs that paper.mk gives it, or the name of a run's figure."""

    title: str
    source: Callable[..., list[Row]] | str
    note: str = ""


def read_table(path: Path | None) -> list[Row]:
    if path is None:
        return []
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def spread(rows: list[Row], heading: str, value: str) -> list[Row]:
    """Give each value of `heading` a column. The remaining columns identify a row."""
    wide: dict[tuple[Any, ...], Row] = {}
    for row in rows:
        rest = {key: cell for key, cell in row.items() if key not in (heading, value)}
        wide.setdefault(tuple(rest.values()), rest)[f"{heading}_{row[heading]}"] = row[value]
    return list(wide.values())
