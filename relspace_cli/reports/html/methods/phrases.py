"""Phrases that the paragraphs share."""

from collections.abc import Iterable

from relspace_cli.config.conditions import Condition
from relspace_cli.reports.html.results import Document


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def filter_text(conditions: Iterable[Document], config: Document) -> str:
    """It names no subject."""
    return " and ".join(
        "the subject was among those chosen"
        if entry["variable"] == config["data"]["subject"]
        else str(Condition(**entry))
        for entry in conditions
    )


def within_cohorts(config: Document) -> str:
    return " within cohorts" * bool(config["data"]["cohort"])
