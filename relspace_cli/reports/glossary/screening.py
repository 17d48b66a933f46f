"""What `screen-variables` writes."""

from relspace_cli.reports.glossary.entries import Outputs, Sheet, log_p, number, text
from relspace_cli.reports.glossary.shared import MODEL, SIGNAL, SIGNAL_FIGURE, VARIABLE

_COUNTS = {
    **VARIABLE,
    "cohort": text("The cohort; empty for all of them."),
    "rows": number("The learning rows."),
    "missing": number("The rows that lack a value."),
    "distinct": number("The number of different values."),
}
_GROUPS = {
    **VARIABLE,
    "grouping": text(
        "How the groups were made: `levels` (the 20 commonest, and the rest as one), `tree` (cut "
        "at the pivots), `median`, `best range` or `commonest level`."
    ),
    "group": text("The group. `missing` is counted, but is not in the model."),
    "rows": number("The group's rows."),
    "events": number("The group's events."),
    "lift": number("Its risk over that of all the learning rows."),
    "crude_odds_ratio": number("Against the reference group, ignoring cohorts."),
    "global_log10_p": log_p(
        "Wald's p for all the groups together, with Rao and Scott's correction when subjects "
        "repeat."
    ),
    "p_chance": number(
        "How often shuffled outcomes give the variable as good a range. With `tree` and `best "
        "range`, report this: the model ignores that the outcome chose the groups."
    ),
}

OUTPUTS = Outputs(
    "screen-variables",
    {"screening.json": "Every table below, and the columns that `mine-rules` has to refuse."},
    {
        "screening-variables.csv": Sheet(
            "Each variable on its own, strongest first, on the learning rows.",
            {
                "name": VARIABLE["variable"],
                "kind": text("`numeric`, `ordered` or `nominal`."),
                "best_range": text("The range or set of levels whose risk is most clearly raised."),
                "size": number("The rows in `best_range`."),
                "positives": number("The events in `best_range`."),
                "simple_lift": number(
                    "The risk in `best_range` over that of all the learning rows. These rows "
                    "chose the range, so it flatters."
                ),
                "p_chance": number(
                    "The share of shuffles, the real outcome included, that give this variable as "
                    "good a range."
                ),
                "p_adjusted": number(
                    "`p_chance`, allowing for all the variables (Westfall and Young's largest "
                    "statistic)."
                ),
                "pivots": text(
                    "Where risk changes: the last value before each cut of a tree. A cut must "
                    "beat 95% of the shuffles."
                ),
                "missing": _COUNTS["missing"],
                "missing_events": number("The events in rows that lack a value."),
                "missing_lift": number("The lift of the rows that lack a value."),
                "missing_p_adjusted": number(
                    "As `p_adjusted`, for a link between being missing and the outcome."
                ),
                "leaks_through": text("`values` or `missingness`, if it may leak the outcome."),
            },
        ),
        "screening-numeric.csv": Sheet(
            "The numeric variables, on the learning rows.",
            {
                **_COUNTS,
                "mean": number("The mean."),
                "sd": number("The standard deviation."),
                "min": number("The lowest value."),
                "lower_quartile": number("The 25th percentile."),
                "median": number("The 50th percentile."),
                "upper_quartile": number("The 75th percentile."),
                "max": number("The highest value."),
            },
        ),
        "screening-categorical.csv": Sheet(
            "The variables that have levels, on the learning rows.",
            {
                **_COUNTS,
                "commonest": text("The commonest level."),
                "commonest_rows": number("The rows that have it."),
            },
        ),
        "screening-correlations.csv": Sheet(
            "The 2,000 most correlated pairs of variables that share 20 learning rows or more.",
            {
                "first": text("One variable."),
                "second": text("The other variable."),
                "rows": number("The rows that have both."),
                "spearman": number("Spearman's rank correlation."),
                "pearson": number("Pearson's correlation."),
            },
        ),
        "screening-redundant.csv": Sheet(
            "Groups of variables that say much the same.",
            {
                "keep": text("The strongest variable of the group."),
                "redundant": text("The variables that correlate with it."),
            },
        ),
        "screening-leaks.csv": Sheet(
            "Variables so tied to the outcome that they may follow from it.",
            {
                **VARIABLE,
                "through": text("Whether its `values` or its `missingness` tell the outcome."),
                "group": text("The telling rows."),
                "rows": number("Their number."),
                "events": number("Their events."),
                "other_rows": number("The rows outside the group."),
                "other_events": number("The events outside the group."),
            },
        ),
        "screening-univariate.csv": Sheet(
            "A logistic model of each variable in groups, on the learning rows.", _GROUPS, (MODEL,)
        ),
        "screening-two-level.csv": Sheet(
            "The same models with each variable in two groups.", _GROUPS, (MODEL,)
        ),
        "screening-signal-intensity.csv": SIGNAL,
    },
    {"screening-signal-intensity": SIGNAL_FIGURE},
)
