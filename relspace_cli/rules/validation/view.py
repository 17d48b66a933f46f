"""How the result of `validate-rules` is presented."""

from collections.abc import Iterator
from typing import Any

from relspace_cli.render.blocks import Block, Section
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document, Table
from relspace_cli.rules.description import tables as description_tables
from relspace_cli.rules.description import view as description
from relspace_cli.rules.split_view import flow, split_methods
from relspace_cli.rules.validation import evidence_tables, evidence_view, headlines, tables
from relspace_cli.rules.validation.cards_view import cards, findings_grid
from relspace_cli.rules.validation.methods import verdict_methods
from relspace_cli.rules.validation.upgrade import upgrade

_TEST = "size positives effect p_adjusted reading"
_CRUDE = "rows purity lift relative_risk odds_ratio within_cohort_risk"
MOST_PRINTED = 12  # rows of a table in the terminal


def summary(validation: Document) -> Summary:
    """The rules and their effects come first, then any that did not pass, then the conditions."""
    quoted = {rule["id"] for rule in validation["rules"] if rule["validated"] or rule["replicated"]}
    more = [
        _show(
            tables.FINDINGS,
            validation,
            "id text effect p_adjusted untestable",
            "Rules that did not pass",
            keep=lambda row: row["id"] not in {*quoted, "set"},
            most=MOST_PRINTED,
        ),
        _show(
            tables.CONDITIONS,
            validation,
            "id condition effect reading",
            "Each condition, against the rows that fail it alone",
            keep=lambda row: row["id"] in quoted,
            most=2 * MOST_PRINTED,
        ),
        *evidence_view.remarks(validation),
    ]
    findings, cautions = headlines.findings(validation), headlines.cautions(validation)
    return Summary(validation["verdict"], list(findings), list(cautions), more)


def details(validation: Document) -> Iterator[Block]:
    yield findings_grid(validation)
    yield Section("Each rule", list(cards(validation)))
    yield Section("The rules together", list(description.together(validation)))
    yield description_tables.who_was_studied(validation)
    yield Section("Every test of the rules", list(_tests(validation)), folded=True)
    yield from evidence_view.details(validation)


def _tests(validation: Document) -> Iterator[Block]:
    rules, conditions = tables.RULES, "id condition effect p_adjusted reading effect_rows unknown"
    yield _show(rules, validation, f"id part {_TEST} effect_rows unknown untestable", "The rules")
    yield _show(tables.CONDITIONS, validation, f"{conditions} untestable", "The conditions")
    by_cohort = "id cohort size positives effect log10_p reading untestable"
    if any(len(rule["cohorts"]) > 1 for rule in validation["rules"]):
        yield _show(tables.COHORTS, validation, by_cohort, "By cohort")
    yield tables.HETEROGENEITY.show(validation, title="Between cohorts")
    yield _show(tables.WITHIN, validation, f"id part cohort {_TEST}", "Within the filter")
    together = "set part rules chosen_here size coverage effect"
    yield _show(tables.SETS, validation, together, "The rules together")
    if note := validation["outcome"].get("crude_note"):
        yield f"There are no figures of a 2 × 2 table, such as χ², because {note}."
    else:
        yield rules.show(validation, f"id part {_CRUDE}", "Crude figures")


def _show(table: Table, validation: Document, columns: str, title: str, **settings: Any) -> Block:
    """With the effect and the correction of p headed by their own names."""
    corrected = "Holm-corrected"
    if validation["method"] == "resampling":  # rows of replication still have Holm's correction
        corrected = "corrected" if "part" in columns else "corrected for the search"
    return table.show(
        validation,
        columns,
        title,
        headings={"effect": validation["outcome"]["measure"], "p_adjusted": f"p, {corrected}"},
        names={"reading": lambda reading: reading.replace("_", " ")},
        **settings,
    )


def methods(validation: Document) -> Iterator[str]:
    yield from split_methods(validation)
    if tables.any_tested(validation):
        yield from verdict_methods(validation)
        yield from description.methods(validation)
        yield from evidence_view.methods(validation)


VIEW = View(
    "Findings",
    summary,
    details,
    methods,
    flow,
    (*tables.TABLES, *description_tables.TABLES, *evidence_tables.TABLES),
    figures=description.FIGURES | evidence_view.FIGURES,
    files={
        "validation.json": "The `verdict`, each rule's tests under `rules`, and the set's under "
        "`together`. A test has its `effect`, and the groups `inside` and `outside`, whose `level` "
        "is a risk, rate or mean. A rule of a survival outcome has Kaplan-Meier `curves`. "
        "`outcome.crude_note` says why crude figures are null, if they are. The other tables are "
        "under `summary`, `description`, `evidence` and `optimality`. "
        "An interval is a pair named `ci` or `_ci`, "
        "in which null is infinity."
    },
    drawings=description.drawings,
    upgrade=upgrade,
)
