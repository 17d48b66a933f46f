"""What `mine-rules` writes."""

from relspace_cli.reports.glossary.entries import Outputs, Sheet, flag, number, text
from relspace_cli.reports.glossary.shared import GROUP, ID, ROW, RULE, SIGNAL, SIGNAL_FIGURE

OUTPUTS = Outputs(
    "mine-rules",
    {
        "rules.json": "The rules, their `conditions` and `coverage`, the limits used, and any "
        "`certificate`. `complete` is false if the search was stopped early.",
        "rules.sql": "The rules as SQL.",
        "rules.R": "The rules as an R function.",
        "rules.py": "The rules as a pandas function.",
    },
    {
        "rules.csv": Sheet(
            "The rules found. The figures are from the rows that chose them, so they flatter.",
            {
                **RULE,
                **GROUP,
                "lift": number("`purity` over the risk of all the learning rows."),
                "z": number("By how many standard deviations `positives` exceeds its expectation."),
                "p_search": number(
                    "How often the search does as well on shuffled outcomes. It allows for "
                    "everything that was tried."
                ),
                "minimized": flag("It is in the small set of rules that covers the events."),
            },
        ),
        "split.csv": Sheet(
            "Each row's part of the split.",
            ROW | {"part": text("`learning`, `validation`, `replication` or `unused`.")},
        ),
        "certificates.csv": Sheet(
            "What exact search proved about each rule, on the learning rows.",
            {
                **ID,
                "optimal": flag("The proof is complete."),
                "best": number("The rule's z or lift, on the rows still uncovered."),
                "upper_bound": number("The most that any rule can reach there."),
                "rows": number("The rows still uncovered when the rule was sought."),
                "size": number("The rule's rows among them."),
                "positives": number("The events in those."),
                "gap": number(
                    "1 − `best` / `upper_bound`: the rule is at most this far below the best."
                ),
            },
        ),
        "frontier.csv": Sheet(
            "The best lift at other minimum sizes, on the learning rows.",
            {
                "min_size": number("The minimum size of a rule, in rows."),
                "lift": number("The best lift found."),
                "size": number("The rows of the rule that has it."),
                "positives": GROUP["positives"],
                "proved": flag("No rule of this size has a higher lift."),
            },
        ),
        "signal-intensity.csv": SIGNAL,
    },
    {
        "signal-intensity": SIGNAL_FIGURE,
        "frontier": "How much lift a larger rule gives up, on the learning rows.",
    },
)
