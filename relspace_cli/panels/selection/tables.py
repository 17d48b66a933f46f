"""The tables of `select-antigens`."""

from relspace_cli.results.table import Table, count, flag, number, p_value, share, text

_ANTIGEN = {"antigen": text("The antigen.")}
_GROUP = {"group": text("The clinical group.")}

ANTIGENS = Table(
    "antigens.csv",
    "Each antigen, by falling Σ*. Some are selected even from noise, so judge by `p_adjusted`.",
    {
        **_ANTIGEN,
        "selected": flag("It is a principal antigen."),
        "sigma_star": number(
            "Σ*: the widest gap between a group's share of positive rows and everyone's.", "Σ*"
        ),
        "p_value": p_value("Its own p, from shuffling groups between subjects."),
        "p_adjusted": p_value("That p, adjusted for all the antigens tested.", "adjusted p"),
        "selection_rate": share("The share of resamples of subjects that select it."),
        "cutoff": number("Readings above this are positive; 0.5 for calls."),
        "missing": count("Its missing readings."),
        "imputed_call": number("The call that missing readings took."),
        "mean": share("The share of all rows that is positive."),
        "mean_<group>": share("The share of that group's rows that is positive."),
        "significance_<group>": share(
            "The paper's significance: the highest level whose binomial interval leaves out the "
            "group's count. It is not adjusted, and treats rows as independent."
        ),
    },
    lambda document: document["antigens"],
)
INTERVALS = Table(
    "antigen-intervals.csv",
    "The paper's binomial intervals, for each antigen, group and level.",
    {
        **_ANTIGEN,
        **_GROUP,
        "rows": count("The group's rows."),
        "positives": count("Those that are positive."),
        "level": share("The level asked for."),
        **dict.fromkeys(("low", "high"), number("The interval's ends, in rows.")),
        "mass": share("The probability that the interval holds."),
        "outside": flag("`positives` is outside the interval."),
    },
)
OUTSIDE = Table(
    "antigen-significance.csv",
    "The antigens outside their binomial interval. It is not adjusted for their number.",
    {
        "level": share("The interval's level, from 0.5 to 0.99."),
        **_GROUP,
        "antigens": text("The antigens outside it."),
    },
)
FREQUENCIES = Table(
    "antigen-frequency.csv",
    "The selected antigens from least to most often positive.",
    {
        "group": text("The clinical group, or `(all)`."),
        "rank": number("1 is the least often positive."),
        **_ANTIGEN,
        "frequency": share("The share of the group's rows that is positive."),
    },
)
