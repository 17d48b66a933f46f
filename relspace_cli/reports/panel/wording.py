"""Names and numbers as the panel reports print them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from relspace_cli.relational.codes import Code
from relspace_cli.relational.panel import Panel
from relspace_cli.reports.files import csv_bytes
from relspace_cli.stats import ALPHA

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


def percent(share: float, digits: int = 1) -> str:
    return "-" if math.isnan(share) else f"{share:.{digits}%}"


def p_text(p: float) -> str:
    """Two digits, or as many more as keep it on its own side of 0.05."""
    return "-" if math.isnan(p) else f"{p:.4g}" if abs(p - ALPHA) < 0.001 else f"{p:.2g}"


def records_csv(records: Sequence[Mapping[str, Any]]) -> bytes:
    """Records with the same keys, as a table. A list of names shares one cell."""
    rows = ([("; ".join(v) if isinstance(v, list) else v) for v in r.values()] for r in records)
    return csv_bytes(list(records[0]), rows)
