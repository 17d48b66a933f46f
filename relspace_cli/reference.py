"""The reference page, from the commands, the config's schema and the glossary.

python -m relspace_cli.reference > docs/reference.md
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import typer
import typer.main

from relspace_cli.cli import ANALYSES, app
from relspace_cli.config.schema import Config
from relspace_cli.reports.glossary import OUTPUTS, SHEETS
from relspace_cli.reports.glossary.entries import Meaning, definitions

Schema = Mapping[str, Any]

_OPENING = """# Reference

[Commands](#commands), [config](#config) and [output](#output). This page is generated from the
code by `python -m relspace_cli.reference > docs/reference.md`, so make changes there."""
_CONFIG = """## Config

A YAML file. Paths are relative to it, and an unknown key is an error. Where a list of names is
expected, a single one needs no brackets."""
_OUTPUT = """## Output

Every analysis also brings [`report.html`](report.md) up to date. In a CSV file, shares run from 0
to 1, several names in a cell are joined by `; `, and an empty cell has no value or an infinite one.
A file with nothing to show may be absent. Each figure is written as `.png` and as `.svg`."""
_ORIGIN = {
    "format": "The version of the file's layout: 1.",
    "version": "The version of relspace.",
    "synthetic": "A `.truth.json` beside the table marks it as simulated.",
    "table_rows": "The table's data rows.",
    "used_rows": "Those that pass `data.where` and have an outcome, a subject and a cohort.",
    "left_out": "The rows that lack one of those three, by column.",
    "data_sha256": "A hash of the values read, whatever the file's format.",
    "used_sha256": "A hash of which rows were used.",
    "covariates_sha256": "A hash of the excluded columns that `validate` names, if any.",
    "controls_sha256": "A hash of the file of negative controls, if there is one.",
    "config": "The config, with every default filled in.",
}
_SHAPES = {"Condition": "[condition](#a-condition)", "Range": "`{min, max}`"}
_SHAPES["WrittenRule"] = "`{conditions}`, a list of [conditions](#a-condition)"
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
    yield "### Analyses"
    yield f"These all take the same arguments: {', '.join(f'`{name}`' for name in ANALYSES)}."
    yield _parameters(commands[next(iter(ANALYSES))])
    for name, command in commands.items():
        if name not in ANALYSES:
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
    yield _table(("Field", "Meaning"), ((f"`{name}`", text) for name, text in _ORIGIN.items()))
    described: dict[int, str] = {}
    for outputs in OUTPUTS:
        yield f"### From `{outputs.command}`"
        figures = {f"{name}.png": about for name, about in outputs.figures.items()}
        if files := {**outputs.files, **figures}:
            yield _table(("File", "Content"), ((f"`{x}`", about) for x, about in files.items()))
        for name, sheet in outputs.sheets.items():
            yield f"#### `{name}`"
            if (first := described.setdefault(id(sheet.columns), name)) != name:
                yield f"{sheet.about} Its columns are those of `{first}`."
                continue
            links = (
                f" It also has the [{title}](#{title.replace(' ', '-')})."
                for title in (group.title.lower() for group in sheet.shared)
            )
            yield sheet.about + "".join(links)
            yield _columns(sheet.columns)
    shared = {group.title: group for sheet in SHEETS.values() for group in sheet.shared}
    for group in shared.values():
        yield from (f"### {group.title}", group.about, _columns(group.columns))


def _columns(columns: Mapping[str, Meaning]) -> str:
    rows = ((", ".join(f"`{x}`" for x in names), text) for names, text in definitions(columns))
    return _table(("Column", "Meaning"), rows)


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
