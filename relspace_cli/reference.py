"""The reference page, from the commands, the config's schema and each analysis's view.

python -m relspace_cli.reference > docs/reference.md
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import typer
import typer.main

from relspace_cli.analyses import ANALYSES
from relspace_cli.cli import app
from relspace_cli.commands.predict_columns import GROUP_PERFORMANCE, PREDICTIONS
from relspace_cli.config.schema import Config
from relspace_cli.results.origin import FIELDS
from relspace_cli.results.table import Table
from relspace_cli.rules.validation.performance_view import PERFORMANCE

Schema = Mapping[str, Any]
Described = dict[tuple[str, str], str]  # the first file to have a column's name and meaning
_FEWEST_REPEATED = 5

_OPENING = """# Reference

[Commands](#commands), [config](#config) and [output](#output). This page is generated from the
code by `python -m relspace_cli.reference > docs/reference.md`, so make changes there."""
_CONFIG = """## Config

A YAML file. Paths are relative to it, and an unknown key is an error. Where a list of names is
expected, a single one needs no brackets."""
_OUTPUT = """## Output

Every analysis also brings `report.html` up to date, and once there is a finding, `findings.docx`:
the findings, their tables and the methods, for a manuscript. In a CSV file, shares run from 0
to 1, several names in a cell are joined by `; `, and an empty cell has no value or an infinite one.
A file with nothing to show may be absent. Each figure is written as `.png` and as `.svg`."""
_SHAPES = {"Condition": "[condition](#a-condition)", "Range": "`{min, max}`"}
_SHAPES["WrittenRule"] = "`{conditions}`, a list of [conditions](#a-condition)"
_SHAPES["LongConfig"] = "`{sample, antigen, reading, replicates}`"
_TYPES = {
    "string": "text",
    "integer": "whole number",
    "number": "number",
    "boolean": "`true` or `false`",
    "null": "`null`",
}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def reference() -> str:
    return "\n\n".join([_OPENING, *_commands(), *_config(), *_output()]) + "\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, *rows)]
    lines.insert(1, " | ".join(["---"] * len(header)))
    return "\n".join(f"| {line} |" for line in lines)


def _commands() -> Iterator[str]:
    commands = dict(_leaves(typer.main.get_command(app)))
    yield "## Commands"
    yield _table(("Command", "Purpose"), ((f"`{x}`", y.help) for x, y in commands.items()))
    yield (
        "`relspace --install-completion` sets up completion in bash, zsh, fish or PowerShell, and "
        "`relspace --version` shows the version."
    )
    alike = ["run", *(analysis.command for analysis in ANALYSES)]
    yield "### Analyses"
    yield f"These all take the same arguments: {_names(alike)}."
    yield _parameters(commands[alike[0]])
    for name, command in commands.items():
        if name not in alike:
            yield f"### `relspace {name}`"
            yield _parameters(command)


def _leaves(command: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _leaves(inner, f"{name} {word}".strip())


def _parameters(command: Any) -> str:
    rows = []
    for parameter in command.params:
        name = parameter.opts[0]
        if parameter.param_type_name == "argument":
            name = parameter.metavar or name.upper()
        elif not parameter.is_flag:
            usage, _ = parameter.get_help_record(typer.Context(command))
            choices = re.search(r"\w+(\|\w+)+", usage)
            name += f" {choices[0] if choices else parameter.metavar or parameter.name.upper()}"
        meaning, _, default = (parameter.help or "").removesuffix("]").partition("  [default: ")
        if parameter.required:
            default = "required"
        elif parameter.default is not None and not parameter.is_flag:
            default = str(parameter.default)
        rows.append((f"`{name}`", default.replace("<", "&lt;"), meaning))
    return _table(("Argument", "Default", "Meaning"), rows)


def _config() -> Iterator[str]:
    schema = Config.model_json_schema()
    models, defaults = schema["$defs"], _defaults()
    header = ("Key", "Values", "Default", "Meaning")
    sections = {key: _model(x) for key, x in schema["properties"].items() if "$ref" in x}
    plain = {key: x for key, x in schema["properties"].items() if key not in sections}
    yield _CONFIG
    yield _table(header, _keys({"properties": plain}, defaults, models))
    for name, model in sections.items():
        yield f"### `{name}`"
        yield _table(header, _keys(models[model], defaults[name], models))
    yield "### A condition"
    yield " ".join(models["Condition"]["description"].split())
    rows = _keys(models["Condition"], {}, models)
    yield _table(("Key", "Values", "Meaning"), ((key, x, y) for key, x, _, y in rows))


def _defaults() -> Schema:
    config = Config.model_validate({"data": {"path": "", "outcome": "", "subject": None}})
    return config.model_dump(mode="json", by_alias=True)


def _model(field: Schema) -> str:
    return field["$ref"].rpartition("/")[2]


def _keys(
    model: Schema, defaults: Schema, models: Schema, prefix: str = ""
) -> Iterator[tuple[str, str, str, str]]:
    for key, field in model["properties"].items():
        if "$ref" in field:
            yield from _keys(models[_model(field)], defaults[key], models, f"{prefix}{key}.")
            continue
        default = "`" + json.dumps(defaults.get(key)).strip('"') + "`"
        if key in model.get("required", ()):
            default = "required"
        yield f"`{prefix}{key}`", _values(field), default, field.get("description", "")


def _values(field: Schema) -> str:
    if "$ref" in field:
        return _SHAPES[_model(field)]
    if "anyOf" in field:
        return "; ".join(map(_values, field["anyOf"]))
    if "enum" in field or "const" in field:
        return ", ".join(f"`{value}`" for value in field.get("enum") or [field["const"]])
    if field["type"] == "array":
        return f"list of {_values(field['items'])}"
    if field["type"] == "object":
        return f"for each name, {_values(field['additionalProperties'])}"
    bounds = [f" {sign} {field[key]:,g}" for key, sign in _BOUNDS.items() if key in field]
    return _TYPES[field["type"]] + " and".join(bounds)


def _output() -> Iterator[str]:
    yield _OUTPUT
    yield "Every JSON result has these fields:"
    yield _table(("Field", "Meaning"), ((f"`{name}`", text) for name, text in FIELDS.items()))
    described: Described = {}
    for analysis in ANALYSES:
        view = analysis.view
        files = {**view.files, **{f"{name}.png": about for name, about in view.figures.items()}}
        yield f"### From `{analysis.command}`"
        yield _table(("File", "Content"), ((f"`{x}`", about) for x, about in files.items()))
        for table in view.tables:
            yield from _columns(table, described)
    yield "### From `predict`"
    yield from _columns(PREDICTIONS, {})
    yield from _columns(GROUP_PERFORMANCE, {})
    yield from _columns(PERFORMANCE, described)


def _columns(table: Table, described: Described) -> Iterator[str]:
    """A run of columns that an earlier table has described is only named."""
    earlier: dict[str, list[str]] = {}
    for name, column in table.columns.items():
        if (first := described.setdefault((name, column.meaning), table.file)) != table.file:
            earlier.setdefault(first, []).append(name)
    repeated = {file: names for file, names in earlier.items() if len(names) >= _FEWEST_REPEATED}
    meanings: dict[str, list[str]] = {}
    for name, column in table.columns.items():
        if not any(name in names for names in repeated.values()):
            meanings.setdefault(column.meaning, []).append(name)
    meanings |= {f"As in `{file}`.": names for file, names in repeated.items()}
    yield from (f"#### `{table.file}`", table.about)
    yield _table(("Column", "Meaning"), ((_names(names), x) for x, names in meanings.items()))


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
