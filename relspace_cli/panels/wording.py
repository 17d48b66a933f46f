"""The names of codes and methods, as the panel reports print them."""

from collections.abc import Iterable, Sequence

from relspace_cli.panels.encoding.codes import Code
from relspace_cli.panels.panel import Panel

_CODE_NAMES = ("alpha", "beta", "gamma", "delta")
_LEARNERS = {"kmeans": "k-means", "knn": "k-NN", "svm": "SVM", "c45": "C4.5"}
_INPUTS = {"all": "all antigens", "principal": "principal antigens", "codes": "the plain codes"}
_METHODS = {"majority": "the largest group", "cohort": "cohort alone"}


def name_codes(
    panel: Panel, codes: Sequence[Code], names: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Codes as a config writes them."""
    pairs = zip(list(names) or _CODE_NAMES, codes, strict=False)
    return {name: [panel.antigens[antigen] for antigen in code] for name, code in pairs}


def method_name(key: str) -> str:
    learner, _, inputs = key.partition("_")
    if learner in _LEARNERS:
        return f"{_LEARNERS[learner]} on {_INPUTS[inputs]}"
    return _METHODS.get(key, key.replace("_", " "))
