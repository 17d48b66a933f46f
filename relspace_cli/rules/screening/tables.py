"""The tables of `screen-variables`."""

from collections.abc import Iterator
from functools import partial

from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    log_p,
    number,
    p_value,
    ratio,
    text,
)
from relspace_cli.rules.columns import TERM, VARIABLE, signal_table

_COUNTS = {
    **VARIABLE,
    "cohort": text("The cohort; empty for all of them."),
    "rows": count("The learning rows."),
    "missing": count("The rows that lack a value."),
    "distinct": number("The number of different values."),
}

VARIABLES = Table(
    "screening-variables.csv",
    "Each variable on its own, strongest first, on the learning rows.",
    {
        "name": text("The variable.", "variable"),
        "kind": text("`numeric`, `ordered` or `nominal`."),
        "best_range": text(
            "The range or set of levels whose outcome lies most clearly in `data.direction`, "
            "within cohorts and beyond `data.adjust`.",
            "best range",
        ),
        "size": count("The rows in `best_range`.", "rows"),
        "positives": count("The events in `best_range`.", "events"),
        "level": number("The crude risk, rate or mean in `best_range`."),
        "level_outside": number("The same in the other rows that have a value."),
        "simple_lift": ratio(
            "The risk or rate in `best_range` over that of all the rows that have a value. These "
            "rows chose the range, so it flatters.",
            "lift",
        ),
        "p_chance": p_value(
            "The share of shuffles, the real outcome included, that give this variable as good a "
            "range.",
            "p alone",
        ),
        "p_adjusted": p_value(
            "`p_chance`, allowing for all the variables (Westfall and Young's largest statistic)."
        ),
        "pivots": text(
            "Where the outcome changes: the last value before each cut of a tree. A cut must beat "
            "95% of the shuffles."
        ),
        "missing": _COUNTS["missing"],
        "missing_events": count("The events in rows that lack a value."),
        "missing_level": number("The risk, rate or mean of the rows that lack a value."),
        "missing_lift": ratio("The lift of the rows that lack a value."),
        "missing_p_adjusted": p_value(
            "As `p_adjusted`, for a link between being missing and the outcome.", "p of missing"
        ),
        "leaks_through": text("`values` or `missingness`, if it may leak the outcome."),
    },
    lambda document: (
        variable | {"leaks_through": [leak["through"] for leak in variable["leaks"]]}
        for variable in document["variables"]
    ),
)


def _descriptives(document: Document, numeric: bool) -> Iterator[Record]:
    for variable in document["variables"]:
        if (variable["kind"] == "numeric") == numeric:
            yield from ({"variable": variable["name"], **row} for row in variable["descriptives"])


NUMERIC = Table(
    "screening-numeric.csv",
    "The numeric variables, on the learning rows.",
    {
        **_COUNTS,
        "mean": number("The mean."),
        "sd": number("The standard deviation.", "SD"),
        "min": number("The lowest value."),
        "lower_quartile": number("The 25th percentile."),
        "median": number("The 50th percentile."),
        "upper_quartile": number("The 75th percentile."),
        "max": number("The highest value."),
    },
    partial(_descriptives, numeric=True),
)

CATEGORICAL = Table(
    "screening-categorical.csv",
    "The variables that have levels, on the learning rows.",
    {
        **_COUNTS,
        "commonest": text("The commonest level."),
        "commonest_rows": count("The rows that have it."),
    },
    partial(_descriptives, numeric=False),
)

CORRELATIONS = Table(
    "screening-correlations.csv",
    "The 2,000 most correlated pairs of the 1,000 strongest variables, among pairs that share 20 "
    "learning rows or more.",
    {
        "first": text("One variable."),
        "second": text("The other variable."),
        "rows": count("The rows that have both."),
        "spearman": number("Spearman's rank correlation."),
        "pearson": number("Pearson's correlation."),
    },
    lambda document: document["correlation"]["pairs"],
)

REDUNDANT = Table(
    "screening-redundant.csv",
    "Groups of variables that say much the same.",
    {
        "keep": text("The strongest variable of the group."),
        "redundant": text("The variables that correlate with it."),
    },
    lambda document: (
        {"keep": x[0], "redundant": x[1:]} for x in document["correlation"]["groups"]
    ),
)

LEAKS = Table(
    "screening-leaks.csv",
    "Variables that give the outcome away, on all the rows in use. Each stops `mine-rules` until "
    "it is under `data.exclude` or `data.allow`.",
    {
        **VARIABLE,
        "through": text("Whether its `values` or its `missingness` tell the outcome."),
        "evidence": text("What gives it away, in words."),
        "group": text("The telling rows, if a cut separates those with an event from the others."),
        "rows": count("Their number."),
        "events": count("Their events."),
        "other_rows": count("The rows outside the group."),
        "other_events": count("The events outside the group."),
        "rank_correlation": number(
            "Otherwise: Spearman's correlation with the measurement, the count or the event's time."
        ),
    },
    lambda document: (leak for variable in document["variables"] for leak in variable["leaks"]),
)

_GROUPS = {
    **VARIABLE,
    "grouping": text(
        "How the groups were made: `levels` (the 20 commonest, and the rest as one), `tree` (cut "
        "at the pivots), `median`, `best range` or `commonest level`."
    ),
    "group": text("The group. `missing` is counted, but is not in the model."),
    "rows": count("The group's rows."),
    "events": count("The group's events."),
    "level": number("Its crude risk, rate or mean."),
    "lift": ratio("Its risk or rate over that of all the learning rows."),
    "crude_odds_ratio": ratio("Against the reference group, ignoring cohorts."),
    **TERM,
    "global_log10_p": log_p(
        "In a logistic model, Wald's p for all the groups together, with Rao and Scott's "
        "correction when subjects repeat."
    ),
    "p_chance": p_value(
        "How often shuffled outcomes give the variable as good a range. With `tree` and `best "
        "range`, report this: the model ignores that the outcome chose the groups."
    ),
}


def _groups(document: Document, key: str) -> Iterator[Record]:
    for variable in document["variables"]:
        if table := variable[key]:
            whole = {
                "variable": variable["name"],
                "grouping": table["grouping"],
                "global_log10_p": table["log10_p"],
                "p_chance": variable["p_chance"],
            }
            for group in table["groups"]:
                yield whole | group | group["term"] | {"group": group["term"]["name"]}
            if variable["missing"]:
                counts = {"rows": variable["missing"], "events": variable["missing_events"]}
                levels = {"level": variable.get("missing_level"), "lift": variable["missing_lift"]}
                yield whole | counts | levels | {"group": "missing"}


UNIVARIATE = Table(
    "screening-univariate.csv",
    "A regression on each of the `screen.modelled` strongest variables in groups, on the learning "
    "rows that have a value.",
    _GROUPS,
    partial(_groups, key="grouped"),
)

TWO_LEVEL = Table(
    "screening-two-level.csv",
    "The same models with each variable in two groups.",
    _GROUPS,
    partial(_groups, key="two_level"),
)

TABLES = (
    *(VARIABLES, NUMERIC, CATEGORICAL, CORRELATIONS, REDUNDANT, LEAKS, UNIVARIATE, TWO_LEVEL),
    signal_table("screening-signal-intensity.csv"),
)
