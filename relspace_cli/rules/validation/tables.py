"""The tables of the verdicts on rules and their conditions."""

from collections.abc import Callable, Iterator

from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    TableColumn,
    count,
    flag,
    number,
    p_value,
    prefixed,
    ratio,
    share,
    text,
    with_interval,
)
from relspace_cli.results.wording import condition_of
from relspace_cli.rules.columns import (
    COMPARISON,
    CONDITION,
    EFFECT,
    FULL_TEST,
    ID,
    PART,
    RULE,
    SIZE,
    TEST,
    UNKNOWN,
)

PARTS = ("validation", "replication")
FILTERED = {"filtered": flag("Only the rows that pass `validate.within` were used.")}


def any_tested(validation: Document) -> bool:
    """False if there are no rules, or no rows to test them on."""
    return any(rule[part] for rule in validation["rules"] for part in PARTS)


def main_test(rule: Record) -> Record:
    """The test that is quoted: in validation, or else in replication."""
    return rule["validation"] or rule["replication"]


def comparison_record(comparison: Record) -> Record:
    return {**comparison, **prefixed("vs_population", comparison["vs_population"] or {})}


def verdict_record(test: Record) -> Record:
    effect = test["effect"]
    return {
        **comparison_record(test),
        "measure": effect["measure"],
        "effect": effect["estimate"],
        "effect_ci": effect["ci"],
        "effect_rows": effect["rows"],
    }


def level_record(test: Record, name: str) -> Record:
    inside, outside = test["inside"], test["outside"]
    return {name: inside["level"], f"{name}_ci": inside["ci"], f"{name}_outside": outside["level"]}


def _findings(validation: Document) -> Iterator[Record]:
    name = validation["outcome"]["level_name"]
    tests = [(rule, main_test(rule)) for rule in validation["rules"]]
    if together := validation["together"]:
        tests.append(({"id": "set", "text": " or ".join(together["rules"])}, together))
    for about, test in tests:
        if test:
            crude = test["crude_effect"] or {}
            yield {
                **verdict_record(test),
                **level_record(test, name),
                **{key: about.get(key) for key in ("id", "text", "validated", "replicated")},
                "crude_effect": crude.get("estimate"),
                "crude_effect_ci": crude.get("ci"),
            }


def _levels(
    name: str, column: Callable[[str, str], TableColumn], what: str
) -> dict[str, TableColumn]:
    return {
        **with_interval(name, column(f"{what} inside, weighted if there are weights.", "")),
        f"{name}_outside": column("The same in the rows known to be outside.", f"{name} outside"),
    }


FINDINGS = Table(
    "findings.csv",
    "The table for a manuscript: each tested rule, and then the `set` of rows that meet any "
    "validated rule (any tested rule, if none was validated).",
    {
        **RULE,
        **SIZE,
        **_levels("risk", share, "For a yes/no outcome that is not matched, the risk"),
        **_levels("rate", number, "For counts and survival, the events per unit of `data.time`"),
        **_levels("mean", number, "For a measurement, the mean"),
        **EFFECT,
        **with_interval(
            "crude_effect", ratio("The same measure, with no regard to cohorts or covariates.")
        ),
        "p_adjusted": TEST["p_adjusted"],
        "flagged": share("The share of all rows that are inside."),
        "sensitivity": share("The share of all events, or cases, that are inside."),
        "specificity": share(
            "The share of the rows without the event that are not inside. For counts and survival, "
            "the share of the time at risk."
        ),
        **UNKNOWN,
        "method": text("How it was tested: `held_out`, `resampling` or `prespecified`."),
        "validated": flag("It passed in validation."),
        "replicated": flag("It passed in the replication cohorts, or in `validate.data`."),
        "untestable": TEST["untestable"],
    },
    _findings,
    always=True,
)


def _rules(validation: Document) -> Iterator[Record]:
    for rule in validation["rules"]:
        whole = all(condition["supported"] for condition in rule["conditions"])
        for part in PARTS:
            if rule[part]:
                yield {**rule, "part": part, "all_supported": whole, **verdict_record(rule[part])}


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
        {"id": rule["id"], "condition": str(condition_of(entry)), **verdict_record(entry["test"])}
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
        {"id": rule["id"], "cohort": name, **verdict_record(test)}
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
                    yield {"id": name, "part": part, **verdict_record(within[part])}
            for cohort, test in within["cohorts"].items():
                yield {"id": name, "cohort": cohort, **verdict_record(test)}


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
    "Whether a rule's effect differs between cohorts.",
    {
        **ID,
        **FILTERED,
        "cohorts": number("The cohorts in which the rule could be tested."),
        "q": number("Cochran's Q on the effects, or on their logarithms if they are ratios.", "Q"),
        "p": p_value("The p of `q`. A small one means that the cohorts differ."),
        "i_squared": share("I²: the share of their variation that is beyond chance.", "I²"),
        "differs": flag("`p` is at most 0.05 after Holm's correction for the number of rules."),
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
        **EFFECT,
    },
    lambda validation: map(verdict_record, validation["evidence"]["sets"]),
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

TABLES = (FINDINGS, RULES, CONDITIONS, COHORTS, WITHIN, HETEROGENEITY, SETS, RUN_SUMMARY)
