"""Result files, each written whole or not at all, and never over a file of the user's."""

import csv
import io
import math
import os
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from relspace_cli import __version__
from relspace_cli.errors import UserError, cannot_write
from relspace_cli.results.ownership import LEDGER, Ledger, refuse_inputs
from relspace_cli.results.unlisted import signed_by_relspace
from relspace_cli.runtime.console import note
from relspace_cli.runtime.locks import locked

FORMAT = 1
_LOCK = ".relspace-files.lock"


def claim(folder: Path, names: Collection[str], inputs: Iterable[Path]) -> None:
    """Refuse, before the work starts, to write results over an input or a file of the user's."""
    with cannot_write(folder):
        refuse_inputs((folder / name for name in names), inputs)
        if any(os.path.lexists(folder / name) for name in names):
            with locked(folder / _LOCK):
                Ledger(folder).refuse_users(names)


def publish(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write results, in order, and replace or remove only what relspace wrote.

    None removes a file that an earlier run left and that would not match this one.
    """
    with cannot_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / _LOCK):
            ledger = Ledger(folder)
            ledger.refuse_users(name for name in files if files[name] is not None)
            ours = {
                name: content
                for name, content in files.items()
                if content is not None or not ledger.is_users(name)
            }
            write_whole(folder, {LEDGER: ledger.after(ours), **ours})


def write_whole(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write all the files beside their places, then move them in. A failure changes nothing."""
    token = uuid.uuid4().hex
    staged = {name: folder / f".{name}.{token}" for name in files if files[name] is not None}
    with cannot_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for name, path in staged.items():
                with path.open("wb") as stream:
                    stream.write(files[name] or b"")
                    stream.flush()
                    os.fsync(stream.fileno())
            for name in files:
                if name in staged:
                    staged[name].replace(folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
        finally:
            for path in staged.values():
                path.unlink(missing_ok=True)


def claim_file(path: Path, force: bool, ours: bool) -> None:
    """For a file that the user names. `ours`: if it is there, relspace wrote it."""
    if not os.path.lexists(path):
        return
    if not (ours and path.is_file()):
        raise UserError(
            "it exists already, and relspace did not write it. Choose another --out.", path
        )
    if not force:
        raise UserError("it exists already. Choose another --out, or add --force.", path)


def claim_synthetic(path: Path, force: bool) -> None:
    """A table was simulated if the record of what was planted lies beside it."""
    record = _truth_of(path)
    with cannot_write(path.parent):
        simulated = record.is_file() and signed_by_relspace(record, listed=False)
        claim_file(path, force, simulated)
        claim_file(record, force=True, ours=simulated)


def publish_synthetic(path: Path, table: str, truth: Mapping[str, Any]) -> None:
    """Write a simulated table, and beside it a record of what was planted."""
    record = _truth_of(path)
    about = {"format": FORMAT, "version": __version__, "synthetic": True, **truth}
    write_whole(path.parent, {record.name: json_bytes(about), path.name: table.encode()})
    note(f"Wrote synthetic data to {path}, and what was planted in it to {record}")


def _truth_of(table: Path) -> Path:
    return table.parent / f"{table.stem}.truth.json"


def json_bytes(content: Mapping[str, Any]) -> bytes:
    """Strict JSON: a number that is not finite is written as null."""
    return to_json(content, indent=1, inf_nan_mode="null", fallback=_plain) + b"\n"


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    return _csv(header, (map(safe_cell, row) for row in rows))


def columns_csv(columns: Mapping[str, Sequence[Any] | np.ndarray]) -> bytes:
    """For a table with a line for each of the study's rows, of which there may be millions."""
    return _csv(list(columns), zip(*map(_safe_column, columns.values()), strict=True))


def _safe_column(column: Sequence[Any] | np.ndarray) -> Iterable[Any]:
    if isinstance(column, range):
        return column
    values = column.tolist() if isinstance(column, np.ndarray) else column
    return map(lru_cache(typed=True)(safe_cell), values)


def _csv(header: Sequence[str], safe_rows: Iterable[Iterable[Any]]) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(safe_cell, header))
    writer.writerows(safe_rows)
    return stream.getvalue().encode()


def _plain(value: Mapping[str, Any] | np.ndarray | np.generic) -> Any:
    return dict(value) if isinstance(value, Mapping) else value.tolist()


def safe_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    if type(value) is int:
        return value
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value).lower() if isinstance(value, bool) else value
