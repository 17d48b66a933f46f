"""The flow of rows and subjects, from the table to the parts that were analysed."""

from relspace_cli.render.numbers import counted, part_text
from relspace_cli.reports.html.results import SOURCES, Document, Documents

Level = tuple[tuple[str, str], ...]  # boxes side by side, each a label and its counts
_PARTS = {
    "learning": "Learning",
    "validation": "Held out for validation",
    "replication": "Other cohorts, for replication",
}


def flows(documents: Documents) -> dict[tuple[Level, ...], list[str]]:
    """Each way in which the rows were used, and the commands that used them so."""
    found: dict[tuple[Level, ...], list[str]] = {}
    for name, document in documents.items():
        found.setdefault(_levels(document), []).append(SOURCES[name].command)
    return found


def _levels(document: Document) -> tuple[Level, ...]:
    total, used, lacking = document["table_rows"], document["used_rows"], document["left_out"]
    reasons = {"outside the filter": total - used - sum(lacking.values())}
    reasons |= {f"without a value for {column}": rows for column, rows in lacking.items()}
    if split := document.get("parts"):
        twice = used - sum(split[part]["rows"] for part in _PARTS)
        reasons["in replication cohorts, of subjects who are also in a learning cohort"] = twice
        parts = ((label, part_text(split[x])) for x, label in _PARTS.items() if split[x]["rows"])
        analysed: list[Level] = [tuple(parts)]
    else:
        panel = document["input"]
        dropped = panel["missing"]["rows"] * (panel["missing"]["policy"] == "drop")
        reasons["of negative controls"] = used - panel["rows"] - dropped
        reasons["with a missing reading"] = dropped
        groups = tuple((name, counted(rows, "row")) for name, rows in panel["groups"].items())
        analysed = [(("Analysed", panel_text(panel)),), groups]
    unused = "; ".join(f"{counted(rows, 'row')} {why}" for why, rows in reasons.items() if rows)
    left_out: list[Level] = [(("Left out", unused),)] if unused else []
    return ((("The table", counted(total, "row")),), *left_out, *analysed)


def panel_text(panel: Document) -> str:
    return (
        f"{counted(panel['rows'], 'sample')} from {counted(panel['subjects'], 'subject')}, "
        f"with {counted(panel['antigens'], 'antigen')}"
    )
