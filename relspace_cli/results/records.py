"""From nested results to flat tables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from relspace_cli.results.folder import csv_bytes

Record = Mapping[str, Any]


def records_csv(records: Iterable[Record]) -> bytes | None:
    """None if there are no records, so that an earlier run's file is removed.

    A nested record's fields become columns, an interval `x_ci` becomes `x_low` and `x_high`, and
    a list is joined by semicolons.
    """
    rows = [dict(flat_cells(record)) for record in records]
    header = list(dict.fromkeys(name for row in rows for name in row))
    return csv_bytes(header, ([row.get(name) for name in header] for row in rows)) if rows else None


def without(record: Record, *names: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}


def flat_cells(record: Record) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            prefix = f"{name}_" * (name == "vs_population")
            yield from ((prefix + inner, cell) for inner, cell in flat_cells(value))
        elif name.endswith("_ci") and isinstance(value, tuple | None):  # a group may be named ci
            low, high = value or (None, None)
            yield from ((f"{name[:-2]}low", low), (f"{name[:-2]}high", high))
        else:
            yield name, "; ".join(map(str, value)) if isinstance(value, list) else value
