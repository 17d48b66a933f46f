"""How the result of `validate-rules` is presented."""

from collections.abc import Iterator

from relspace_cli.render.blocks import Block, Section
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document
from relspace_cli.rules.split_view import flow, split_methods
from relspace_cli.rules.validation import evidence_tables, evidence_view, headlines, tables
from relspace_cli.rules.validation.methods import verdict_methods

_TEST = "status p_adjusted within_cohort_risk lift size positives purity subjects"


def summary(validation: Document) -> Summary:
    more = [
        tables.RULES.show(validation, "id part size within_cohort_risk p_adjusted status"),
        tables.CONDITIONS.show(validation, "id condition within_cohort_risk status"),
        *evidence_view.remarks(validation),
    ]
    findings, cautions = headlines.findings(validation), headlines.cautions(validation)
    return Summary(validation["verdict"], list(findings), list(cautions), more)


def details(validation: Document) -> Iterator[Block]:
    yield from headlines.cards(validation)
    yield Section("Every test", list(_tests(validation)), folded=True)
    yield from evidence_view.details(validation)


def _tests(validation: Document) -> Iterator[Block]:
    yield tables.RULES.show(validation, f"id part {_TEST} all_supported", "Tests of the rules")
    yield tables.CONDITIONS.show(
        validation,
        "id condition status p_adjusted within_cohort_risk rows unknown untestable",
        "Tests of the conditions",
    )
    yield tables.COHORTS.show(validation, f"id cohort {_TEST} untestable", "By cohort")
    yield tables.HETEROGENEITY.show(validation, title="Between cohorts")
    yield tables.WITHIN.show(validation, f"id part cohort {_TEST}", "Within the filter")
    yield tables.SETS.show(
        validation, "set part rules chosen_here size coverage lift", "The rules together"
    )


def methods(validation: Document) -> Iterator[str]:
    yield from split_methods(validation)
    if validation["evidence"]["part"]:
        yield from verdict_methods(validation)
        yield from evidence_view.methods(validation)


VIEW = View(
    "The rules",
    summary,
    details,
    methods,
    flow,
    (*tables.TABLES, *evidence_tables.TABLES),
    figures={
        "rule-card-<id>": "What each condition adds to the rule, and whom it takes in.",
        "forest-<id>": "The risk ratio on the unseen rows of each cohort (the 40 largest).",
        **evidence_view.FIGURES,
    },
    files={
        "validation.json": "The `verdict`, and each rule's tests under `rules`. The other tables "
        "are under `summary`, `evidence` and `optimality`. An interval is a pair named `_ci`."
    },
)
