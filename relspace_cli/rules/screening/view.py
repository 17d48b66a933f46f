"""How the result of `screen-variables` is presented."""

from collections.abc import Iterator, Sequence

from relspace_cli.errors import listing
from relspace_cli.render.blocks import Block, Illustration
from relspace_cli.render.numbers import counted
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
        cautions.append("If one of these follows from the outcome, add it to data.exclude.")
    refusals = [f"mine-rules will stop: {text}" for text in screening["refused"].values()]
    cautions += _some(refusals, "screening.json")
    return Summary(screening["verdict"], cautions=cautions, more=list(_variables(screening)))


def _variables(screening: Document) -> Iterator[Block]:
    learning = screening["parts"]["learning"]
    yield f"Read the learning rows only: {part_text(learning)}."
    beating = tables.VARIABLES.show(
        screening,
        "best_range size simple_lift missing p_adjusted",
        keep=lambda variable: variable["p_adjusted"] <= ALPHA and variable["best_range"],
        most=MOST_ROWS,
    )
    if beating:
        yield beating
        yield "These rows chose the ranges, so the lifts flatter them. The p-values allow for that."
    groups = [f"Redundant, best first: {listing(x)}." for x in screening["correlation"]["groups"]]
    yield from _some(groups, tables.REDUNDANT.file)
    remarks = {
        "Being missing is linked to the outcome": lambda x: (x["missing_p_adjusted"] or 1) <= ALPHA,
        "Never measured in some cohort": lambda x: (
            x["missing"] < learning["rows"]
            and any(row["missing"] == row["rows"] for row in x["descriptives"])
        ),
        "Constant or empty": lambda x: x["grouped"] is None,
    }
    for remark, applies in remarks.items():
        if names := [x["name"] for x in screening["variables"] if applies(x)]:
            yield f"{remark}: {listing(names)}."


def _some(lines: Sequence[str], file: str) -> list[str]:
    if len(lines) <= MOST_LINES:
        return list(lines)
    return [*lines[:MOST_LINES], f"{file} lists {len(lines) - MOST_LINES:,} more."]


def _leak_text(leak: Record) -> str:
    return (
        f"Possible leak: {leak['events']:,} of {leak['rows']:,} rows are events where "
        f"{leak['group']}, against {leak['other_events']:,} of {leak['other_rows']:,} elsewhere."
    )


def details(screening: Document) -> Iterator[Block]:
    """A variable's extremes are single people's values, so they are not shown."""
    yield "These figures are from the learning rows. They describe the data, and are no findings."
    yield screening["verdict"]
    yield tables.LEAKS.show(screening, title="Possible leaks")
    yield tables.VARIABLES.show(
        screening,
        "name best_range size simple_lift p_adjusted missing missing_p_adjusted",
        "Variables",
    )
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
