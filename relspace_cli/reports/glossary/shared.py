"""Columns that mean the same in several tables."""

from relspace_cli.reports.glossary.entries import (
    Shared,
    Sheet,
    flag,
    log_p,
    number,
    share,
    text,
    with_interval,
)

ROW = {"row": number("The data row, counted from 1.")}
ID = {"id": text("The rule's name: R for mined, W for written in the config.")}
RULE = ID | {"text": text("The rule's conditions.")}
VARIABLE = {"variable": text("The variable.")}
CONDITION = {"condition": text("The condition.")}
PART = {"part": text("The rows used: `validation` or `replication`.")}
GROUP = {
    "size": number("The rows that meet the conditions."),
    "positives": number("The events among them."),
    "subjects": number("The subjects that those rows belong to."),
    "unknown": number("The rows that only missing values keep out."),
    "purity": share("The risk inside: `positives` over `size`."),
}
_PAPERS = "as the paper has it, against all rows as if they were a separate, independent sample"

COMPARISON = Shared(
    "Comparison columns",
    "A group of unseen rows against the others. A table may leave out some, which the JSON has.",
    {
        "status": text("`passed` if `p_adjusted` is at most 0.05, `failed`, or `not_evaluable`."),
        "rows": number("The rows compared."),
        **GROUP,
        **with_interval("lift", "The risk inside over that of all the rows compared."),
        **with_interval("relative_risk", "The risk inside over the risk outside."),
        **with_interval("odds_ratio", "The odds inside over the odds outside."),
        **with_interval(
            "within_cohort_risk",
            "Mantel and Haenszel's relative risk, which differences between cohorts cannot "
            "inflate.",
        ),
        "log_risk": number("The natural logarithm of `within_cohort_risk`, for heterogeneity."),
        "log_risk_error": number("The standard error of `log_risk`."),
        "chi2": number("Pearson's χ², with rows taken as independent."),
        "design_effect": number("How much the repeated rows of subjects inflate the variance."),
        "chi2_clustered": number("`chi2` over the design effect."),
        "degrees_of_freedom": number(
            "One less than the effective number of subjects, when subjects repeat."
        ),
        "log10_p": log_p(
            "The one-sided p within cohorts: exact, or by a jackknife over subjects if larger."
        ),
        "p_adjusted": number("The one-sided p after Holm's adjustment for the number of tests."),
        "log10_p_adjusted": log_p("`p_adjusted`, even where that is too small to write."),
        "untestable": text("Why there is no test."),
        **dict.fromkeys(
            ("vs_population_lift_low", "vs_population_lift_high"),
            number(f"The 95% interval of the lift {_PAPERS}. For comparison only."),
        ),
        **with_interval("vs_population_odds_ratio", "The odds ratio, likewise the paper's."),
        "vs_population_chi2": number("χ², likewise the paper's."),
    },
)

MODEL = Shared(
    "Model columns",
    "One term of a logistic model.",
    {
        "estimate": number("The term's log odds ratio. The intercept is the largest cohort's."),
        "plain_error": number("The standard error if rows were independent, as in the paper."),
        "standard_error": number("The larger of `plain_error` and the GEE's standard error."),
        "degrees_of_freedom": number("For Student's t, when subjects repeat."),
        "chi2": number("Wald's statistic."),
        "log10_p": log_p("Wald's two-sided p."),
        **with_interval("odds_ratio", "The term's odds ratio, within cohorts."),
        "note": text("Why figures are absent. `reference` marks the group that others face."),
    },
)

RIVAL = Shared(
    "Rival columns",
    "A group that was chosen on the learning rows, and is scored on held-out ones.",
    {
        "text": text("The rival's conditions."),
        "learning_size": number("Its rows among those that chose it."),
        "learning_lift": number("Its lift on the rows that chose it."),
        "learning_z": number("Its z on the rows that chose it."),
        **with_interval(
            "lift_ratio",
            "Its held-out lift over the rule's (the first rule's, for models and the tree). The "
            "interval allows for their overlap, but not for the number of rivals.",
        ),
        "beats_rule": flag("It is at least as large, and the interval of `lift_ratio` is above 1."),
    },
)

SIGNAL = Sheet(
    "The best purity that a quick search finds on the learning rows, real against shuffled.",
    {
        "size": number("The minimum size of a rule, in rows."),
        "real": share("The best purity with the real outcomes."),
        "shuffled_median": share("The median of the best purities of up to 19 shuffles."),
        "shuffled_max": share("The highest of them."),
    },
)
SIGNAL_FIGURE = (
    "The best purity at each minimum size, on the learning rows. There is a signal where the "
    "real outcomes stand clear of the shuffled ones."
)
