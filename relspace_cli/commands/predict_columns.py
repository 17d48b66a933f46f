"""What `predict` writes."""

from relspace_cli.panels.classification.tables import GROUP_COLUMNS
from relspace_cli.results.table import Table, number, text

PREDICTIONS = Table(
    "predictions-<table>.csv",
    "The answer for each row of the new table.",
    {
        "row": number("The data row, counted from 1."),
        **dict.fromkeys(("R<n>", "W<n>"), number("1 if the row meets that rule.")),
        "any_rule": number("1 if it meets any of them."),
        "any_validated": number(
            "1 if it meets one that passed `validate-rules`; present once that has run."
        ),
        "unknown": number("1 if it meets none, but might if no value were missing."),
        "risk": number(
            "The risk model's risk, from the rules, the cohort and `data.adjust`. Rules that were "
            "mined by z or lift, written in the config, or chosen with `--rule` have no model."
        ),
        "rate": number("In its place for a count: the events per unit of `data.time`."),
        "mean": number("In its place for a measurement."),
        **dict.fromkeys(
            ("hazard_ratio", "odds_ratio"),
            number("In its place for survival or matched sets: against meeting no rule."),
        ),
        "predicted": text("The classifier's group."),
        "probability_<group>": number(
            "Its probability of that group, where groups are as common as in learning. Classifiers "
            "saved by release 0.2.0 have none."
        ),
        "missing_readings": number("How many of the classifier's antigens the row lacks."),
        "in_scope": number(
            "1 if the row passes `data.where`; present if learning had such a filter."
        ),
        "<column>": text("The subject, and each `--keep`, as in the table."),
    },
)
GROUP_PERFORMANCE = Table(
    "group-performance-<table>.csv",
    "How well a classifier finds each group, if the new table has the outcome.",
    GROUP_COLUMNS,
    lambda document: document["by_group"],
)
