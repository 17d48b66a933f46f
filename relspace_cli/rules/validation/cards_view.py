"""The table for a manuscript, and a card for each rule that passed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from relspace_cli.render.blocks import Badge, Block, Caution, Finding, Grid, Illustration
from relspace_cli.render.numbers import capitalised, p_clause, percent
from relspace_cli.results.table import Document, Record, count_text
from relspace_cli.results.wording import condition_text, label, name_and_unit, rule_text
from relspace_cli.rules.validation.headlines import basis, finding, passed_rules, rule_cautions
from relspace_cli.rules.validation.tables import FINDINGS, PARTS, any_tested, main_test
from relspace_cli.rules.validation.wording import (
    contrast_text,
    effect_text,
    events_noun,
    level_number,
    level_unit,
    rows_noun,
)

MOST_FAILED = 5  # in the table, after those that passed


def findings_grid(validation: Document) -> Grid | None:
    if not any_tested(validation):
        return None
    outcome, passed = validation["outcome"], [rule["id"] for rule in passed_rules(validation)]
    failed = [rule["id"] for rule in validation["rules"] if rule["id"] not in passed]
    shown = {*passed, *failed[:MOST_FAILED], *(["set"] if len(passed) > 1 else [])}
    texts = {
        rule["text"]: rule_text(validation, rule["conditions"]) for rule in validation["rules"]
    }
    level, number = outcome["level_name"], partial(level_number, validation)
    columns = f"id text size positives {level} {level}_outside effect"
    if level == "risk" and outcome["direction"] == "high":
        columns += " sensitivity specificity"
    if failed:
        columns += " validated"
    grid = FINDINGS.show(
        validation,
        f"{columns} replicated",
        "The rules",
        keep=lambda row: row["id"] in shown,
        headings={
            "size": rows_noun(validation),
            "positives": events_noun(validation),
            level: _level_heading(validation),
            f"{level}_outside": f"{level} in the others",
            "effect": outcome["measure"],
        },
        names={
            "id": lambda name: "Any" if name == "set" else name,
            "text": lambda text: texts.get(text, "any rule that passed"),
            **dict.fromkeys((level, f"{level}_outside"), number),
            **dict.fromkeys(("sensitivity", "specificity"), partial(percent, digits=0)),
        },
    )
    about = (
        f"{basis(validation)} The others are those known not to meet the rule. The "
        f"{outcome['measure']} rests on those in whom all its variables were measured."
    )
    return grid and replace(grid, about=about, more=len(failed[MOST_FAILED:]))


def _level_heading(validation: Document) -> str:
    level, unit = validation["outcome"]["level_name"], level_unit(validation)
    if level == "rate":
        return f"{events_noun(validation)} {unit}"
    return f"{level}, {unit}" if unit else level


def cards(validation: Document) -> Iterator[Finding]:
    """If no rule passed, the first has a card, to show how it failed."""
    for rule in passed_rules(validation) or validation["rules"][:1]:
        if rule["cohorts"]:
            yield finding(rule, validation, list(_card(rule, validation)))


def _card(rule: Record, validation: Document) -> Iterator[Block]:
    if rule_text(validation, rule["conditions"]) != rule["text"]:
        yield f"In the data's own names: {rule['text']}."
    for part in PARTS:
        if test := rule[part]:
            where = "Replication. " if part == "replication" else ""
            yield f"{where}{contrast_text(test, validation)}. {_tested(test, validation)}"
    yield _unknown(rule, validation)
    yield _bounds(rule, validation)
    if len(rule["conditions"]) > 1:
        yield "Each condition, against those who meet the other conditions but not that one:"
        for entry in rule["conditions"]:
            badge = Badge(
                "supported" if entry["supported"] else "not supported", entry["supported"]
            )
            text, tested = condition_text(validation, entry), _tested(entry["test"], validation)
            yield Finding("", text, [badge], [tested])
    yield from map(Caution, rule_cautions(rule, validation))
    for figure in ("rule-card", "survival", "forest"):
        yield Illustration(f"{figure}-{rule['id']}")


def _tested(test: Record, validation: Document) -> str:
    text = capitalised(effect_text(test))
    if test["untestable"]:
        return f"{text}."
    if test["method"] == "resampling":
        p = p_clause(test["p_adjusted"], validation["resampling"]["shuffles"])
        return f"{text}; for the whole search, {p}."
    return f"{text}, Holm-corrected {p_clause(test['p_adjusted'])}."


def _bounds(rule: Record, validation: Document) -> str:
    bounds = validation["description"].get("bounds", {}).get(rule["id"], [])
    ranges = [
        f"{name_and_unit(label(validation, x['variable']))[0]} from {x['low']} to {x['high']}, in "
        f"place of {x['bound']}"
        for x in bounds
        if x["low"] != x["high"]
    ]
    return f"Cuts that fit about as well: {'; '.join(ranges)}." if ranges else ""


def _unknown(rule: Record, validation: Document) -> str:
    if not (unknown := main_test(rule)["unknown"]):
        return ""
    names = [name_and_unit(label(validation, x["variable"]))[0] for x in rule["conditions"]]
    rows = f"{count_text(validation, unknown)} {rows_noun(validation)}"
    return capitalised(f"{rows} might meet it, but have no value for {' or '.join(names)}.")
