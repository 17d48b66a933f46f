"""From a YAML file and `--set` overrides to a checked config."""

import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from relspace_cli.config.base import ConfigSection
from relspace_cli.config.data import DataConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, quote
from relspace_cli.tables.text import read_text

Checked = TypeVar("Checked", bound=ConfigSection)

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000  # after aliases are expanded
_FILE_KEYS = ("path", "file")  # these must reach the file system as they were written

_REQUIRED = {
    "data": "Add a data section with path, outcome and subject.",
    "data.path": "Name the table, relative to the config file.",
    "data.outcome": "Name the column that holds the event or the clinical group.",
    "data.subject": "Name the column that says whose row it is, "
    "or write null if every row is a different person.",
}


def load_config(path: Path, overrides: Sequence[str] = ()) -> Config:
    """Read a config, then apply each `KEY=VALUE` override."""
    settings = _parse(read_text(path, MAX_BYTES)) or {}
    if not isinstance(settings, dict):
        raise UserError("this is not a config. Write keys and values, starting with 'data:'.")
    for override in overrides:
        _apply(override, settings)
    return checked(Config, settings)


def table_layout(
    sheet: str | None, encoding: str | None, delimiter: str | None, header_row: int | None
) -> dict[str, Any]:
    """The options that say how a table is written, checked as the keys of `data` are."""
    given = {"sheet": sheet, "encoding": encoding, "delimiter": delimiter, "header_row": header_row}
    try:
        return checked(DataConfig, {"path": "", "outcome": "", "subject": None, **given}).layout
    except UserError as error:
        raise UserError(str(error), "the options") from None


def checked(section: type[Checked], settings: dict[str, Any]) -> Checked:
    """Settings as a section of the config, or an error that names the first fault."""
    try:
        return section.model_validate(settings)
    except ValidationError as error:
        raise UserError(_message(error.errors()[0])) from None


def _parse(text: str, key: str = "") -> Any:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        return root and _plain(root, itertools.count(), key)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(
            f"line {line} is not valid YAML: {error.problem}. "
            "Indent with spaces, and check brackets and quotes."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise UserError("this is not a YAML config. Save it as plain text.") from None


def _plain(node: yaml.Node, values: Iterator[int], key: str | None = None) -> Any:
    """Scalars stay text until the schema types them: YAML reads the level NO as false.

    Only the value of a `key` can be null. In a list, null is the code or the genotype.
    """
    if next(values) > MAX_VALUES:
        raise UserError(f"it holds more than the limit of {MAX_VALUES:,} values. Shorten it.")
    if isinstance(node, yaml.ScalarNode):
        if key is not None and node.tag.endswith(":null"):
            return None
        return node.value if key in _FILE_KEYS else unicodedata.normalize("NFC", node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, values) for item in node.value]
    mapping = {}
    for key_node, value in node.value:
        name = str(_plain(key_node, values))
        if name in mapping:
            line = key_node.start_mark.line + 1
            raise UserError(f"line {line} repeats the key {quote(name)}. Keep one of them.")
        mapping[name] = _plain(value, values, name)
    return mapping


def _apply(override: str, settings: dict[str, Any]) -> None:
    key, equals, value = override.partition("=")
    if not equals:
        raise UserError(f"{quote(override)} has no value. Write rules.min_size=400.", "--set")
    *sections, name = key.strip().split(".")
    for section in sections:
        if not isinstance(settings.get(section), dict):
            settings[section] = {}
        settings = settings[section]
    try:
        settings[name] = _parse(value, name)
    except UserError as error:
        raise UserError(str(error), f"--set {key}") from None


def _message(error: ErrorDetails) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    key = "".join(parts).lstrip(".")
    if error["type"] == "missing":
        return f"{key} is required. {_REQUIRED.get(key, 'Add it.')}"
    if error["type"] == "value_error":
        return f"{key or 'top level'}: {error['ctx']['error']}"
    expected = {
        "model_type": "It should be keys and values",
        "dict_type": "It should be keys and values",
        "tuple_type": "It should be a list",
    }.get(error["type"], error["msg"].replace("Input", "It", 1))
    value = "null" if error["input"] is None else quote(error["input"])
    return f"{key}: {value} is not allowed. {expected}."
