"""Columns that mean the same in several tables about rules."""

from relspace_cli.results.table import (
    Table,
    count,
    log_p,
    number,
    p_value,
    ratio,
    share,
    text,
    with_interval,
)

ID = {"id": text("The rule's name: R for mined, W for written in the config.", "rule")}
RULE = ID | {"text": text("The rule's conditions.", "conditions")}
VARIABLE = {"variable": text("The variable.")}
CONDITION = {"condition": text("The condition.")}
PART = {"part": text("The rows used: `validation` or `replication`.")}
SIZE = {
    "size": count("The rows that meet the conditions.", "rows"),
    "positives": count("The events among them.", "events"),
    "subjects": count("The subjects that those rows belong to."),
}
UNKNOWN = {"unknown": count("The rows that only missing values keep out.")}
PURITY = {"purity": share("The risk inside: `positives` over `size`.", "risk")}

STATUS = {"status": text("`passed` if `p_adjusted` is at most 0.05, `failed`, or `not_evaluable`.")}
READING = {
    "reading": text(
        "`confirmed` if it passed. A failure is `contradicted` if its whole interval is on the "
        "wrong side of no effect, or short of the interval in validation or in the other cohorts "
        "(when cohorts differ). Otherwise it is `inconclusive`.",
        "verdict",
    ),
}
EFFECT = {
    "measure": text("What `effect` is: a risk, rate, hazard or odds ratio, or a mean difference."),
    **with_interval(
        "effect",
        ratio(
            "The figure to report: within cohorts or matched sets, and adjusted for `data.adjust` "
            "and `validate.confounders`."
        ),
    ),
    "optimism": share(
        "Under `resampling`, the share that was taken off `effect` (off its logarithm, if it is a "
        "ratio), because these rows chose the rule."
    ),
    "effect_rows": count(
        "The rows that `effect` and its test rest on: those with a value for every covariate and "
        "for each of the rule's variables.",
        "rows compared",
    ),
}
_ROWS = {"rows": count("The rows known to be inside or outside, which crude figures compare.")}
_RATIOS = {
    **with_interval(
        "lift", ratio("The risk or rate inside over that of all the `rows`. Crude.", "crude lift")
    ),
    **with_interval(
        "relative_risk", ratio("The risk inside over the risk outside.", "crude risk ratio")
    ),
    **with_interval(
        "odds_ratio", ratio("The odds inside over the odds outside.", "crude odds ratio")
    ),
    **with_interval(
        "within_cohort_risk",
        ratio(
            "Mantel and Haenszel's risk ratio within cohorts, with no other adjustment.",
            "Mantel-Haenszel risk ratio",
        ),
    ),
}
_CHI2 = {
    "chi2": number("Pearson's χ², with rows taken as independent."),
    "chi2_clustered": number("`chi2` over the design effect."),
}
_P = {
    "log10_p": log_p(
        "The one-sided p of the effect, before any correction for the number of tests."
    )
}
_ADJUSTED = {
    "p_adjusted": p_value(
        "The one-sided p after Holm's correction for the number of rules, or of conditions. "
        "Under `resampling` it is corrected for the whole search instead. In a single cohort it "
        "is not corrected.",
        "p, corrected",
    )
}
_UNTESTABLE = {"untestable": text("Why there is no test.", "why there is no test")}
_PAPERS = number(
    "The 95% interval of the lift as the paper has it, against all rows as if they were a "
    "separate, independent sample. For comparison only."
)

# A group of unseen rows against the others: as a test of a rule, and with all its workings.
# Columns keep their places from release to release, so new ones come last.
TEST = STATUS | _ROWS | SIZE | UNKNOWN | PURITY | _RATIOS | _CHI2 | _P | _ADJUSTED | _UNTESTABLE
TEST |= READING | EFFECT
COMPARISON = {
    **_ROWS,
    **SIZE,
    **PURITY,
    **_RATIOS,
    "log_risk": number("The natural logarithm of `within_cohort_risk`, for heterogeneity."),
    "log_risk_error": number("The standard error of `log_risk`."),
    **_CHI2,
    "design_effect": number("How much the repeated rows of subjects inflate the variance."),
    "degrees_of_freedom": number(
        "One less than the effective number of subjects, when subjects repeat."
    ),
    **_P,
    **_UNTESTABLE,
    "vs_population_lift_low": _PAPERS,
    "vs_population_lift_high": _PAPERS,
    **with_interval("vs_population_odds_ratio", ratio("The odds ratio, likewise the paper's.")),
    "vs_population_chi2": number("χ², likewise the paper's."),
}
FULL_TEST = {
    **STATUS,
    **COMPARISON,
    **UNKNOWN,
    **_ADJUSTED,
    "log10_p_adjusted": log_p("`p_adjusted`, even where that is too small to write."),
    **READING,
    **EFFECT,
}

# One term of a regression.
TERM = {
    "estimate": number("The term's coefficient. A logistic intercept is the largest cohort's."),
    "plain_error": number("The standard error if rows were independent, as in the paper."),
    "standard_error": number("The standard error, allowing for subjects, clusters and periods."),
    "degrees_of_freedom": number("For Student's t, when subjects repeat."),
    "chi2": number("Wald's statistic."),
    "log10_p": log_p("Wald's two-sided p."),
    **with_interval(
        "odds_ratio", ratio("The term's odds ratio in a logistic model, within cohorts.")
    ),
    "measure": text("What `effect` is, in a model that is not logistic."),
    **with_interval("effect", ratio("The term's effect, within cohorts and beyond `data.adjust`.")),
    "note": text("Why figures are absent. `reference` marks the group that others face."),
}

SIGNAL_FIGURE = (
    "The highest risk at each minimum size, on the learning rows. There is a signal where the "
    "real outcomes stand clear of the shuffled ones."
)


def signal_table(file: str) -> Table:
    return Table(
        file,
        "The highest risk that a quick search finds on the learning rows, real against shuffled.",
        {
            "size": number("The minimum size of a rule, in rows."),
            "real": share("The highest risk with the real outcomes."),
            "shuffled_median": share("The median of the highest risks of up to 19 shuffles."),
            "shuffled_max": share("The highest of them."),
        },
        lambda document: document["signal_intensity"],
    )
