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


def name_and_unit(label: str) -> tuple[str, str]:
    found = _UNIT.fullmatch(label)
    return (found["name"], found["unit"]) if found else (label, "")


def condition_text(document: Document, entry: Record) -> str:
    """A unit follows its number: "Haemoglobin <= 5 g/dL"."""
    name, unit = label(document, entry["variable"]), ""
    condition = condition_of({**entry, "variable": _PLACE})
    if name != entry["variable"] and condition.bounded and not (condition.unit or condition.dated):
        name, unit = name_and_unit(name)
    if name != entry["variable"] and len(condition.levels) > 1:
        return f"{name} = {' or '.join(condition.levels)}"
    text = str(condition).replace(_PLACE, name, 1)
    return text + unit if unit in ("", "%") else f"{text} {unit}"


def rule_text(document: Document, conditions: Iterable[Record]) -> str:
    return " and ".join(condition_text(document, entry) for entry in conditions)
