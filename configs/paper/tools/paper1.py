"""The tables and figures of "Relational space classification for malaria diagnosis"."""

from recomputed import relational_space
from results import Exhibit, Row, Run, spread

TITLE = "Paper 1: Relational space classification for malaria diagnosis"
INTRODUCTION = (
    "Quote the verdicts below and the `held_out` columns: there, antigens and codes are chosen "
    "within each training fold. `paper_protocol_accuracy` comes from the rows that chose the "
    "model, and is high on noise too. The paper compares fixed codes. Their `fixed_codes_cv` "
    "columns are cross-validated, but are no estimate if the same subjects chose the codes."
)


def _fixed(run: Run) -> bool:
    return bool(run.result["config"]["relational"]["codes"])


def _scores(run: Run, *methods: str) -> list[Row]:
    rows = run.rows("classification.csv", method=methods)
    kind = "fixed_codes_cv" if _fixed(run) else "held_out"
    figures = ("accuracy", "balanced_accuracy", "ci_low", "ci_high")
    return [{"method": x["method"], **{f"{kind}_{y}": x[y] for y in figures}} for x in rows]


def _space(run: Run) -> Row:
    return {"space": ", ".join(run.result["codes"]) if _fixed(run) else "searched for"}


def _relational(run: Run) -> Row:
    """The classifier's settings, and its accuracy by both protocols."""
    settings = run.result["config"]["relational"]
    inner = settings["classifier"]
    own = settings.get(inner.replace("-", "_"), {"neighbours": settings["neighbours"]})
    idle = {"linear": ("gamma", "degree"), "polynomial": ("gamma",), "rbf": ("degree",)}
    used = (f"{key} {own[key]}" for key in own if key not in idle.get(own.get("kernel"), ()))
    return {
        **_space(run),
        "method": inner,
        "settings": ", ".join(used),
        **{key: x[key] for x in _scores(run, "relational") for key in x if key != "method"},
        "paper_protocol_accuracy": run.result["paper_protocol_accuracy"],
    }


def _clusters(run: Run) -> list[Row]:
    rows = run.rows("confusion.csv", "predicted", "group", "rows", method="kmeans_all")
    named = [{"cluster_matched_to": row.pop("predicted"), **row} for row in rows]
    return spread(named, "group", "rows")


def _codes(run: Run) -> list[Row]:
    codes = run.result["codes"].items()
    return [
        {"code": name, "most_significant_first": f"({', '.join(code)})"} for name, code in codes
    ]


def _confusions(*runs: Run) -> list[Row]:
    kinds = {
        "knn_codes": "feature, by folds",
        "relational": "relational, by folds",
        "paper_protocol": "relational, by the paper's protocol",
    }
    rows = [
        {**_space(run), "kind": kinds[row.pop("method")], **row}
        for run in runs
        for row in run.rows("confusion.csv", method=tuple(kinds))
    ]
    return spread(rows, "predicted", "rows")


def _trees(searched: Run, *runs: Run) -> list[Row]:
    plain = _scores(searched, "c45_all", "c45_principal")
    return [*({"space": "antigens"} | row for row in plain), *map(_relational, runs)]


def _best_of_each(searched: Run, *runs: Run) -> list[Row]:
    ranked = sorted(map(_relational, runs), key=lambda row: row["paper_protocol_accuracy"])
    return [_relational(searched), *{row["method"]: row for row in ranked}.values()]


EXHIBITS = {
    "table-01": Exhibit(
        "k-means clusters against the groups",
        _clusters,
        "Each subject joins a cluster fitted without it.",
    ),
    "table-02": Exhibit(
        "Antigens outside their binomial interval, by level",
        lambda run: spread(run.rows("antigen-significance.csv"), "group", "antigens"),
        "Unadjusted. The run's antigens.csv has adjusted p-values.",
    ),
    "table-03": Exhibit(
        "Principal antigens, from least to most frequent",
        lambda run: run.rows("antigen-frequency.csv"),
    ),
    "table-04": Exhibit(
        "Binary codes", lambda run: run.rows("pairs.csv", pairing="self"), "For every subject."
    ),
    "table-05": Exhibit(
        "Sorted binary codes",
        lambda run: run.rows("pairs.csv", pairing="sorted"),
        "For every subject.",
    ),
    "table-06": Exhibit(
        "k-NN and SVMs, on all antigens and on the principal ones",
        lambda run: _scores(run, "knn_all", "knn_principal", "svm_all", "svm_principal"),
        "Folds by subject. The radial SVM is tuned within each.",
    ),
    "table-07": Exhibit("The four codes", _codes),
    "table-08": Exhibit(
        "k-NN in the codes' feature spaces",
        lambda *runs: [_space(run) | row for run in runs for row in _scores(run, "knn_codes")],
    ),
    "table-09": Exhibit(
        "Confusion matrices in feature and relational spaces", _confusions, "For every space."
    ),
    "table-10": Exhibit(
        "k-NN in relational spaces",
        lambda *runs: [_relational(run) for run in runs if len(run.result["codes"]) > 1],
    ),
    "table-11": Exhibit(
        "SVMs in the (α, β) relational space", lambda *runs: [*map(_relational, runs)]
    ),
    "table-12": Exhibit(
        "C4.5 on the antigens and in the relational space",
        _trees,
        "The paper's whole grid on the antigens; the settings listed in the relational space. "
        "With trials, the score by the paper's protocol swings widely with the seed.",
    ),
    "table-13": Exhibit(
        "Each classifier's best in the relational space",
        _best_of_each,
        "Best by the paper's protocol.",
    ),
    "table-14": Exhibit("The steps of the code search", lambda run: run.rows("code-search.csv")),
    "figure-1": Exhibit("Every subject's responses", "heat-map.png"),
    "figure-2": Exhibit("Mean responses by group", "group-means.png"),
    "figure-3": Exhibit("Selecting the principal antigens", "sigma-star.png"),
    "figure-4": Exhibit("A binomial interval", "binomial-interval.png", "For the best antigen."),
    "figure-6": Exhibit("PCA and LDA", "projections.png"),
    "figure-7": Exhibit("The (α, β) relational space", "relational-space.png", "The left pane."),
    "figure-8": Exhibit("Random pairs and self pairs", "relational-space.png", "The other panes."),
    "figure-9": Exhibit("Naive Bayes by number of bins", "naive-bayes-bins.png"),
    "recomputed": Exhibit("Recomputed from the paper's text", relational_space),
}
