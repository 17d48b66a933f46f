"""The results of `screen-variables`, for files and for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from relspace_cli.errors import listing
from relspace_cli.render.numbers import counted, part_text
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.records import Record, records_csv, without
from relspace_cli.rules.screening.leaks import Leak
from relspace_cli.rules.screening.screening import Screening, Variable
from relspace_cli.rules.search.chance import SignalPoint
from relspace_cli.stats import ALPHA

MOST_ROWS, MOST_LINES = 10, 5


def screening_document(
    screening: Screening, signal: Sequence[SignalPoint], refused: Mapping[str, str]
) -> dict[str, Any]:
    return {
        "verdict": _verdict(screening.variables),
        **asdict(screening),
        "refused": dict(refused),
        "signal_intensity": [asdict(point) for point in signal],
    }


def screening_tables(document: Record) -> dict[str, bytes | None]:
    variables, correlation = document["variables"], document["correlation"]
    tables = {
        "variables": (
            without(x, "descriptives", "leaks", "grouped", "two_level")
            | {"leaks_through": [leak["through"] for leak in x["leaks"]]}
            for x in variables
        ),
        "numeric": _descriptives(variables, numeric=True),
        "categorical": _descriptives(variables, numeric=False),
        "correlations": correlation["pairs"],
        "redundant": ({"keep": x[0], "redundant": x[1:]} for x in correlation["groups"]),
        "leaks": (leak for x in variables for leak in x["leaks"]),
        "univariate": _univariate(variables, "grouped"),
        "two-level": _univariate(variables, "two_level"),
        "signal-intensity": document["signal_intensity"],
    }
    return {f"screening-{name}.csv": records_csv(rows) for name, rows in tables.items()}


def _descriptives(variables: Sequence[Record], numeric: bool) -> Iterator[Record]:
    figures = ("mean", "sd", "min", "lower_quartile", "median", "upper_quartile", "max")
    unused = ("commonest", "commonest_rows") if numeric else figures
    for variable in variables:
        if (variable["kind"] == "numeric") == numeric:
            for row in variable["descriptives"]:
                yield {"variable": variable["name"], **without(row, *unused)}


def _univariate(variables: Sequence[Record], key: str) -> Iterator[Record]:
    for variable in variables:
        if table := variable[key]:
            head = {"variable": variable["name"], "grouping": table["grouping"]}
            tail = {"global_log10_p": table["log10_p"], "p_chance": variable["p_chance"]}
            for group in table["groups"]:
                term = group["term"]
                yield head | {"group": term["name"], **group, "term": without(term, "name")} | tail
            if variable["missing"]:
                counts = {"rows": variable["missing"], "events": variable["missing_events"]}
                yield head | {"group": "missing", **counts, "lift": variable["missing_lift"]} | tail


def _verdict(variables: Sequence[Variable]) -> str:
    beating = sum(variable.p_adjusted <= ALPHA for variable in variables)
    circular = sum(bool(variable.leaks) for variable in variables)
    total = counted(len(variables), "variable")
    verdict = f"Of {total}, {beating or 'none'} beat chance one at a time."
    return verdict + f" {circular} may leak the outcome." * bool(circular)


def show_screening(
    screening: Screening, refused: Mapping[str, str], learning: Mapping[str, int]
) -> None:
    variables = screening.variables
    say(_verdict(variables), bold=True)
    say(f"Read the learning rows only: {part_text(learning)}.")
    beating = [x for x in variables if x.p_adjusted <= ALPHA and x.best_range]
    if beating:
        show_table(
            ("riskiest range", "rows", "lift", "missing", "p, adjusted"),
            (
                (
                    str(x.best_range),
                    f"{x.size:,}",
                    f"{x.simple_lift:.2f}",
                    f"{x.missing / learning['rows']:.0%}",
                    f"{x.p_adjusted:.3f}",
                )
                for x in beating[:MOST_ROWS]
            ),
        )
        say("These rows chose the ranges, so the lifts flatter them. The p-values allow for that.")
    leaks = [_leak_text(leak) for x in variables for leak in x.leaks]
    _some(leaks, "screening-leaks.csv")
    if leaks:
        say("If one of these follows from the outcome, add it to data.exclude.")
    _some([f"mine-rules will stop: {text}" for text in refused.values()], "screening.json")
    groups = screening.correlation.groups
    _some([f"Redundant, best first: {listing(x)}." for x in groups], "screening-redundant.csv")
    remarks = {
        "Being missing is linked to the outcome": lambda x: (x.missing_p_adjusted or 1) <= ALPHA,
        "Never measured in some cohort": lambda x: (
            x.missing < learning["rows"] and any(row.missing == row.rows for row in x.descriptives)
        ),
        "Constant or empty": lambda x: x.grouped is None,
    }
    for remark, applies in remarks.items():
        if names := [x.name for x in variables if applies(x)]:
            say(f"{remark}: {listing(names)}.")


def _some(lines: Sequence[str], file: str) -> None:
    for line in lines[:MOST_LINES]:
        say(line)
    if len(lines) > MOST_LINES:
        say(f"{file} lists {len(lines) - MOST_LINES:,} more.")


def _leak_text(leak: Leak) -> str:
    return (
        f"Possible leak: {leak.events:,} of {leak.rows:,} rows are events where {leak.group}, "
        f"against {leak.other_events:,} of {leak.other_rows:,} elsewhere."
    )
