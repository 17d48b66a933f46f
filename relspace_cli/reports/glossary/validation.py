"""What `validate-rules` writes."""

from relspace_cli.reports.glossary.entries import Outputs, Sheet, flag, number, share, text
from relspace_cli.reports.glossary.shared import (
    COMPARISON,
    CONDITION,
    GROUP,
    ID,
    MODEL,
    PART,
    RIVAL,
    RULE,
    VARIABLE,
)

_FILTERED = {"filtered": flag("Only the rows that pass `validate.within` were used.")}
_PLACE = {
    **ID,
    "cohort": text("The cohort whose unseen rows were used; empty for the held-out rows."),
    **_FILTERED,
}

_TESTS = {
    "validation.csv": Sheet(
        "Each rule on subjects that had no part in choosing it.",
        RULE | PART | {"all_supported": flag("Every condition passed its own test.")},
        (COMPARISON,),
    ),
    "validation-conditions.csv": Sheet(
        "Each condition: the rule against the held-out rows that fail that condition alone. A "
        "condition that passes is supported.",
        ID | CONDITION,
        (COMPARISON,),
    ),
    "validation-cohorts.csv": Sheet(
        "Each rule on the unseen rows of each cohort.",
        ID | {"cohort": text("The cohort.")},
        (COMPARISON,),
    ),
    "validation-within.csv": Sheet(
        "The tests again, on the unseen rows that pass `validate.within`.",
        ID | PART | {"cohort": text("The cohort, in rows that have no `part`.")},
        (COMPARISON,),
    ),
    "heterogeneity.csv": Sheet(
        "Whether a rule's relative risk differs between cohorts.",
        {
            **ID,
            **_FILTERED,
            "cohorts": number("The cohorts in which the rule could be tested."),
            "q": number("Cochran's Q on the log relative risks."),
            "p": number("The p of `q`. A small one means that the cohorts differ."),
            "i_squared": share("I²: the share of their variation that is beyond chance."),
        },
    ),
    "rule-sets.csv": Sheet(
        "The unseen rows that meet any rule of a set.",
        {
            "set": text("The rules that were `tested`, or those that were `validated`."),
            **PART,
            "rules": text("The rules in the set."),
            "coverage": share("The share of the events that the set holds."),
            "chosen_here": flag(
                "These rows decided which rules are in the set, which flatters it."
            ),
        },
        (COMPARISON,),
    ),
    "run-summary.csv": Sheet(
        "The whole run in one row.",
        {
            "learning_cohorts": text("The cohorts that the search learned from."),
            **{
                f"{part}_rows": number("The rows of each part of the split.")
                for part in ("learning", "validation", "replication", "unused")
            },
            "min_purity": share("The lowest purity that the search accepted."),
            "min_lift": number("The lowest lift that it accepted."),
            "min_size": number("The fewest rows that it accepted."),
            "learning_coverage": share("The share of the learning events in any rule."),
            "local_optima": number("The locally best rules that the search met."),
            "rules": number("The rules that it reported."),
            "minimized": number("The rules in the minimized set."),
            "tested": number("The rules tested on unseen rows."),
            "validated": number("The rules that passed on the validation rows."),
            "replicated": number("The rules that passed in the replication cohorts."),
        },
    ),
}

_CARDS = {
    "rule-cards.csv": Sheet(
        "What each condition adds to its rule. Lift is relative to the rows used, so a filtered "
        "lift is relative to the filtered rows.",
        {
            **_PLACE,
            **CONDITION,
            "lift_without": number("The rule's lift without this condition."),
            "loss": number("The change in lift without it: negative when the condition helps."),
            "loss_share": share("`loss` over the rule's lift."),
            "coverage": share("The share of all events that meet it, whatever the others."),
            "size_gain": number("The rows that the rule gains without it."),
            "rule_size": number("The whole rule's rows."),
            "rule_positives": number("The whole rule's events."),
            "rule_purity": share("The risk inside the whole rule."),
            "rule_prevalence": share("The risk of all the rows used."),
            "rule_lift": number("The whole rule's lift."),
            "rule_coverage": share("The share of all events that the whole rule holds."),
            "rule_subjects_with_events": number("The subjects with an event in the rule."),
            "rule_subjects_with_half": number("The fewest subjects who hold half of its events."),
            "rule_total_loss": number("The sum of its conditions' losses."),
            "rule_residual_lift": number("Its lift plus that sum."),
        },
    ),
    "rule-distributions.csv": Sheet(
        "The bars of the rule cards' histograms. The end bars take in the outer 1% of the values.",
        {
            **ID,
            **VARIABLE,
            "level": text("The bar's level, if the variable has levels."),
            **dict.fromkeys(("from", "to"), number("The bar's edges, if it is numeric.")),
            "rows": number("The held-out rows in the bar."),
            "meeting": number("Those that meet the condition."),
        },
    ),
    "refit.csv": Sheet(
        "The range of `validate.refit`, fitted anew. It is fitted and scored on the same rows, so "
        "it has no interval or p.",
        {
            **_PLACE,
            "condition": text(
                "The range of highest z among those at least as large as the rule's."
            ),
            **{name: GROUP[name] for name in ("size", "positives", "subjects")},
            "lift": number("The rule's lift with the new range."),
            "odds_ratio": number("The rule's odds ratio with the new range."),
            "original_size": number("The rule's rows with its own range."),
            "original_lift": number("The rule's lift with its own range."),
            "exploratory": flag("Always true."),
        },
    ),
    "optimality.csv": Sheet(
        "Every other range of a rule's numeric variables, on the rows that it was chosen on.",
        {
            **ID,
            "variables": text("The variables whose ranges were varied."),
            "every_value": flag("No neighbouring values had to be grouped."),
            "combinations": number("The combinations of ranges."),
            "as_large": number("Those that hold at least as many rows as the rule."),
            "better": number("Those of them that have a higher lift."),
            "best_size": number("The rows of the best of them."),
            "best_lift": number("The lift of the best of them. It is not tested on unseen rows."),
            "best_text": text("The conditions of the best of them."),
        },
    ),
}

_MODELS = {
    "regression.csv": Sheet(
        "Logistic models with a yes/no term for each condition, on the held-out rows.",
        {
            **ID,
            "model": text(
                "`main_effects`; `final`, after backward elimination of the two-way interactions "
                "at p > 0.05, which flatters its p-values; or `eliminated`, for an interaction as "
                "it stood when removed."
            ),
            "name": text("The term."),
            "method": text("`GEE` when subjects repeat, and otherwise `logistic`."),
            "rows": number("The rows used."),
            "unknown": number("The rows left out for lacking one of the rule's variables."),
        },
        (MODEL,),
    ),
    "adjusted.csv": Sheet(
        "Each rule's odds ratio on the held-out rows, with and without `validate.confounders`.",
        {
            **ID,
            "model": text("`unadjusted` or `adjusted`."),
            "confounders": text("The columns adjusted for."),
            "rows": number("The rows that have every confounder."),
            "unknown": number("The rows left out for lacking one."),
        },
        (MODEL,),
    ),
    "rivals-logistic.csv": Sheet(
        "Rivals: the rows that have every risk factor of a logistic model.",
        {
            "method": text("How the model was chosen: by AIC, or forward or backward selection."),
            "factors": text("Its risk factors; for `forward`, in order of entry."),
            "aic": number("Akaike's information criterion, on the learning rows."),
        },
        (RIVAL, COMPARISON),
    ),
    "rivals-tree.csv": Sheet(
        "Rivals: each node of a CART tree, followed by its descendants.",
        {
            "depth": number("The splits above the node."),
            "branch": text("The last of them."),
            "leaf": flag("The node is not split further."),
        },
        (RIVAL, COMPARISON),
    ),
    "rivals-variants.csv": Sheet(
        "Rivals: each detailed rule as it is, then with a variable dropped, added or swapped.",
        {**ID, "dropped": text("What the rule loses."), "added": text("What the rule gains.")},
        (RIVAL, COMPARISON),
    ),
    "stability.csv": Sheet(
        "How each rule returns in searches on halves of the learning subjects. Its nearest rule in "
        "a half is the one whose rows overlap it most, by Jaccard's index.",
        {
            **ID,
            "rule_returns": share("The halves whose nearest rule overlaps it by 0.5 or more."),
            "median_overlap": number("The median overlap with the nearest rule."),
            **VARIABLE,
            **CONDITION,
            "returns": share("The halves whose nearest rule uses this variable."),
            "end": text("Which bound of the condition: `min` or `max`."),
            "value": number("That bound in the rule."),
            **dict.fromkeys(
                ("low", "median", "high"),
                number(
                    "The bound's 5th, 50th and 95th percentiles in the halves that use the "
                    "variable. An open end counts as the variable's extreme."
                ),
            ),
            "level": text("A level, if the variable has levels."),
            "level_share": share("The share of the halves using the variable that include it."),
        },
    ),
    "stability-variables.csv": Sheet(
        "How each variable returns in searches on halves of the learning subjects.",
        VARIABLE | {"returns": share("The halves in which any rule uses it.")},
    ),
}

OUTPUTS = Outputs(
    "validate-rules",
    {
        "validation.json": "The `verdict`, and each rule's tests under `rules`. The other tables "
        "are under `summary`, `evidence` and `optimality`. An interval is a pair named `_ci`."
    },
    _TESTS | _CARDS | _MODELS,
    {
        "rule-card-<id>": "What each condition adds to the rule, and whom it takes in.",
        "forest-<id>": "The relative risk on the unseen rows of each cohort (the 40 largest).",
        "rivals": "The first rule and its rivals, by held-out size and lift.",
        "rivals-tree": "A CART tree, for comparison with the rules.",
        "stability": "The variables that searches on halves of the learning subjects use.",
        "optimality": "The first rule among a random sample of the other ranges of its variables.",
    },
)
