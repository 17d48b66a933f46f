"""The tables of the evidence about tested rules: cards, models, rivals and stability."""

from collections.abc import Iterator

from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    flag,
    number,
    prefixed,
    ratio,
    share,
    text,
    with_interval,
)
from relspace_cli.rules.columns import COMPARISON, CONDITION, EFFECT, ID, SIZE, TERM, VARIABLE
from relspace_cli.rules.validation.tables import FILTERED, comparison_record, verdict_record

_PLACE = {
    **ID,
    "cohort": text("The cohort whose tested rows were used; empty for those of all cohorts."),
    **FILTERED,
}


def _places(validation: Document) -> Iterator[Record]:
    for name, evidence in validation["evidence"]["rules"].items():
        yield from ({"id": name, **place} for place in evidence["places"])


CARDS = Table(
    "rule-cards.csv",
    "What each condition adds to its rule, in crude figures: on held-out rows, or else on those "
    "that chose the rule, which flatter it. A lift is relative to the rows used that are known to "
    "be inside or outside.",
    {
        **_PLACE,
        **CONDITION,
        "lift_without": ratio("The rule's lift without this condition."),
        "loss": number("The change in lift without it: negative when the condition helps."),
        "loss_share": share("`loss` over the rule's lift."),
        "coverage": share("The share of all events that meet it, whatever the others."),
        "size_gain": count("The rows that the rule gains without it.", "rows gained"),
        "rule_size": count("The whole rule's rows."),
        "rule_positives": count("The whole rule's events."),
        "rule_purity": share("The risk inside the whole rule."),
        "rule_prevalence": share("The risk of all the rows used."),
        "rule_lift": ratio("The whole rule's lift."),
        "rule_coverage": share("The share of all events that the whole rule holds."),
        "rule_subjects_with_events": count("The subjects with an event in the rule."),
        "rule_subjects_with_half": count("The fewest subjects who hold half of its events."),
        "rule_total_loss": number("The sum of its conditions' losses."),
        "rule_residual_lift": number("Its lift plus that sum."),
        "level_without": number("The rule's risk, rate or mean without this condition."),
        "rule_level": number("The whole rule's risk, rate or mean."),
        "rule_level_outside": number("That of the rows known to be outside it."),
    },
    lambda validation: (
        {**place, **condition, **prefixed("rule", place["card"])}
        for place in _places(validation)
        for condition in place["card"]["conditions"]
    ),
)


def _distributions(validation: Document) -> Iterator[Record]:
    for name, evidence in validation["evidence"]["rules"].items():
        for bars in evidence["distributions"]:
            for i, (rows, meeting) in enumerate(zip(bars["rows"], bars["meeting"], strict=True)):
                start, end = bars["edges"][i : i + 2] if bars["edges"] else (None, None)
                level = bars["levels"][i] if bars["levels"] else None
                place = {"variable": bars["variable"], "level": level, "from": start, "to": end}
                yield {"id": name, **place, "rows": rows, "meeting": meeting}


DISTRIBUTIONS = Table(
    "rule-distributions.csv",
    "A histogram of each condition's variable. The end bars take in the outer 1% of the values.",
    {
        **ID,
        **VARIABLE,
        "level": text("The bar's level, if the variable has levels."),
        **dict.fromkeys(("from", "to"), number("The bar's edges, if it is numeric.")),
        "rows": count("The tested rows in the bar."),
        "meeting": count("Those that meet the condition."),
    },
    _distributions,
)

REFITS = Table(
    "refit.csv",
    "The range of `validate.refit`, fitted anew. It is fitted and scored on the same rows, so it "
    "has no interval or p.",
    {
        **_PLACE,
        "condition": text("The range of highest z among those at least as large as the rule's."),
        **SIZE,
        "lift": ratio("The rule's lift with the new range."),
        "odds_ratio": ratio("The rule's odds ratio with the new range."),
        "original_size": count("The rule's rows with its own range.", "original rows"),
        "original_lift": ratio("The rule's lift with its own range."),
        "exploratory": flag("Always true."),
    },
    lambda validation: ({**x, **x["refit"]} for x in _places(validation) if x["refit"]),
)

OPTIMALITY = Table(
    "optimality.csv",
    "Every other range of a rule's numeric variables, on the rows that it was chosen on.",
    {
        **ID,
        "variables": text("The variables whose ranges were varied."),
        "every_value": flag("No neighbouring values had to be grouped."),
        "combinations": number("The combinations of ranges."),
        "as_large": number("Those that hold at least the rule's rows, time at risk or weight."),
        "better": number("Those of them whose crude risk, rate or mean is more extreme."),
        "best_size": count("The rows of the best of them."),
        "best_lift": ratio("The lift of the best of them. It is not tested on unseen rows."),
        "best_text": text("The conditions of the best of them.", "the best"),
        "best_level": number("The risk, rate or mean of the best of them."),
    },
    lambda validation: (
        {"id": name, **check, "variables": " + ".join(check["variables"])}
        for name, result in validation["optimality"].items()
        for check in result["checks"]
    ),
)


def _regression(validation: Document) -> Iterator[Record]:
    for name, evidence in validation["evidence"]["rules"].items():
        if fitted := evidence["regression"]:
            for model in ("main_effects", "final", "eliminated"):
                yield from ({"id": name, "model": model, **fitted, **x} for x in fitted[model])


REGRESSION = Table(
    "regression.csv",
    "Regressions with a yes/no term for each condition, on the held-out rows. If there are none, "
    "on the learning rows, with no intervals or p-values.",
    {
        **ID,
        "model": text(
            "`main_effects`; `final`, after backward elimination of the two-way interactions at "
            "p > 0.05, which flatters its p-values; or `eliminated`, for an interaction as it "
            "stood when removed."
        ),
        "name": text("The term.", "term"),
        **TERM,
        "method": text(
            "The model: for a plain yes/no outcome `logistic`, or `GEE` if subjects repeat."
        ),
        "rows": count("The rows used."),
        "unknown": count(
            "The rows left out for lacking one of the rule's variables, or a covariate."
        ),
    },
    _regression,
)

ADJUSTED = Table(
    "adjusted.csv",
    "Each rule's effect with and without `validate.confounders`, on the rows of `regression.csv`.",
    {
        **ID,
        "model": text("`unadjusted` or `adjusted`."),
        **TERM,
        "confounders": text("The columns adjusted for."),
        "rows": count("The rows that have every confounder, and the rule's variables."),
        "unknown": count("The rows left out for lacking one."),
    },
    lambda validation: (
        {"id": name, "model": model, **evidence["adjustment"], **evidence["adjustment"][model]}
        for name, evidence in validation["evidence"]["rules"].items()
        if evidence["adjustment"]
        for model in ("unadjusted", "adjusted")
    ),
)

# A group that was chosen on the learning rows, and is scored on held-out ones if there are any.
_RIVAL = {
    "text": text("The rival's conditions.", "conditions"),
    "learning_size": count("Its rows among those that chose it."),
    "learning_lift": ratio("Its lift on the rows that chose it."),
    "learning_z": number("Its z on the rows that chose it."),
    **COMPARISON,
    **with_interval(
        "lift_ratio",
        ratio(
            "Its held-out risk over the rule's (the first rule's, for models and the tree). The "
            "interval allows for their overlap, but not for the number of rivals.",
            "over the rule's risk",
        ),
    ),
    "beats_rule": flag(
        "It is at least as large, its effect is stronger, and the interval of `lift_ratio` "
        "excludes 1 or those of the two effects do not overlap."
    ),
    "learning_level": number("Its risk, rate or mean on the rows that chose it."),
    **EFFECT,
}


def _rival(entry: Record) -> Record:
    """Earlier releases stored the crude comparison alone."""
    test = entry["group"]["held_out"] or {}
    if test:
        test = verdict_record(test) if "effect" in test else comparison_record(test)
    return {**entry, **entry["group"], **test}


def _rivals(validation: Document) -> Record:
    return validation["evidence"]["rivals"] or {"models": [], "tree": [], "variants": {}}


RIVAL_MODELS = Table(
    "rivals-logistic.csv",
    "Rivals: the rows that have every risk factor of a regression model.",
    {
        "method": text(
            "How the model was chosen. The paper's objectives give the `best subset` of each size "
            "by AIC, and `forward` and `backward` selection. Otherwise, each `forward` step."
        ),
        "factors": text("Its risk factors; for `forward`, in order of entry."),
        "aic": number("Akaike's information criterion, on the learning rows.", "AIC"),
        **_RIVAL,
    },
    lambda validation: map(_rival, _rivals(validation)["models"]),
)

RIVAL_TREE = Table(
    "rivals-tree.csv",
    "Rivals: each node of a CART tree, followed by its descendants.",
    {
        "depth": number("The splits above the node."),
        "branch": text("The last of them."),
        "leaf": flag("The node is not split further."),
        **_RIVAL,
    },
    lambda validation: map(_rival, _rivals(validation)["tree"]),
)

RIVAL_VARIANTS = Table(
    "rivals-variants.csv",
    "Rivals: each detailed rule as it is, then with a variable dropped, added or swapped. Under "
    "the likelihood objective, only the first rule gains variables.",
    {
        **ID,
        "dropped": text("What the rule loses."),
        "added": text("What the rule gains."),
        **_RIVAL,
    },
    lambda validation: (
        {"id": name, **_rival(variant)}
        for name, variants in _rivals(validation)["variants"].items()
        for variant in variants
    ),
)


def _resamples(validation: Document) -> Record:
    return validation["evidence"]["stability"] or {"rules": {}, "variables": {}}


def _stability(validation: Document) -> Iterator[Record]:
    for name, rule in _resamples(validation)["rules"].items():
        whole = {"rule_returns": rule["returns"], "median_overlap": rule["median_overlap"]}
        for condition in rule["conditions"]:
            levels = [{"level": x, "level_share": y} for x, y in condition["levels"].items()]
            for detail in [*condition["bounds"], *levels] or [{}]:
                yield {"id": name, **whole, **condition, **detail}


STABILITY = Table(
    "stability.csv",
    "How each rule returns in searches on resamples of the learning subjects: bootstrap samples, "
    "or halves under the paper's objectives. Its nearest rule in a resample is the "
    "one whose rows overlap it most, by Jaccard's index.",
    {
        **ID,
        "rule_returns": share("The resamples whose nearest rule overlaps it by 0.5 or more."),
        "median_overlap": number("The median overlap with the nearest rule."),
        **VARIABLE,
        **CONDITION,
        "returns": share("The resamples whose nearest rule uses this variable."),
        "end": text("Which bound of the condition: `min` or `max`."),
        "value": number("That bound in the rule."),
        **dict.fromkeys(
            ("low", "median", "high"),
            number(
                "The bound's 5th, 50th and 95th percentiles in the resamples that use the "
                "variable. An open end counts as the variable's extreme."
            ),
        ),
        "level": text("A level, if the variable has levels."),
        "level_share": share("The share of the resamples using the variable that include it."),
    },
    _stability,
)

STABLE_VARIABLES = Table(
    "stability-variables.csv",
    "How each variable returns in searches on resamples of the learning subjects.",
    VARIABLE | {"returns": share("The resamples in which any rule uses it.")},
    lambda validation: (
        {"variable": name, "returns": returns}
        for name, returns in _resamples(validation)["variables"].items()
    ),
)

TABLES = (
    *(CARDS, DISTRIBUTIONS, REFITS, OPTIMALITY, REGRESSION, ADJUSTED),
    *(RIVAL_MODELS, RIVAL_TREE, RIVAL_VARIANTS, STABILITY, STABLE_VARIABLES),
)
