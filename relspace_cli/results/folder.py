"""Result files, each written whole or not at all."""

import csv
import io
import json
import math
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from relspace_cli import __version__
from relspace_cli.errors import UserError, cannot_write
from relspace_cli.runtime.console import note

FORMAT = 1


def publish(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write all the files beside their places, then move them in, in order.

    A failed write therefore changes nothing. None removes a file that an earlier run left and
    that would not match this one.
    """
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


def publish_synthetic(path: Path, table: str, truth: Mapping[str, Any], force: bool) -> None:
    """Write a simulated table, and beside it a record of what was planted."""
    record = path.with_name(f"{path.stem}.truth.json")
    if path.exists() and not force:
        raise UserError("it exists already. Choose another --out, or add --force.", path)
    about = {"format": FORMAT, "version": __version__, "synthetic": True, **truth}
    publish(path.parent, {path.name: table.encode(), record.name: json_bytes(about)})
    note(f"Wrote synthetic data to {path}, and what was planted in it to {record}")


def json_bytes(content: Mapping[str, Any]) -> bytes:
    """Strict JSON: a number that is not finite is written as null."""
    return (json.dumps(_plain(content), indent=1, ensure_ascii=False) + "\n").encode()


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(safe_cell, header))
    writer.writerows(map(safe_cell, row) for row in rows)
    return stream.getvalue().encode()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def safe_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    if type(value) is int:
        return value
    value = _plain(value)
    return str(value).lower() if isinstance(value, bool) else value
