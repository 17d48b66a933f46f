"""Which tables and figures the report shows for each result.

Only what is named here is shown, and nothing is named that draws or lists single rows: the split,
predictions, codes and pairs, the heat map, the projections, or a variable's extremes.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from relspace_cli.reports.glossary import FIGURES
from relspace_cli.reports.html.results import Document
from relspace_cli.reports.html.tables import Row, Table, View, read_table

FEWEST = 10  # values of a variable, below which its quartiles would give single people's away


class Figure(NamedTuple):
    file: str
    about: str
    svg: str  # in base 64


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    lead: str
    blocks: list[str | Table | Figure]


class _Plan(NamedTuple):
    title: str
    lead: str
    blocks: Sequence[View | str]  # a string is a figure


def _overall(row: Row) -> bool:
    return not row["cohort"] and row.get("filtered") != "true"


def _method(key: str) -> str:
    from relspace_cli.panels.wording import method_name  # it loads the panel's kernels

    return method_name(key)


_TEST = "status p_adjusted within_cohort_risk lift size positives purity subjects"
_RIVAL = "size lift lift_ratio beats_rule"
_FOLDS = "fold rows accuracy antigens"
_HELD_OUT = "Accuracies are from subjects that had no part in learning, unless marked otherwise."

_PLANS = {
    "validation": _Plan(
        "Evidence for the rules",
        "These figures are from rows that had no part in choosing the rules, unless marked "
        "otherwise.",
        (
            View("Tests of the rules", "validation.csv", f"id part {_TEST} all_supported"),
            View(
                "Tests of the conditions",
                "validation-conditions.csv",
                "id condition status p_adjusted within_cohort_risk rows unknown untestable",
            ),
            View("By cohort", "validation-cohorts.csv", f"id cohort {_TEST} untestable"),
            View("Between cohorts", "heterogeneity.csv", "id filtered cohorts q p i_squared"),
            View("Within the filter", "validation-within.csv", f"id part cohort {_TEST}"),
            View(
                "The rules together",
                "rule-sets.csv",
                "set part rules chosen_here size coverage lift",
            ),
            View(
                "What each condition adds",
                "rule-cards.csv",
                "id condition rule_lift lift_without size_gain coverage",
                _overall,
            ),
            View(
                "Confounders", "adjusted.csv", "id model confounders rows odds_ratio log10_p note"
            ),
            View("Regression", "regression.csv", "id model name odds_ratio log10_p note"),
            "rivals",
            View("Logistic models", "rivals-logistic.csv", f"text method {_RIVAL}"),
            View("Variants of the rules", "rivals-variants.csv", f"id dropped added {_RIVAL}"),
            "rivals-tree",
            "stability",
            View(
                "Stability",
                "stability.csv",
                "id rule_returns condition returns end low median high level level_share",
            ),
            View(
                "Exploratory refit",
                "refit.csv",
                "id cohort filtered condition size lift original_size original_lift",
            ),
            View(
                "Other ranges",
                "optimality.csv",
                "id variables combinations as_large better best_lift best_text",
            ),
            "optimality",
        ),
    ),
    "classification": _Plan(
        "Classification",
        _HELD_OUT,
        (
            View(
                "Accuracy",
                "classification.csv",
                "method balanced_accuracy ci_low ci_high accuracy lead_low lead_high",
                names=_method,
            ),
            "classification-null",
            "confusion",
            View("Folds", "classification-folds.csv", _FOLDS),
            "naive-bayes-bins",
        ),
    ),
    "code-search": _Plan(
        "Code search",
        _HELD_OUT,
        (
            "code-search-null",
            View("Steps", "code-search.csv", "*"),
            View("Folds", "code-search-folds.csv", _FOLDS),
        ),
    ),
    "rules": _Plan(
        "The search for rules",
        "These figures are from the learning rows, which chose the rules. They are no estimates, "
        "so do not report them as findings.",
        (
            View("Rules found", "rules.csv", "id text size positives purity lift z p_search"),
            "signal-intensity",
            View("Proofs", "certificates.csv", "*"),
            "frontier",
        ),
    ),
    "screening": _Plan(
        "Screening of the variables",
        "These figures are from the learning rows. They describe the data, and are no findings.",
        (
            View("Possible leaks", "screening-leaks.csv", "*"),
            View(
                "Variables",
                "screening-variables.csv",
                "name best_range size simple_lift p_adjusted missing missing_p_adjusted",
            ),
            "screening-signal-intensity",
            View("Redundant variables", "screening-redundant.csv", "*"),
            View(
                "Numbers",
                "screening-numeric.csv",
                "variable missing mean sd lower_quartile median upper_quartile",
                lambda row: _overall(row) and int(row["rows"]) - int(row["missing"]) >= FEWEST,
            ),
            View("Levels", "screening-categorical.csv", "variable missing distinct", _overall),
        ),
    ),
    "antigens": _Plan(
        "Antigens",
        "These figures are from all the analysed rows.",
        (
            View(
                "Antigens by Σ*",
                "antigens.csv",
                "antigen selected sigma_star p_adjusted selection_rate cutoff missing mean_*",
            ),
            "sigma-star",
            "group-means",
            "binomial-interval",
        ),
    ),
    "codes": _Plan("Codes", "Each code reads a row's calls as a binary number.", ()),
}


def section(folder: Path, name: str, document: Document) -> Section:
    title, lead, plan = _PLANS[name]
    blocks = (
        read_figure(folder, block) if isinstance(block, str) else read_table(folder, block)
        for block in plan
    )
    shown = (*_findings(name, document), *blocks, *_model(document))
    return Section(name, title, lead, [block for block in shown if block])


def read_figure(folder: Path, name: str, rule: str = "") -> Figure | None:
    path = folder / f"{name.replace('<id>', rule)}.svg"
    if not path.exists():
        return None
    return Figure(path.name, FIGURES[name], base64.b64encode(path.read_bytes()).decode())


def _findings(name: str, document: Document) -> list[str]:
    if name == "validation":
        return document["evidence"]["notes"]
    if name == "rules":
        stopped = ["The time limit ended the run early."] * (not document["complete"])
        return [document["verdict"], *stopped, document.get("proof", "")]
    return [document["verdict"]] if name == "screening" else []


def _model(document: Document) -> list[str]:
    """What a panel command learned from all rows. It follows the held-out figures."""
    codes = [
        f"Code {code}, most significant bit first: {', '.join(antigens)}."
        for code, antigens in document.get("codes", {}).items()
    ]
    return codes + document.get("notes", [])
