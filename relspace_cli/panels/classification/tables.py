"""The tables of `relational-classify`. `search-codes` has those of the folds and shuffles too."""

from collections.abc import Iterator
from dataclasses import replace

from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    flag,
    number,
    ratio,
    share,
    text,
    with_interval,
    without,
)

OURS = "relational"
PAPER_PROTOCOL = share(
    "The paper's figure: leave-one-out accuracy on the rows that chose the model. It is high on "
    "noise too, so it is no estimate.",
    "paper's score",
)
CODE = text("That code's antigens, most significant bit first.")
_METHOD = text("The classifier (`relational`), or a baseline on the same folds.")
_ACCURACY = share("The share of held-out rows that is right.")
_BALANCED = share(
    "The share of each group's held-out rows that is found, averaged over the groups."
)
_AUC = ratio(
    "The area under the ROC curve: the chance that a row of a group is ranked above a row outside "
    "it, averaged over the groups.",
    "AUC",
)
_SENSITIVITY = share("The share of the group's rows that is sent to it.")
GROUP_COLUMNS = {
    "group": text("The clinical group."),
    "rows": count("Its rows."),
    "found": count("Those that are sent to it."),
    **with_interval("sensitivity", _SENSITIVITY),
    **with_interval("specificity", share("The share of the other rows that is not sent to it.")),
    **with_interval(
        "predictive_value",
        share("The share of the rows sent to it that belongs there, in this mix of groups.", "PPV"),
    ),
    **with_interval("auc", ratio("The area under its ROC curve against the rest.", "AUC")),
    "threshold": number("The probability above which the specificity is `relational.specificity`."),
    **with_interval("sensitivity_at_specificity", share("The sensitivity above that threshold.")),
}


def _methods(document: Document) -> Iterator[Record]:
    if not document["folds"]:
        return
    for name, its in {OURS: {**document, "lead_ci": (0.0, 0.0)}, **document["baselines"]}.items():
        low, high = its.get("balanced_accuracy_ci") or (None, None)
        shown = (
            "accuracy",
            "balanced_accuracy",
            "balanced_accuracy_ci",
            "lead_ci",
            "auc",
            "auc_ci",
        )
        lead = document["balanced_accuracy"] - its["balanced_accuracy"]
        figures = {key: its.get(key) for key in shown}
        yield {"method": name, "ci_low": low, "ci_high": high, "lead": lead, **figures}


def _confusions(document: Document) -> Iterator[Record]:
    matrices = {
        OURS: document["confusion"],
        **{name: its.get("confusion") for name, its in document["baselines"].items()},
        "paper_protocol": document["paper_protocol_confusion"],
    }
    for name, matrix in matrices.items():
        for group, counts in zip(document["groups"], matrix or (), strict=False):
            for predicted, rows in zip(document["groups"], counts, strict=True):
                yield {"method": name, "group": group, "predicted": predicted, "rows": rows}


def _folds(document: Document) -> Iterator[Record]:
    for fold in document["by_fold"]:
        yield without(fold, "codes") | {f"code_{name}": x for name, x in fold["codes"].items()}


def _bayes(document: Document) -> Iterator[Record]:
    for bins, accuracy in (document["naive_bayes"] or {"accuracy": {}})["accuracy"].items():
        yield {"bins": int(bins), "paper_protocol_accuracy": accuracy}


def folds_table(stem: str) -> Table:
    return Table(
        f"{stem}-folds.csv",
        "What each fold of the first cross-validation learned, which shows how stable the antigens "
        "and codes are.",
        {
            "fold": number("The fold, counted from 1."),
            "rows": count("The rows that it held out."),
            "accuracy": _ACCURACY,
            "antigens": text("The antigens that it used."),
            "code_<name>": CODE,
        },
        _folds,
    )


def null_table(stem: str) -> Table:
    return Table(
        f"{stem}-null.csv",
        "The whole pipeline again, with groups shuffled between subjects.",
        {
            "shuffle": number("The shuffle, counted from 1."),
            "balanced_accuracy": _BALANCED,
            "as_good": flag("It counts against the real result."),
        },
        lambda document: ({"shuffle": i, **x} for i, x in enumerate(document["shuffles"], start=1)),
    )


METHODS = Table(
    "classification.csv",
    "Each method on held-out subjects.",
    {
        "method": _METHOD,
        "accuracy": _ACCURACY,
        "balanced_accuracy": _BALANCED,
        "ci_low": share("The 95% interval of `balanced_accuracy`."),
        "ci_high": share("The 95% interval of `balanced_accuracy`."),
        "lead_low": share("The 95% interval of `lead`."),
        "lead_high": share("The 95% interval of `lead`."),
        **with_interval("lead", share("The classifier's balanced accuracy, less this method's.")),
        **with_interval("auc", _AUC),
    },
    _methods,
)
# The same on a page, where an interval stands beside its figure.
SHOWN_METHODS = replace(
    METHODS, columns={**METHODS.columns, **with_interval("balanced_accuracy", _BALANCED)}
)
GROUPS = Table(
    "classification-groups.csv",
    "How well the classifier finds each group among held-out subjects.",
    GROUP_COLUMNS,
    lambda document: document["by_group"],
)
_SITE = {
    "site": text("The cohort."),
    "left_out": text(
        "`folds`: its rows as the folds held them out. `site`: as answered by a classifier that "
        "learned from the other sites alone.",
        "learned from",
    ),
}
SITES = Table(
    "classification-sites.csv",
    "The classifier within each site.",
    {
        **_SITE,
        "rows": count("The site's rows."),
        **with_interval("balanced_accuracy", _BALANCED),
        **with_interval("auc", _AUC),
    },
    lambda document: document["sites"],
)
SITE_GROUPS = Table(
    "classification-site-groups.csv",
    "How well each group is found within each site.",
    {
        **_SITE,
        "group": text("The clinical group."),
        "rows": count("Its rows at the site."),
        **with_interval("sensitivity", _SENSITIVITY),
    },
    lambda document: (site | group for site in document["sites"] for group in site["groups"]),
)
ROC = Table(
    "roc.csv",
    "Each group's ROC curve against the rest, from held-out probabilities.",
    {
        "group": text("The clinical group."),
        "threshold": number("Rows with a higher probability are called; empty calls them all."),
        "sensitivity": share("The share of the group's rows that is called."),
        "specificity": share("The share of the other rows that is not."),
    },
    lambda document: document["roc"],
)
CALIBRATION = Table(
    "calibration.csv",
    "Held-out probabilities against what was observed, in fifths of each group's probability.",
    {
        "group": text("The clinical group."),
        "rows": count("The rows in this fifth."),
        "probability": share("Their mean probability of the group."),
        **with_interval("observed", share("The share of them that is in the group.")),
    },
    lambda document: document["calibration"],
)
PREDICTIONS = Table(
    "predictions.csv",
    "Each analysed row, as it was classified when held out.",
    {
        "row": number("The data row, counted from 1."),
        "subject": text("Its subject."),
        "fold": number("The fold that held it out, in the first cross-validation."),
        "group": text("Its true group."),
        "predicted": text(
            "The group that the classifier gave it: the one whose probability most exceeds its "
            "share of the study, so that a small group is found as often as a large one."
        ),
        "<baseline>": text("The group that this baseline gave it."),
        "probability_<group>": number("Its probability of that group, in this mix of groups."),
    },
)
CONFUSION = Table(
    "confusion.csv",
    "Each method's held-out confusion matrix, and that of sorted-pairs by the `paper_protocol`.",
    {
        "method": _METHOD,
        "group": text("The true group."),
        "predicted": text("The group given."),
        "rows": count("The number of such rows."),
    },
    _confusions,
)
BAYES = Table(
    "naive-bayes-bins.csv",
    "Naive Bayes as the inner classifier, on the final codes.",
    {"bins": number("The bins for each code."), "paper_protocol_accuracy": PAPER_PROTOCOL},
    _bayes,
)
FOLDS, NULL = folds_table("classification"), null_table("classification")
