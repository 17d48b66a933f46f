"""Which of a folder's results belong together."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from relspace_cli.results.folder import FORMAT

Document = Mapping[str, Any]
Documents = Mapping[str, Document]


class Source(NamedTuple):
    command: str
    sections: tuple[str, ...]  # of the config, besides the seed and the data, that bear on it


# By the name of the JSON file, and in the order of the report: held-out results come first.
SOURCES = {
    "validation": Source("validate-rules", ("split", "rules", "validate")),
    "classification": Source("relational-classify", ("antigens", "relational")),
    "code-search": Source("search-codes", ("antigens", "relational")),
    "rules": Source("mine-rules", ("split", "rules")),
    "screening": Source("screen-variables", ("split", "rules", "screen")),
    "antigens": Source("select-antigens", ("antigens",)),
    "codes": Source("encode", ("antigens", "relational")),
}
DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, csv.Error)
_FILE_KEYS = ("path", "sheet", "decimal", "date_format")  # the hash of the values covers these


@dataclass
class Results:
    folder: Path
    current: Document  # where the latest run came from: its version, hashes and config
    documents: dict[str, Document] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # why, by name

    def leave_out(self, name: str, reason: str = "its files cannot be read") -> None:
        self.documents.pop(name, None)
        self.left_out[name] = reason


def gather(folder: Path, current: Document) -> Results:
    """The results that come from the current data and config."""
    results, stored = Results(folder, current), {}
    for name in sorted(SOURCES, key=lambda name: name != "rules"):  # a validation is checked by it
        path = folder / f"{name}.json"
        if not path.exists():
            continue
        try:
            stored[name] = json.loads(path.read_bytes())
            reason = _difference(stored[name], current, SOURCES[name].sections)
            if name == "validation" and not reason and _replaced(stored[name], stored.get("rules")):
                reason = "the rules that it tested have since been replaced"
        except DAMAGE:
            stored.pop(name, None)
            results.leave_out(name)
            continue
        if reason:
            results.leave_out(name, reason)
    kept = stored.keys() - results.left_out.keys()
    results.documents = {name: stored[name] for name in SOURCES if name in kept}
    return results


def _difference(stored: Document, current: Document, sections: tuple[str, ...]) -> str | None:
    if stored["format"] > FORMAT:
        return "a newer version of relspace wrote it"
    then, now = stored["config"], current["config"]
    changed = ["seed"] * (then["seed"] != now["seed"]) + [
        f"{section}.{key}"
        for section in ("data", *sections)
        for key, value in now[section].items()
        if then[section].get(key) != value and not (section == "data" and key in _FILE_KEYS)
    ]
    if changed:
        return f"it was run with other settings ({', '.join(changed)})"
    hashes = ["data_sha256", "used_sha256", *["controls_sha256"] * ("antigens" in sections)]
    hashes += ["covariates_sha256"] * ("validate" in sections and "covariates_sha256" in stored)
    if any(stored.get(name) != current[name] for name in hashes):
        return "it comes from other data"
    return None


def _replaced(validation: Document, mined: Document | None) -> bool:
    if mined is None or validation["config"]["validate"]["rules"]:
        return False
    to_test = [rule for rank, rule in enumerate(mined["rules"]) if rule["minimized"] or not rank]
    return [(rule["id"], rule["text"]) for rule in to_test] != [
        (rule["id"], rule["text"]) for rule in validation["rules"]
    ]
