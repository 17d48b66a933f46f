"""How the result of `screen-variables` is presented."""

from collections.abc import Iterator, Sequence
from typing import Any

from relspace_cli.errors import listing, quote
from relspace_cli.render.blocks import Block, Illustration
from relspace_cli.render.numbers import amount_text, counted, percent
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document, Record
from relspace_cli.rules.columns import SIGNAL_FIGURE
from relspace_cli.rules.screening import tables
from relspace_cli.rules.split_view import flow, part_text, split_methods
from relspace_cli.stats import ALPHA

MOST_ROWS, MOST_LINES = 10, 5
FEWEST = 10  # values of a variable, below which its quartiles would give single people's away


def summary(screening: Document) -> Summary:
    leaks = list(map(_leak_text, tables.LEAKS.rows(screening)))
    cautions = _some(leaks, tables.LEAKS.file)
    if leaks:
        cautions.append(
            "A leak stops mine-rules. Add it to data.exclude, or to data.allow if it is known "
            "before the outcome."
        )
    refusals = [f"mine-rules will stop: {text}" for text in screening["refused"].values()]
    cautions += _some(refusals, "screening.json")
    return Summary(screening["verdict"], cautions=cautions, more=list(_variables(screening)))


def _variables(screening: Document) -> Iterator[Block]:
    learning = screening["parts"]["learning"]
    yield f"Read the learning rows only: {part_text(learning)}."
    beating = tables.VARIABLES.show(
        screening,
        f"best_range size {_contrast(screening)} missing p_adjusted",
        keep=lambda variable: variable["p_adjusted"] <= ALPHA and variable["best_range"],
        most=MOST_ROWS,
        shuffles=screening["config"]["screen"]["permutations"],
        **_level_words(screening),
    )
    if beating:
        yield beating
        yield "These rows chose the ranges, which flatters them. The p-values allow for that."
    groups = [f"Redundant, best first: {listing(x)}." for x in screening["correlation"]["groups"]]
    yield from _some(groups, tables.REDUNDANT.file)
    remarks = {
        "Being missing is linked to the outcome": lambda x: (x["missing_p_adjusted"] or 1) <= ALPHA,
        "Never measured in some cohort": lambda x: (
            x["missing"] < learning["rows"]
            and any(row["missing"] == row["rows"] for row in x["descriptives"])
        ),
        "Constant or empty": lambda x: x["descriptives"][0]["distinct"] < 2,
    }
    for remark, applies in remarks.items():
        if names := [x["name"] for x in screening["variables"] if applies(x)]:
            yield f"{remark}: {listing(names)}."
    yield from _limits(screening)


def _contrast(screening: Document) -> str:
    """Earlier releases stored only the lift."""
    return "level level_outside" if "level_name" in screening else "simple_lift"


def _level_words(screening: Document) -> dict[str, Any]:
    name = screening.get("level_name", "risk")
    headings = {"level": name, "level_outside": f"{name} outside"}
    return {
        "headings": headings,
        "names": dict.fromkeys(headings, percent if name == "risk" else amount_text),
    }


def _limits(screening: Document) -> Iterator[str]:
    rows = screening["parts"]["learning"]["rows"]
    for what, key in (("Tests and models", "tested_rows"), ("Correlations", "correlated_rows")):
        if screening.get(key, rows) < rows:
            yield f"{what} used a sample of whole subjects, with {screening[key]:,} rows."
    if left_out := screening["correlation"].get("left_out"):
        yield f"The correlations leave out the {left_out:,} weakest variables."


def _some(lines: Sequence[str], file: str) -> list[str]:
    if len(lines) <= MOST_LINES:
        return list(lines)
    return [*lines[:MOST_LINES], f"{file} lists {len(lines) - MOST_LINES:,} more."]


def _leak_text(leak: Record) -> str:
    """Earlier releases stored the group, but no words."""
    evidence = leak.get("evidence") or f"it tells the outcome where {leak['group']}"
    return f"Possible leak, {quote(leak['variable'])}: {evidence}."


def details(screening: Document) -> Iterator[Block]:
    """A variable's extremes are single people's values, so they are not shown."""
    yield "These figures are from the learning rows. They describe the data, and are no findings."
    yield screening["verdict"]
    yield from map(_leak_text, tables.LEAKS.rows(screening))
    yield tables.VARIABLES.show(
        screening,
        f"name best_range size {_contrast(screening)} p_adjusted missing missing_p_adjusted",
        "Variables",
        shuffles=screening["config"]["screen"]["permutations"],
        **_level_words(screening),
    )
    yield from _limits(screening)
    yield Illustration("screening-signal-intensity")
    yield tables.REDUNDANT.show(screening, title="Redundant variables")
    yield tables.NUMERIC.show(
        screening,
        "variable missing mean sd lower_quartile median upper_quartile",
        "Numbers",
        keep=lambda row: not row["cohort"] and row["rows"] - row["missing"] >= FEWEST,
    )
    yield tables.CATEGORICAL.show(
        screening, "variable missing distinct", "Levels", keep=lambda row: not row["cohort"]
    )


def methods(screening: Document) -> Iterator[str]:
    yield from split_methods(screening)
    yield (
        f"On the learning rows, {counted(len(screening['variables']), 'variable')} were screened "
        f"one at a time against {screening['config']['screen']['permutations']:,} shuffles of the "
        "outcome, with Westfall and Young's adjustment."
    )
    if "method" in screening:
        yield (
            "Each variable's best range was compared with its other measured rows, by the "
            "residuals of a model of the cohorts or matched sets and any covariates."
        )


VIEW = View(
    "Screening of the variables",
    summary,
    details,
    methods,
    flow,
    tables.TABLES,
    figures={"screening-signal-intensity": SIGNAL_FIGURE},
    files={"screening.json": "Every table below, and the columns that `mine-rules` has to refuse."},
    leads=lambda documents: False,
)
