"""What `predict` writes."""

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
        "predicted": text("The classifier's group."),
        "missing_readings": number("How many of the classifier's antigens the row lacks."),
        "in_scope": number(
            "1 if the row passes `data.where`; present if learning had such a filter."
        ),
        "<column>": text("The subject, and each `--keep`, as in the table."),
    },
)
