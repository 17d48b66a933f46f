"""The tables of `mine-rules`."""

from relspace_cli.results.table import Table, count, flag, number, p_value, ratio, share, text
from relspace_cli.rules.columns import ID, PURITY, RULE, SIZE, UNKNOWN, VARIABLE, signal_table

RULES = Table(
    "rules.csv",
    "The rules found. The figures are from the rows that chose them, so they flatter.",
    {
        **RULE,
        **SIZE,
        **UNKNOWN,
        **PURITY,
        "lift": ratio("`purity` over the risk of all the learning rows."),
        "z": number("By how many standard deviations `positives` exceeds its expectation."),
        "p_search": p_value(
            "How often the search does as well on shuffled outcomes. It allows for everything "
            "that was tried.",
            "p of search",
        ),
        "minimized": flag(
            "It is in the small set of rules that covers the events. Under `likelihood`, all are."
        ),
        "score": number("Under `likelihood`: its likelihood ratio, less its penalties."),
        "added_score": number("The same, given the other rules.", "added score"),
    },
    lambda document: document["rules"],
    always=True,
)

SPLIT = Table(
    "split.csv",
    "Each row's part of the split.",
    {
        "row": number("The data row, counted from 1."),
        "part": text("`learning`, `validation`, `replication` or `unused`."),
    },
)

BOUNDS = Table(
    "bounds.csv",
    "How sure each numeric bound is, under `likelihood`.",
    {
        **ID,
        **VARIABLE,
        "end": text("`min` or `max`."),
        "bound": text("The bound, as the rule prints it."),
        "low": text("The lowest value of it that the data do not rule out (95%).", "from"),
        "high": text("The highest.", "to"),
    },
    lambda document: (
        {"id": rule["id"], **bound} for rule in document["rules"] for bound in rule["bounds"]
    ),
)

LIFT_FRONTIER = Table(
    "min-lift.csv",
    "The first rule under higher floors on its lift, on the learning rows. These are not tested.",
    {
        "min_lift": number("The value of `rules.min_lift`.", "min_lift"),
        "text": RULE["text"],
        "size": SIZE["size"],
        "positives": SIZE["positives"],
        "lift": ratio("The rule's lift."),
        "score": number("Its likelihood ratio, less its penalties."),
    },
    lambda document: document["lift_frontier"],
)

CERTIFICATES = Table(
    "certificates.csv",
    "What exact search proved about each rule, on the learning rows.",
    {
        **ID,
        "optimal": flag("The proof is complete."),
        "best": number(
            "The rule's z or lift on the rows still uncovered, or its score given earlier rules."
        ),
        "upper_bound": number("The most that any rule can reach there."),
        "rows": count(
            "The rows still uncovered when the rule was sought; under `likelihood`, all.",
            "rows left",
        ),
        "size": count("The rule's rows among them.", "rows taken"),
        "positives": count("The events in those.", "events"),
        "gap": share("1 − `best` / `upper_bound`: the rule is at most this far below the best."),
    },
    lambda document: (
        {"id": rule["id"], **rule["certificate"]}
        for rule in document["rules"]
        if "certificate" in rule
    ),
)

FRONTIER = Table(
    "frontier.csv",
    "The best lift at other minimum sizes, on the learning rows.",
    {
        "min_size": number("The minimum size of a rule, in rows."),
        "lift": ratio("The best lift found.", "best lift"),
        "size": count("The rows of the rule that has it.", "rows"),
        "positives": SIZE["positives"],
        "proved": flag("No rule of this size has a higher lift."),
    },
    lambda document: document.get("frontier", []),
)

TABLES = (
    RULES,
    BOUNDS,
    SPLIT,
    LIFT_FRONTIER,
    CERTIFICATES,
    FRONTIER,
    signal_table("signal-intensity.csv"),
)
