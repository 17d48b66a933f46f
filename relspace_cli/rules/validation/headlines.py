"""The rules as they will be quoted, and what to beware of."""

from collections.abc import Iterator

from relspace_cli.render.blocks import Badge, Block, Caution, Finding, Illustration
from relspace_cli.render.numbers import counted, p_clause
from relspace_cli.results.table import Document, Record
from relspace_cli.results.wording import condition_of
from relspace_cli.rules.validation.tables import PARTS
from relspace_cli.rules.validation.wording import (
    adjustment_text,
    contrast_text,
    effect_text,
    set_text,
    site_text,
)

MOST_QUOTED = 5
FEW_SUBJECTS = 5
_VERBS = {"validation": "validated", "replication": "replicated"}


def findings(validation: Document) -> Iterator[Block]:
    passed = _passed(validation)
    for rule in passed[:MOST_QUOTED]:
        yield Finding(rule["id"], rule["text"], _badges(rule), [*_sentences(rule, validation)])
    if len(passed) > MOST_QUOTED:
        yield f"The rule cards have {len(passed) - MOST_QUOTED} more."
    if together := set_text(validation):
        yield f"{together}."


def cautions(validation: Document) -> Iterator[str]:
    if validation["config"]["validate"]["rules"]:
        yield (
            "The rules were written in the config. The tests hold only if they were chosen "
            "without seeing the rows that test them."
        )
    for rule in _passed(validation)[:MOST_QUOTED]:
        yield from _cautions(rule, validation)


def cards(validation: Document) -> Iterator[Finding]:
    for rule in validation["rules"]:
        if rule["cohorts"]:
            blocks: list[Block] = [
                *_sentences(rule, validation),
                *map(_condition, rule["conditions"]),
                *map(Caution, _cautions(rule, validation)),
                Illustration(f"rule-card-{rule['id']}"),
                Illustration(f"forest-{rule['id']}"),
            ]
            yield Finding(rule["id"], rule["text"], _badges(rule), blocks)


def _passed(validation: Document) -> list[Record]:
    """Replication counts only where there are no validation rows."""
    return [
        rule
        for rule in validation["rules"]
        if rule["validated"] or (rule["validated"] is None and rule["replicated"])
    ]


def _badges(rule: Record) -> list[Badge]:
    words = {"passed": "{}", "failed": "not {}", "not_evaluable": "could not be {}"}
    statuses = {part: rule[part]["status"] for part in PARTS if rule[part]}
    return [Badge(words[x].format(_VERBS[part]), x == "passed") for part, x in statuses.items()]


def _sentences(rule: Record, validation: Document) -> Iterator[str]:
    for part in PARTS:
        if test := rule[part]:
            where = "In replication: " if part == "replication" else ""
            how = adjustment_text(test, validation)
            yield f"{where}{contrast_text(test, validation)}. {_effect(test, how)}"


def _condition(entry: Record) -> Finding:
    badge = Badge("supported", True) if entry["supported"] else Badge("not supported", False)
    return Finding("", str(condition_of(entry)), [badge], [_effect(entry["test"])])


def _effect(test: Record, how: str = "") -> str:
    text = effect_text(test).capitalize()
    if test["untestable"]:
        return f"{text}."
    return f"{f'{text} {how}'.rstrip()}, Holm-corrected {p_clause(test['p_adjusted'])}."


def _cautions(rule: Record, validation: Document) -> Iterator[str]:
    if sites := site_text(rule):
        yield sites
    if doubtful := [str(condition_of(x)) for x in rule["conditions"] if not x["supported"]]:
        yield f"Not supported in {rule['id']}, so not to be interpreted: {'; '.join(doubtful)}."
    evidence = validation["evidence"]["rules"].get(rule["id"])
    few = evidence["places"][0]["card"]["subjects_with_half"] if evidence else 0
    if 0 < few < FEW_SUBJECTS:
        yield f"Half of the held-out events of {rule['id']} come from {counted(few, 'subject')}."
