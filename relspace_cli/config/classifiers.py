"""The classifiers that `relational.method` and `relational.baselines` can name."""

from typing import Literal, NamedTuple

# Scores of the readings; the calls of all or of the principal antigens; or codes of those.
Reads = Literal["readings", "calls", "principal", "codes"]


class Entry(NamedTuple):
    title: str
    source: str  # its module under panels/classifiers, and its class
    reads: Reads
    # When it is a baseline unasked: always, only beside the paper's method, or never.
    compared: Literal["always", "paper", "never"] = "always"


def _papers(title: str, source: str, reads: Reads) -> Entry:
    inputs = {"calls": "all calls", "principal": "principal antigens", "codes": "the plain codes"}
    return Entry(f"{title} on {inputs[reads]}", f"baselines.{source}", reads, "paper")


CLASSIFIERS = {
    "all-pairs": Entry("all-pairs", "all_pairs:AllPairs", "readings", "never"),
    "sorted-pairs": Entry("sorted-pairs", "sorted_pairs:SortedPairs", "codes"),
    "logistic_regression": Entry("logistic regression", "baselines.linear:Logistic", "readings"),
    "elastic_net": Entry("elastic net", "baselines.linear:ElasticNet", "readings"),
    "shrinkage_lda": Entry("shrinkage LDA", "baselines.linear:ShrinkageLda", "readings"),
    "pls_da": Entry("PLS-DA", "baselines.linear:PlsDa", "readings"),
    "svm": Entry("SVM", "baselines.svm:Svm", "readings"),
    "random_forest": Entry("random forest", "baselines.trees:Forest", "readings"),
    "kmeans_all": _papers("k-means", "clusters:KMeansClusters", "calls"),
    "kmeans_principal": _papers("k-means", "clusters:KMeansClusters", "principal"),
    "knn_all": _papers("k-NN", "neighbours:Neighbours", "calls"),
    "knn_principal": _papers("k-NN", "neighbours:Neighbours", "principal"),
    "svm_all": _papers("SVM", "svm:PaperSvm", "calls"),
    "svm_principal": _papers("SVM", "svm:PaperSvm", "principal"),
    "c45_all": _papers("C4.5", "trees:TunedC45", "calls"),
    "c45_principal": _papers("C4.5", "trees:TunedC45", "principal"),
    "knn_codes": _papers("k-NN", "neighbours:Neighbours", "codes"),
}
