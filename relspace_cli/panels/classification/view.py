"""What is said of `relational-classify`."""

from collections.abc import Callable, Iterator
from functools import partial

from relspace_cli.panels.classification import tables
from relspace_cli.panels.classification.methods import (
    classifier_sentence,
    comparison_sentences,
    evaluation_sentences,
)
from relspace_cli.panels.classification.verdicts import auc_text, method_name, share_text
from relspace_cli.panels.input_view import flow, group_text, input_methods
from relspace_cli.panels.smallest import view as smallest
from relspace_cli.render.blocks import Block, Grid, Illustration, Section
from relspace_cli.render.numbers import percent
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document, Record, count_text, is_small
from relspace_cli.stats import ALPHA

MOST_GROUPS = 5  # on the first screen
NULL_FIGURE = "Held-out balanced accuracy with the real groups, against that of each shuffle."


def summary(document: Document) -> Summary:
    methods = tables.SHOWN_METHODS.show(
        _best_first(document),
        "method balanced_accuracy auc",
        f"On held-out subjects, {document['folds']} folds",
        names={"method": partial(_method_text, document)},
    )
    asides = [x for x in document["notes"] if x.startswith(("By the paper", "Shuffling stopped"))]
    return Summary(
        document["verdict"],
        [
            *_groups_found(document),
            _beyond_covariates(document),
            _advice(document),
            smallest.sentence(document),
        ],
        [
            *_uneven_sites(document),
            *(x for x in document["notes"] if x not in asides),
            *smallest.cautions(document),
        ],
        [methods, _sites(document), *code_lines(document), *asides],
    )


def code_lines(document: Document) -> list[str]:
    return [f"{name}: {', '.join(antigens)}" for name, antigens in document["codes"].items()]


def _groups_found(document: Document) -> Iterator[str]:
    """Of two groups, the cases speak for both."""
    records, positive = document["by_group"], document["positive_group"]
    if not records:
        return
    if document["auc"] is not None:
        balanced = share_text(document["balanced_accuracy"], document["balanced_accuracy_ci"])
        yield (
            f"On held-out subjects, with 95% intervals: balanced accuracy {balanced}, AUC "
            f"{auc_text(document['auc'], document['auc_ci'])}."
        )
    for record in [x for x in records if positive in (None, x["group"])][:MOST_GROUPS]:
        yield _group_found(document, record)
    if len(records) > MOST_GROUPS:
        yield f"The other groups are in {tables.GROUPS.file}."


def _group_found(document: Document, record: Record) -> str:
    found, rows = (count_text(document, record[key]) for key in ("found", "rows"))
    sensitivity = share_text(record["sensitivity"], record.get("sensitivity_ci"))
    words = f"{group_text(document, record['group'])}: {found} of {rows} found"
    if not is_small(document, record["found"]):
        words += f", {sensitivity}"
    if "specificity" not in record:
        return f"{words}."
    words += f"; specificity {share_text(record['specificity'], record['specificity_ci'])}."
    if document["positive_group"]:
        at = share_text(
            record["sensitivity_at_specificity"], record["sensitivity_at_specificity_ci"]
        )
        words += f" At {_specificity(document)} specificity it finds {at}."
    return words


def _specificity(document: Document) -> str:
    return f"{100 * document['config']['relational'].get('specificity', 0.9):g}%"


def _beyond_covariates(document: Document) -> str | None:
    baselines = document["baselines"]
    if "covariates" not in baselines:
        return None
    alone, joint = baselines["covariates"], baselines["antigens_and_covariates"]
    gain = auc_text(joint["auc"] - alone["auc"], joint["auc_gain_ci"])
    return (
        f"The covariates alone give balanced accuracy {percent(alone['balanced_accuracy'], 0)}, "
        f"AUC {alone['auc']:.2f}. Adding the antigens to them changes the AUC by {gain}."
    )


def _advice(document: Document) -> str | None:
    if document["p_value"] is None or document.get("upgraded"):
        return None
    if document["p_value"] > ALPHA:
        return "No classifier is recommended for new samples."
    saved = document["saved_baseline"]
    if document["standing"] == "worse" and saved == document["best_baseline"]:
        return f"For new samples use {method_name(saved)}: baseline-classifier.json."
    return f"For new samples use {method_name(document['method'])}: classifier.json."


def _uneven_sites(document: Document) -> Iterator[str]:
    """The widest gap between two sites whose intervals do not meet, and any site that fails."""
    by_group: dict[str, list[Record]] = {}
    for record in tables.SITE_GROUPS.rows(document):
        if record["left_out"] == "folds":
            by_group.setdefault(record["group"], []).append(record)
    pairs = [
        (
            max(sites, key=lambda x: x["sensitivity_low"]),
            min(sites, key=lambda x: x["sensitivity_high"]),
        )
        for sites in by_group.values()
    ]
    if apart := [(a, b) for a, b in pairs if a["sensitivity_low"] > b["sensitivity_high"]]:
        best, worst = max(apart, key=lambda pair: pair[0]["sensitivity"] - pair[1]["sensitivity"])
        yield (
            f"Sites differ: {group_text(document, best['group'])} is found in "
            f"{percent(best['sensitivity'], 0)} at {best['site']}, and in "
            f"{percent(worst['sensitivity'], 0)} at {worst['site']}."
        )
    new = [x for x in document["sites"] if x["left_out"] == "site" and x["balanced_accuracy_ci"]]
    if new:
        worst = min(new, key=lambda site: site["balanced_accuracy_ci"][1])
        if worst["balanced_accuracy_ci"][1] < document["balanced_accuracy"]:
            figure = share_text(worst["balanced_accuracy"], worst["balanced_accuracy_ci"])
            yield (
                f"Learned from the other sites, it has a balanced accuracy of only {figure} at "
                f"{worst['site']}."
            )


def _method_text(document: Document, name: str) -> str:
    return (
        f"{method_name(document['method'])} (this one)"
        if name == tables.OURS
        else method_name(name)
    )


def _best_first(document: Document) -> Document:
    ranked = sorted(document["baselines"].items(), key=lambda item: -item[1]["balanced_accuracy"])
    return {**document, "baselines": dict(ranked)}


def _learned_from(left_out: str) -> str:
    return "other sites" if left_out == "site" else "all sites"


def _sites(document: Document) -> Grid | None:
    return tables.SITES.show(document, "", "At each site", names={"left_out": _learned_from})


def details(document: Document) -> Iterator[Block]:
    group, method = partial(group_text, document), partial(_method_text, document)
    yield tables.GROUPS.show(
        document,
        "group rows sensitivity specificity predictive_value auc sensitivity_at_specificity",
        "How well each group is found, on held-out subjects",
        headings={
            "sensitivity_at_specificity": f"sensitivity at {_specificity(document)} specificity"
        },
        names={"group": group},
    )
    yield Illustration("roc")
    yield _sites(document)
    yield from smallest.details(document)
    yield Section(
        "Baselines",
        [
            tables.SHOWN_METHODS.show(
                _best_first(document),
                "method balanced_accuracy auc accuracy lead",
                "Each method on the same folds",
                names={"method": method},
            ),
            Illustration("confusion"),
        ],
        folded=True,
    )
    names: dict[str, Callable[[str], str]] = {"left_out": _learned_from, "group": group}
    by_site = tables.SITE_GROUPS.show(document, names=names)
    yield Section("Each group at each site", [by_site], folded=True)
    folds = tables.FOLDS.show(document, "fold rows accuracy code_<name>", "Folds")
    checks = [Illustration("classification-null"), folds, Illustration("naive-bayes-bins")]
    yield Section("The classifier's checks", [*document["notes"], *checks], folded=True)


def methods(document: Document) -> Iterator[str]:
    yield from input_methods(document)
    yield classifier_sentence(document)
    yield from evaluation_sentences(document)
    yield from comparison_sentences(document)
    yield from smallest.methods(document)


def upgrade(document: Document) -> Document:
    """Release 0.2.0 had no probabilities, and kept its folds and shuffles in CSV files alone."""
    if "by_group" in document:
        return document
    confusion = document.get("confusion") or ()
    by_group = [
        {"group": name, "rows": sum(row), "found": row[i], "sensitivity": row[i] / sum(row)}
        for i, (name, row) in enumerate(zip(document.get("groups", ()), confusion, strict=False))
    ]
    absent = ("auc", "auc_ci", "positive_group", "paper_protocol_confusion", "naive_bayes")
    empty = ("telling_gaps", "by_fold", "shuffles", "sites", "roc", "calibration")
    added = {"upgraded": True, "repeats": 1, "matched": False, "by_group": by_group}
    return {**dict.fromkeys(absent), **{key: [] for key in empty}, **added, **document}


VIEW = View(
    "Classification",
    summary,
    details,
    methods,
    flow,
    [
        *(tables.METHODS, tables.GROUPS, tables.SITES, tables.SITE_GROUPS, tables.PREDICTIONS),
        *(
            tables.ROC,
            tables.CALIBRATION,
            tables.CONFUSION,
            tables.BAYES,
            tables.FOLDS,
            tables.NULL,
        ),
        *smallest.TABLES,
    ],
    figures={
        "roc": "Held-out ROC curves, and held-out probabilities against the observed shares, with "
        "95% intervals. Well calibrated ones lie on the diagonal.",
        "confusion": "Where the rows of each true group were sent.",
        "classification-null": NULL_FIGURE,
        "naive-bayes-bins": "Naive Bayes against k-NN inside the classifier. It is not held out.",
        **smallest.FIGURES,
    },
    files={
        "classification.json": "The `verdict`, the held-out accuracies and `auc`, the `p_value`, "
        "the `baselines`, the figures `by_group` and for the `sites`, the `smallest_panel`, and "
        "the `antigens` and `codes` learned from all rows.",
        "classifier.json": "The classifier learned from all rows, for `predict`. It holds the "
        "scores or calls of training rows, without their names.",
        "baseline-classifier.json": "The best baseline, learned from all rows, for `predict`.",
        **smallest.FILES,
    },
    drawings=smallest.drawings,
    upgrade=upgrade,
)
