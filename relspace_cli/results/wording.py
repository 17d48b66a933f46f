"""A stored result in the study's own words: `data.labels`, and the `report` section."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from relspace_cli.config.conditions import Condition
from relspace_cli.results.table import Document, Record

# As in "Haemoglobin (g/dL)", but not "Coma score (0-5)" or "Age (at entry)".
_UNIT = re.compile(r"(?P<name>.+?)\s*\((?P<unit>(?:10\S*/|[^\d\s=<>(])[^\s=<>()]*)\)")
_PLACE = "\0"  # stands for the variable, whose own text must not be rewritten


def condition_of(entry: Mapping[str, Any]) -> Condition:
    """From a stored entry, which may also hold the condition's test."""
    return Condition(**{key: entry[key] for key in Condition.model_fields if key in entry})


def label(document: Document, column: str) -> str:
    return document.get("labels", {}).get(column, column)


def condition_text(document: Document, entry: Record) -> str:
    """A unit follows its number: "Haemoglobin <= 5 g/dL"."""
    name, unit = label(document, entry["variable"]), ""
    condition = condition_of({**entry, "variable": _PLACE})
    labelled = name != entry["variable"]
    if labelled and condition.bounded and not entry.get("unit") and (x := _UNIT.fullmatch(name)):
        name, unit = x["name"], x["unit"] if x["unit"] == "%" else f" {x['unit']}"
    return str(condition).replace(_PLACE, name, 1) + unit


def rule_text(document: Document, conditions: Iterable[Record]) -> str:
    return " and ".join(condition_text(document, entry) for entry in conditions)
