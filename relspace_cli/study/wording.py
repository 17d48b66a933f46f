"""Conditions that a stored result holds, in words."""

from collections.abc import Mapping
from typing import Any

from relspace_cli.config.conditions import Condition


def condition_of(entry: Mapping[str, Any]) -> Condition:
    """From a stored entry, which may also hold the condition's test."""
    return Condition(**{key: entry[key] for key in Condition.model_fields if key in entry})
