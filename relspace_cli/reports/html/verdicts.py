"""The verdicts that the report leads with."""

from collections.abc import Iterator
from typing import NamedTuple

from relspace_cli.reports.html.results import Document, Documents

_TOPICS = {
    "validation": "Rules, on subjects that had no part in choosing them",
    "classification": "Classification",
    "code-search": "Code search",
    "antigens": "Antigens",
}


class Verdict(NamedTuple):
    name: str
    topic: str
    sentence: str
    notes: list[str]


def verdicts(documents: Documents) -> Iterator[Verdict]:
    """No figure here comes from rows that chose a rule or a classifier."""
    for name, document in documents.items():
        if name in _TOPICS:
            notes = list(_notes(name, document, documents))
            yield Verdict(name, _TOPICS[name], document["verdict"], notes)
        elif name == "rules" and not tests_mined_rules(documents.get("validation")):
            yield _untested(document)


def tests_mined_rules(validation: Document | None) -> bool:
    return bool(validation and not validation["config"]["validate"]["rules"])


def _untested(mined: Document) -> Verdict:
    if not mined["rules"]:
        return Verdict("rules", "Mined rules", mined["verdict"], [])
    held_out = mined["parts"]["validation"]["rows"] + mined["parts"]["replication"]["rows"]
    mend = "Run validate-rules." if held_out else "No rows are held out to test them on."
    if mined["config"]["validate"]["rules"]:
        mend = "validate-rules tests those of the config in their place."
    sentence = f"There is no finding yet: the rules have not been tested on unseen subjects. {mend}"
    return Verdict("rules", "Mined rules", sentence, [mined["verdict"]])


def _notes(name: str, document: Document, documents: Documents) -> Iterator[str]:
    if name in ("classification", "code-search"):  # the first note is the paper's own figure
        yield from document["notes"][1:]
    if name == "validation" and not tests_mined_rules(document):
        yield (
            "The rules were written in the config. The tests hold only if they were chosen "
            "without seeing the rows that test them."
        )
    if name == "validation" and "screening" in documents:
        leaking = {x["name"] for x in documents["screening"]["variables"] if x["leaks"]}
        used = {part["variable"] for rule in document["rules"] for part in rule["conditions"]}
        if suspects := ", ".join(sorted(leaking & used)):
            yield (
                f"Screening found that these variables may follow from the outcome: {suspects}. "
                "A test on held-out subjects does not reveal that."
            )
