"""Which of a folder's results belong together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from relspace_cli.config.schema import Config
from relspace_cli.results.folder import FORMAT
from relspace_cli.results.table import Document
from relspace_cli.results.unlisted import read_object

# Keys of `data` that change no result, or whose effect the hash of the values covers.
_FILE_KEYS = ("labels", "path", "sheet", "decimal", "date_format", "encoding", "delimiter")
_ORIGIN = {"format", "version", "config", "data_sha256", "table_rows", "used_rows", "left_out"}


@dataclass
class Gathered:
    """Both are by the name of the JSON file."""

    documents: dict[str, Document] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # the reason


def gather(
    folder: Path, settings: Mapping[str, Sequence[str]], config: Config, origin: Document
) -> Gathered:
    """The results that come from the current data and config.

    `settings` has the sections of the config that bear on each result.
    """
    gathered = Gathered()
    paths = {name: folder / f"{name}.json" for name in settings}
    stored = {name: _read(path) for name, path in paths.items() if path.exists()}
    for name, document in stored.items():
        if document is None:
            gathered.left_out[name] = "its file cannot be read"
        elif reason := _difference(document, settings[name], config, origin):
            gathered.left_out[name] = reason
        elif name == "validation" and _replaced(document, stored.get("rules")):
            gathered.left_out[name] = "the rules that it tested have since been replaced"
        else:
            gathered.documents[name] = document
    return gathered


def _read(path: Path) -> Document | None:
    document = read_object(path)
    return document if document.keys() >= _ORIGIN else None


def _difference(
    stored: Document, sections: Sequence[str], config: Config, origin: Document
) -> str | None:
    if stored["format"] > FORMAT:
        return "a newer version of relspace wrote it"
    if changed := list(_changed_keys(stored["config"], sections, config)):
        return f"it was run with other settings ({', '.join(changed)})"
    hashes = ["data_sha256", "used_sha256"]
    if "antigens" in sections:
        hashes.append("controls_sha256")
    if "validate" in sections and "covariates_sha256" in stored:
        hashes.append("covariates_sha256")
    if any(stored.get(name) != origin[name] for name in hashes):
        return "it comes from other data"
    return None


def _changed_keys(then: Document, sections: Sequence[str], config: Config) -> Iterator[str]:
    """An earlier release lacked some keys, and had other defaults. Neither is the user's change."""
    now = config.model_dump(mode="json", by_alias=True)
    written = config.model_dump(mode="json", by_alias=True, exclude_unset=True)
    unusual = config.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    earlier_release = _lacks_keys(then, now)
    if then["seed"] != now["seed"]:
        yield "seed"
    for section in ("data", *sections):
        for key, value in now[section].items():
            if section == "data" and key in _FILE_KEYS:
                continue
            if key not in then[section]:
                changed = key in unusual.get(section, {})
            elif earlier_release:
                asked = written.get(section, {})
                changed = key in asked and not _agrees(asked[key], then[section][key])
            else:
                changed = then[section][key] != value
            if changed:
                yield f"{section}.{key}"


def _lacks_keys(then: Document, now: Document) -> bool:
    sections = (name for name, keys in now.items() if isinstance(keys, dict))
    return any(now[name].keys() - then.get(name, {}).keys() for name in sections)


def _agrees(asked: object, stored: object) -> bool:
    """Of a group of keys, only those that the user wrote count."""
    if isinstance(asked, dict) and isinstance(stored, dict):
        return all(stored.get(key) == value for key, value in asked.items())
    return asked == stored


def _replaced(validation: Document, mined: Document | None) -> bool:
    if mined is None or mined["format"] > FORMAT or validation["config"]["validate"]["rules"]:
        return False
    to_test = [rule for rank, rule in enumerate(mined["rules"]) if rule["minimized"] or not rank]
    return [(rule["id"], rule["text"]) for rule in to_test] != [
        (rule["id"], rule["text"]) for rule in validation["rules"]
    ]
