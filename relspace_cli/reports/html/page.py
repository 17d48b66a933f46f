"""Putting the report together."""

import base64
import hashlib
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import jinja2
from markupsafe import Markup, escape

from relspace_cli.reports.glossary import OUTPUTS
from relspace_cli.reports.glossary.entries import definitions
from relspace_cli.reports.html.cards import rule_cards
from relspace_cli.reports.html.flow import flows
from relspace_cli.reports.html.methods import paragraphs
from relspace_cli.reports.html.results import DAMAGE, SOURCES, Document, Results, gather
from relspace_cli.reports.html.sections import section
from relspace_cli.reports.html.verdicts import verdicts
from relspace_cli.runtime.console import printable

REPORT = "report.html"
_TEMPLATES = Path(__file__).with_name("templates")


def report_bytes(folder: Path, title: str, current: Document) -> bytes:
    """`current` says where the latest run came from. Results that differ from it are left out."""
    results = gather(folder, current)
    try:
        content = _content(results)
    except DAMAGE:  # somebody has edited a file: find out whose, and go on without it
        for name, document in [*results.documents.items()]:
            try:
                _content(Results(folder, current, {name: document}))
            except DAMAGE:
                results.leave_out(name)
        content = _content(results)
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("sort.js", "style.css"))
    page = _template().render(
        title=title,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
        **content,
    )
    return page.encode(errors="backslashreplace")  # a file's name need not be valid Unicode


def _content(results: Results) -> dict[str, Any]:
    folder, documents, current = results.folder, results.documents, results.current
    synthetic = any(document["synthetic"] for document in (current, *documents.values()))
    commands = {SOURCES[name].command for name in documents}
    sheets = {
        name: sheet
        for outputs in OUTPUTS
        if outputs.command in commands
        for name, sheet in outputs.sheets.items()
        if (folder / name).exists()
    }
    sections = (section(folder, *named) for named in documents.items())
    return {
        "table": PureWindowsPath(current["config"]["data"]["path"]).name,  # either kind of slash
        "current": current,
        "synthetic": synthetic,
        "verdicts": list(verdicts(documents)),
        "left_out": {SOURCES[name].command: why for name, why in results.left_out.items()},
        "flows": flows(documents),
        "cards": rule_cards(folder, documents["validation"]) if "validation" in documents else [],
        "sections": [shown for shown in sections if shown.blocks],
        "sheets": sheets,
        "shared": {group.title: group for sheet in sheets.values() for group in sheet.shared},
        "methods": paragraphs(documents, synthetic),
    }


def _template() -> jinja2.Template:
    """Compiling takes longer than all the rest, so its result is kept in the user's own cache."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(marked=_marked, definitions=definitions)
    try:
        environment.bytecode_cache = jinja2.FileSystemBytecodeCache(pattern="relspace-%s.cache")
        return environment.get_template("report.html")
    except (OSError, RuntimeError):  # there is no safe folder to keep it in
        environment.bytecode_cache = None
        return environment.get_template("report.html")


def _visible(value: Any) -> Any:
    """Control characters in a user's text could reverse the words around it."""
    return printable(value) if type(value) is str else value


def _marked(text: str) -> Markup:
    """The glossary's `names` as code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))
