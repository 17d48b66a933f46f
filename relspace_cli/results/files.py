"""From a result to the files that hold it."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from relspace_cli.render.pictures import Drawing, Picture
from relspace_cli.results.folder import FORMAT, columns_csv, json_bytes
from relspace_cli.results.result import Result, View
from relspace_cli.results.table import Document, Table

_PLACEHOLDERS = {"<id>": r"[RW]\d+", "<n>": r"\d+"}


def stamped(content: Mapping[str, Any], origin: Document) -> bytes:
    """JSON that says where it came from."""
    return json_bytes({"format": FORMAT, **content, **origin})


def as_stored(result: Result, origin: Document) -> Document:
    """The document as a later run will read it, so that the two present it alike."""
    return json.loads(stamped(result.document, origin))


def drawings(view: View, result: Result, document: Document) -> dict[str, Drawing]:
    return {**view.drawings(document), **result.figures}


def declared_as(name: str, declared: Collection[str]) -> str | None:
    """The declared name that a file's name fits."""
    for candidate in declared:
        pattern = re.escape(candidate)
        for placeholder, expression in _PLACEHOLDERS.items():
            pattern = pattern.replace(placeholder, expression)
        if re.fullmatch(pattern, name):
            return candidate
    return None


def result_files(
    view: View,
    result: Result,
    document: Document,
    pictures: Mapping[str, Picture],
    origin: Document,
    present: Collection[str],
) -> dict[str, bytes | None]:
    """Every file but the document's own. None removes one that an earlier run left."""
    files: dict[str, bytes | None] = {
        table.file: table.csv(document) if table.records else _listing(table, result)
        for table in view.tables
    }
    for name, picture in pictures.items():
        files |= {f"{name}.png": picture, f"{name}.svg": picture.svg}
    files |= result.files
    files |= {name: stamped(model, origin) for name, model in result.models.items()}
    declared = [*view.files, *(x + ending for x in view.figures for ending in (".png", ".svg"))]
    if undeclared := [x for x in pictures if not declared_as(x, view.figures)]:
        raise KeyError(f"the view does not declare {undeclared}")
    return {name: None for name in present if declared_as(name, declared)} | files


def _listing(table: Table, result: Result) -> bytes | None:
    columns = result.listings.get(table.file)
    if columns is None:
        return None
    for name in columns:
        table.column(name)  # it raises for one that is not declared
    return columns_csv(columns)
