"""The rules as they will be quoted, and what to beware of."""

from collections.abc import Iterator, Sequence

from relspace_cli.render.blocks import Badge, Block, Finding
from relspace_cli.render.numbers import capitalised, counted, listed, p_clause
from relspace_cli.results.table import Document, Record, count_text
from relspace_cli.results.wording import condition_text, rule_text
from relspace_cli.rules.description.view import performance_text
from relspace_cli.rules.validation.tables import PARTS, main_test
from relspace_cli.rules.validation.wording import (
    adjustment_text,
    contrast_text,
    effect_text,
    estimate_text,
    events_noun,
    rows_noun,
    set_text,
    site_text,
)

MOST_QUOTED = 4
MOST_FAILED = 2  # are named too, if there is room
FEW_SUBJECTS = 5
UNSTABLE = 0.5  # a rule that returns in a smaller share of the resamples
_VERBS = {"validation": "validated", "replication": "replicated"}


def findings(validation: Document) -> Iterator[Block]:
    passed = passed_rules(validation)
    if not validation["rules"]:
        yield _nothing_found(validation)
    if together := set_text(validation):
        yield f"{together}."
    for rule in passed[:MOST_QUOTED]:
        yield finding(rule, validation, [_figures(rule, validation)])
    if others := [rule["id"] for rule in passed[MOST_QUOTED:]]:
        yield f"{counted(len(others), 'more rule')} passed; see findings.csv."
    failed = [rule for rule in validation["rules"] if rule not in passed and main_test(rule)]
    for rule in failed[: max(0, min(MOST_FAILED, MOST_QUOTED - len(passed)))]:
        yield finding(rule, validation, [_failure(rule)])
    if passed:
        yield performance_text(validation)
    if passed or failed:
        yield basis(validation)


def cautions(validation: Document) -> Iterator[str]:
    if validation["config"]["validate"]["rules"]:
        yield (
            "The rules were written in the config. The tests hold only if they were chosen "
            "without seeing the rows that test them."
        )
    if validation["description"].get("search_complete") is False:
        yield "The time limit ended the search early, so there may be better rules."
    passed = passed_rules(validation)
    yield from _sites(passed)
    if doubtful := [f"{x} in {rule['id']}" for rule in passed for x in _doubtful(rule, validation)]:
        yield f"Not supported, so not to be interpreted: {_some(doubtful, '; ')}."
    if narrow := [rule["id"] for rule in passed if _rests_on_few(rule, validation)]:
        yield _few_subjects(_some(narrow, ", "), validation)
    if unstable := [rule["id"] for rule in passed if _instability(rule, validation)]:
        verb = "is" if len(unstable) == 1 else "are"
        yield (
            f"{listed(unstable)} {verb} unstable: in most resamples of the subjects, the search "
            "found no such rule."
        )


def passed_rules(validation: Document) -> list[Record]:
    """Replication counts only where there are no validation rows."""
    return [
        rule
        for rule in validation["rules"]
        if rule["validated"] or (rule["validated"] is None and rule["replicated"])
    ]


def finding(rule: Record, validation: Document, blocks: Sequence[Block]) -> Finding:
    badges = [_badge(rule[part], _VERBS[part]) for part in PARTS if rule[part]]
    return Finding(rule["id"], rule_text(validation, rule["conditions"]), badges, blocks)


def _badge(test: Record, verb: str) -> Badge:
    if test["reading"] == "confirmed":
        return Badge(f"{verb} internally" if test["method"] == "resampling" else verb, True)
    if test["reading"] == "not_evaluable":
        return Badge(f"could not be {verb}", False)
    return Badge(f"not {verb}: {test['reading']}", False)


def _figures(rule: Record, validation: Document) -> str:
    test, again = main_test(rule), rule["replication"]
    text = f"{contrast_text(test, validation)}. {capitalised(effect_text(test))}"
    if again and again is not test and not again["untestable"]:
        text += f"; in replication, {estimate_text(again['effect'])}"
    return f"{text}."


def _nothing_found(validation: Document) -> str:
    searched = validation["parts"]["learning"]
    rows = f"{searched['rows']:,} {rows_noun(validation)}"
    if searched["events"] is not None:
        rows += f", with {count_text(validation, searched['events'])} {events_noun(validation)}"
    return f"It searched {rows}. A weak effect, or one in a small group, could have been missed."


def _failure(rule: Record) -> str:
    """Why a rule is no finding. One that could not be tested has not been refuted."""
    test = main_test(rule)
    if test["untestable"]:
        return f"Neither confirmed nor refuted: {test['untestable']}."
    return f"No finding: {effect_text(test)}, {p_clause(test['p_adjusted'])}."


def basis(validation: Document) -> str:
    """Which rows the figures come from, and what the effects allow for."""
    first = validation["rules"][0]
    test = main_test(first)
    rows, effects = rows_noun(validation), f"{capitalised(validation['outcome']['measure'])}s"
    if test["method"] == "resampling":
        source = (
            f"No {rows} were held out: the counts are as seen, and the estimates are corrected "
            "for the search's optimism."
        )
    elif test["method"] == "prespecified":
        source = f"The figures are from all the {rows}."
    elif first["validation"]:
        part = validation["parts"]["validation"]
        held_out = f"{part['rows']:,} {rows}"
        if part["subjects"] < part["rows"]:
            held_out += f" of {counted(part['subjects'], 'subject')}"
        source = f"The figures are from {held_out} that had no part in choosing the rules."
    else:
        source = f"The figures are from the {rows} that were kept for replication."
    how = f" {effects} are {x}." if (x := adjustment_text(test, validation)) else ""
    return f"{source}{how} Brackets hold 95% intervals."


def rule_cautions(rule: Record, validation: Document) -> Iterator[str]:
    if sites := site_text(rule):
        yield sites
    if rule in passed_rules(validation) and (doubtful := _doubtful(rule, validation)):
        yield f"Not supported, so not to be interpreted: {'; '.join(doubtful)}."
    if _rests_on_few(rule, validation):
        yield _few_subjects(rule["id"], validation)
    if unstable := _instability(rule, validation):
        yield unstable


def _some(items: list[str], separator: str) -> str:
    more = f"{separator}and {len(items) - MOST_QUOTED} more" if len(items) > MOST_QUOTED else ""
    return separator.join(items[:MOST_QUOTED]) + more


def _sites(passed: list[Record]) -> Iterator[str]:
    """Every rule that a cohort contradicts, and the first of those whose strength only varies."""
    differing = [rule for rule in passed if rule["heterogeneity"]["differs"]]
    contradicted = [
        rule
        for rule in differing
        if any(test["reading"] == "contradicted" for test in rule["cohorts"].values())
    ]
    yield from map(site_text, contradicted[:MOST_QUOTED])
    if varying := [rule for rule in differing if rule not in contradicted]:
        first, *others = varying
        verb = "does" if len(others) == 1 else "do"
        also = f" So {verb} {listed(rule['id'] for rule in others)}." if others else ""
        yield site_text(first) + also


def _doubtful(rule: Record, validation: Document) -> list[str]:
    return [condition_text(validation, x) for x in rule["conditions"] if not x["supported"]]


def _rests_on_few(rule: Record, validation: Document) -> bool:
    inside = main_test(rule)["inside"]
    evidence = validation["evidence"]["rules"].get(rule["id"])
    if not evidence or inside["subjects"] == inside["rows"]:
        return False
    return 0 < (evidence["places"][0]["card"]["subjects_with_half"] or 0) < FEW_SUBJECTS


def _few_subjects(names: str, validation: Document) -> str:
    events = events_noun(validation)
    return f"In {names}, half of the {events} come from fewer than {FEW_SUBJECTS} subjects."


def _instability(rule: Record, validation: Document) -> str:
    stability = validation["evidence"]["stability"]
    found = stability["rules"].get(rule["id"]) if stability else None
    if not found or found["returns"] >= UNSTABLE:
        return ""
    return (
        f"{rule['id']} is unstable: a rule like it returned in {found['returns']:.0%} of "
        f"{counted(stability['resamples'], 'resample')} of the subjects."
    )
