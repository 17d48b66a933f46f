"""Knowing relspace's files by their content, where no ledger lists them, as after release 0.2.0."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

_HEAD_BYTES = 65_536
_PREDICTIONS = rb"row,(.*,)?(any_rule(,any_validated)?,unknown|predicted,missing_readings)\b"
_EXPORTS = ("rules.sql", "rules.R", "rules.py")


class _Written(NamedTuple):
    """What a command of release 0.2.0 wrote beside its JSON. All are regular expressions."""

    command: str
    figures: str
    headers: dict[str, str]  # how each CSV file starts, by its name


_BESIDE = {
    "screening.json": _Written(
        "screen-variables",
        "screening-signal-intensity",
        {
            "screening-(categorical|numeric)": "variable,cohort,rows,",
            "screening-(two-level|univariate)": "variable,grouping,",
            "screening-correlations": "first,second,rows,",
            "screening-leaks": "variable,through,",
            "screening-redundant": "keep,redundant",
            "screening-signal-intensity": "size,real,",
            "screening-variables": "name,kind,",
        },
    ),
    "rules.json": _Written(
        "mine-rules",
        "frontier|signal-intensity",
        {
            "certificates": "id,optimal,",
            "frontier": "min_size,lift,",
            "rules": "id,text,size,",
            "signal-intensity": "size,real,",
            "split": "row,part",
        },
    ),
    "validation.json": _Written(
        "validate-rules",
        r"(forest|rule-card)-[RW]\d+|optimality|rivals|rivals-tree|stability",
        {
            "adjusted|regression": "id,model,",
            "heterogeneity": "id,filtered,",
            "optimality": "id,variables,",
            "refit|rule-cards": "id,cohort,filtered,",
            "rivals-logistic": "method,factors,",
            "rivals-tree": "depth,branch,",
            "rivals-variants": "id,dropped,",
            "rule-distributions": "id,variable,",
            "rule-sets": "set,part,",
            "run-summary": "learning_cohorts,",
            "stability": "id,rule_returns,",
            "stability-variables": "variable,returns",
            "validation(-cohorts|-conditions|-within)?": "id,.*,size,positives,",
        },
    ),
    "antigens.json": _Written(
        "select-antigens",
        "binomial-interval|group-means|heat-map|projections|sigma-star",
        {
            "antigen-frequency": "group,rank,antigen,",
            "antigen-intervals": "antigen,group,rows,",
            "antigen-significance": "level,group,antigens",
            "antigens": "antigen,selected,sigma_star,",
        },
    ),
    "codes.json": _Written("encode", "relational-space", {"pairs": "pairing,group,"}),
    "classification.json": _Written(
        "relational-classify",
        "classification-null|confusion|naive-bayes-bins",
        {
            "classification": "method,accuracy,",
            "classification-folds": "fold,rows,",
            "classification-null": "shuffle,",
            "confusion": "method,group,predicted,",
            "naive-bayes-bins": "bins,",
            "predictions": "row,(.*,)?fold,group,predicted",
        },
    ),
    "code-search.json": _Written(
        "search-codes",
        "code-search-null",
        {
            "code-search": "antigens,spaces_scored,",
            "code-search-folds": "fold,rows,",
            "code-search-null": "shuffle,",
        },
    ),
}


def signed_by_relspace(path: Path, listed: bool) -> bool:
    """Whether a file says that it is a result. `listed`: a ledger has it with other content."""
    if path.suffix == ".json":
        return _result(path) is not None
    if path.suffix == ".html":
        return b": relspace report</title>" in _head(path)
    if path.name.startswith("predictions-") and not listed:
        return bool(re.match(_PREDICTIONS, _head(path)))
    return False


def drafted_by_init(path: Path) -> bool:
    """Whether a config still has the heading of `init`, which lists the commands to run."""
    return path.is_file() and bool(re.match(rb"(#.*\n)+#   relspace ", _head(path)))


def written_with_result(path: Path, in_ledger: Callable[[str], bool]) -> bool:
    """Whether a file has the name and the form of one that goes with an unlisted result here."""
    for name, written in _BESIDE.items():
        source = path.with_name(name)
        if _has_form(path, source, written) and not in_ledger(name):
            # A command leaves its lock behind, which still tells once the JSON is deleted.
            ran = not source.exists() and path.with_name(f".{written.command}.lock").exists()
            return ran or _result(source) is not None
    return False


def _has_form(path: Path, source: Path, written: _Written) -> bool:
    if path.suffix in (".png", ".svg"):
        return bool(re.fullmatch(written.figures, path.stem)) and b"Matplotlib v" in _head(path)
    if path.name in _EXPORTS:
        return source.name == "rules.json" and b"Rules found by relspace" in _head(path)[:40]
    first_line = _head(path).partition(b"\n")[0].decode(errors="replace").strip()
    if (path.name, source.name) == ("codes.csv", "codes.json"):
        return next(csv.reader([first_line])) == list((_result(source) or {}).get("codes", "?"))
    return any(
        re.fullmatch(rf"({name})\.csv", path.name) and re.match(header, first_line)
        for name, header in written.headers.items()
    )


def read_object(path: Path) -> dict[str, Any]:
    """Empty if the file cannot be read, or holds no JSON object."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _result(path: Path) -> dict[str, Any] | None:
    content = read_object(path)
    stamped = {"format", "version"} <= content.keys()
    return content if stamped and {"data_sha256", "synthetic"} & content.keys() else None


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)
