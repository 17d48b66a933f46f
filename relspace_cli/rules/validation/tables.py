"""The tables of the verdicts on rules and their conditions."""

from collections.abc import Iterator

from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    flag,
    number,
    p_value,
    prefixed,
    ratio,
    share,
    text,
)
from relspace_cli.results.wording import condition_of
from relspace_cli.rules.columns import COMPARISON, CONDITION, FULL_TEST, ID, PART, RULE, TEST

PARTS = ("validation", "replication")
FILTERED = {"filtered": flag("Only the rows that pass `validate.within` were used.")}


def comparison_record(comparison: Record) -> Record:
    return {**comparison, **prefixed("vs_population", comparison["vs_population"] or {})}


def _rules(validation: Document) -> Iterator[Record]:
    for rule in validation["rules"]:
        whole = all(condition["supported"] for condition in rule["conditions"])
        for part in PARTS:
            if rule[part]:
                yield {**rule, "part": part, "all_supported": whole, **rule[part]}


RULES = Table(
    "validation.csv",
    "Each rule on subjects that had no part in choosing it.",
    RULE | PART | {"all_supported": flag("Every condition passed its own test.")} | TEST,
    _rules,
    always=True,
)

CONDITIONS = Table(
    "validation-conditions.csv",
    "Each condition: the rule against the held-out rows that fail that condition alone. A "
    "condition that passes is supported.",
    ID | CONDITION | TEST,
    lambda validation: (
        {"id": rule["id"], "condition": str(condition_of(entry)), **entry["test"]}
        for rule in validation["rules"]
        for entry in rule["conditions"]
        if entry["test"]
    ),
    always=True,
)

COHORTS = Table(
    "validation-cohorts.csv",
    "Each rule on the unseen rows of each cohort.",
    ID | {"cohort": text("The cohort.")} | TEST,
    lambda validation: (
        {"id": rule["id"], "cohort": name, **test}
        for rule in validation["rules"]
        for name, test in rule["cohorts"].items()
    ),
    always=True,
)


def _within(validation: Document) -> Iterator[Record]:
    for name, evidence in validation["evidence"]["rules"].items():
        if within := evidence["within"]:
            for part in PARTS:
                if within[part]:
                    yield {"id": name, "part": part, **comparison_record(within[part])}
            for cohort, test in within["cohorts"].items():
                yield {"id": name, "cohort": cohort, **comparison_record(test)}


WITHIN = Table(
    "validation-within.csv",
    "The tests again, on the unseen rows that pass `validate.within`.",
    ID | PART | {"cohort": text("The cohort, in rows that have no `part`.")} | FULL_TEST,
    _within,
)


def _heterogeneity(validation: Document) -> Iterator[Record]:
    for name, evidence in validation["evidence"]["rules"].items():
        for filtered, key in ((False, "heterogeneity"), (True, "within_heterogeneity")):
            if evidence[key] and evidence[key]["q"] is not None:
                yield {"id": name, "filtered": filtered, **evidence[key]}


HETEROGENEITY = Table(
    "heterogeneity.csv",
    "Whether a rule's risk ratio differs between cohorts.",
    {
        **ID,
        **FILTERED,
        "cohorts": number("The cohorts in which the rule could be tested."),
        "q": number("Cochran's Q on the log risk ratios.", "Q"),
        "p": p_value("The p of `q`. A small one means that the cohorts differ."),
        "i_squared": share("I²: the share of their variation that is beyond chance.", "I²"),
    },
    _heterogeneity,
)

SETS = Table(
    "rule-sets.csv",
    "The unseen rows that meet any rule of a set.",
    {
        "set": text("The rules that were `tested`, or those that were `validated`."),
        **PART,
        "rules": text("The rules in the set."),
        "coverage": share("The share of the events that the set holds."),
        "chosen_here": flag("These rows decided which rules are in the set, which flatters it."),
        **COMPARISON,
    },
    lambda validation: (
        {**found, **comparison_record(found["comparison"])}
        for found in validation["evidence"]["sets"]
    ),
)

RUN_SUMMARY = Table(
    "run-summary.csv",
    "The whole run in one row.",
    {
        "learning_cohorts": text("The cohorts that the search learned from."),
        **{
            f"{part}_rows": count("The rows of each part of the split.")
            for part in ("learning", *PARTS, "unused")
        },
        "min_purity": share("The lowest risk that the search accepted."),
        "min_lift": ratio("The lowest lift that it accepted."),
        "min_size": number("The fewest rows that it accepted."),
        "learning_coverage": share("The share of the learning events in any rule."),
        "local_optima": number("The locally best rules that the search met."),
        "rules": number("The rules that it reported."),
        "minimized": number("The rules in the minimized set."),
        "tested": number("The rules tested on unseen rows."),
        "validated": number("The rules that passed on the validation rows."),
        "replicated": number("The rules that passed in the replication cohorts."),
    },
    lambda validation: [validation["summary"]],
)

TABLES = (RULES, CONDITIONS, COHORTS, WITHIN, HETEROGENEITY, SETS, RUN_SUMMARY)
