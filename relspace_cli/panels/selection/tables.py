"""The tables of `select-antigens`."""

from dataclasses import replace

from relspace_cli.results.population import population_table
from relspace_cli.results.table import (
    Table,
    count,
    flag,
    number,
    p_value,
    ratio,
    share,
    text,
    with_interval,
)

_ANTIGEN = {"antigen": text("The antigen.")}
_GROUP = {"group": text("The clinical group.")}
_EFFECTS = {
    **with_interval(
        "fold_change",
        ratio(
            "The group's geometric mean over that of the other groups, within cohorts and beyond "
            "the covariates. Empty for calls, and for readings that may be logs: see "
            "`antigens.scale`."
        ),
    ),
    **with_interval(
        "difference",
        number("The same for the difference in means; for calls, in the share that is positive."),
    ),
    **with_interval(
        "auc",
        ratio(
            "The chance that one of the group's readings exceeds one of the others' from the same "
            "cohort, beyond the covariates. 0.5 is no difference, and less means lower.",
            "AUC",
        ),
    ),
}

ANTIGENS = Table(
    "antigens.csv",
    "Each antigen, by falling Σ*. Some are selected even from noise, so judge by `p_adjusted`.",
    {
        **_ANTIGEN,
        "selected": flag("It is a principal antigen."),
        "sigma_star": number(
            "Σ*: the widest gap between a group's share of positive rows and everyone's.", "Σ*"
        ),
        "p_value": p_value("Its own p: the rank test of its readings, against shuffles."),
        "p_adjusted": p_value(
            "That p, adjusted for all the antigens tested (family-wise).", "adjusted p"
        ),
        "selection_rate": share("The share of resamples of subjects that select it."),
        "cutoff": number("Readings above this are positive; 0.5 for calls."),
        "missing": count("Its missing readings."),
        "imputed_call": number("The call that a code gives a missing reading."),
        "mean": share("The share of the measured rows that is positive."),
        "mean_<group>": share("The share of that group's measured rows that is positive."),
        "significance_<group>": share(
            "The paper's significance: the highest level whose binomial interval leaves out the "
            "group's count. It is not adjusted, and treats rows as independent."
        ),
        "statistic": number("The rank test's χ². The larger, the clearer the difference.", "χ²"),
        "direction": text("Whether readings rank `higher` or `lower` in `group` than elsewhere."),
        "group": text("The group that stands out most; of two groups, the cases.", "in"),
        **_EFFECTS,
    },
    lambda document: document["antigens"],
)
CLEAREST_FIRST = replace(
    ANTIGENS,
    about="The clearest differences first. Figures are each antigen's own, so those at the top "
    "of a long list tend to overstate.",
    records=lambda document: sorted(document["antigens"], key=lambda row: -row.get("statistic", 0)),
)
EFFECTS = Table(
    "antigen-effects.csv",
    "Each antigen's measured readings in each group, against all the other groups. The clearest "
    "differences come first.",
    {
        **_ANTIGEN,
        **_GROUP,
        "measured": count("The group's rows that have a reading."),
        "median": number("The median of those readings."),
        **dict.fromkeys(("lower_quartile", "upper_quartile"), number("Their quartiles.")),
        "positive": share("The share of them that is above the cut-off."),
        **_EFFECTS,
    },
    lambda document: document["effects"],
)
INTERVALS = Table(
    "antigen-intervals.csv",
    "The paper's binomial intervals, for each antigen, group and level.",
    {
        **_ANTIGEN,
        **_GROUP,
        "rows": count("The group's measured rows."),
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
        "frequency": share("The share of the group's measured rows that is positive."),
    },
)

POPULATION = population_table(
    "panel-population.csv",
    "Who was studied, by group: the cohort and the covariates of the analysed samples.",
    "The clinical group, or `(all)`.",
    lambda document: document.get("population", {}),
)
