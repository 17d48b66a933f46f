"""The outcome and the split, in words, for every analysis of rules."""

from collections.abc import Iterator

from relspace_cli.config.conditions import Condition
from relspace_cli.config.outcomes import OUTCOME_TYPES, OutcomeType
from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.origin import within_cohorts
from relspace_cli.results.result import Flow
from relspace_cli.results.table import Document

_PARTS = {
    "learning": "Learning",
    "validation": "Held out for validation",
    "replication": "Other cohorts, for replication",
}


def outcome_kind(document: Document) -> OutcomeType:
    return OUTCOME_TYPES[document["config"]["data"].get("outcome_type", "binary")]


def part_text(part: Document) -> str:
    """The rows, subjects and events of one part of the split."""
    rows = counted(part["rows"], "row")
    if part["subjects"] < part["rows"]:
        rows += f" of {counted(part['subjects'], 'subject')}"
    if part["events"] is None:
        return rows
    return f"{rows}, {counted(part['events'], 'event')}"


def flow(document: Document) -> Flow:
    parts = document["parts"]
    twice = document["used_rows"] - sum(parts[part]["rows"] for part in _PARTS)
    names = _PARTS if parts["validation"]["rows"] else _PARTS | {"learning": "All searched"}
    if not parts["learning"]["rows"]:  # the rules were fixed beforehand
        names = _PARTS | {"validation": "Tested"}
    return Flow(
        {"in replication cohorts, of subjects who are also in a learning cohort": twice},
        [[(name, part_text(parts[x])) for x, name in names.items() if parts[x]["rows"]]],
    )


def split_methods(document: Document) -> Iterator[str]:
    config, parts = document["config"], document["parts"]
    outcome, positive = config["data"]["outcome"], config["data"]["positive"]
    kind, time = outcome_kind(document), config["data"].get("time")
    if kind.numeric:
        yield f"The outcome was the {kind.noun} {outcome}" + (f", over {time}." if time else ".")
    elif positive:
        event = positive if isinstance(positive, dict) else {"levels": positive}
        yield f"The event was {Condition(variable=outcome, **event)}."
    else:
        yield f"The event was recorded in the column {outcome}."
    if kind.time == "required":
        yield f"Follow-up was recorded in the column {time}."
    if not parts["learning"]["rows"]:
        return
    learning = f"a learning set ({part_text(parts['learning'])})"
    chosen = config["split"]["learn_cohort"]
    units = "subjects"
    if unit := config["data"].get("cluster") or config["data"].get("matched"):
        units = f"groups of subjects ({unit})"
    subjects = f"The {units} of {listed(chosen)}" if chosen else f"The {units}"
    if parts["validation"]["rows"]:
        yield (
            f"{subjects} were split at random{within_cohorts(config)} into {learning} and a "
            f"validation set ({part_text(parts['validation'])})."
        )
    else:
        reason = ""
        if config["split"]["validation_fraction"] == "auto":
            reason = ", because there were too few events or clusters to spare half"
        yield f"{subjects} formed {learning}, and none was held out{reason}."
    if parts["replication"]["rows"]:
        yield f"Other cohorts were kept for replication ({part_text(parts['replication'])})."
