"""The report as one HTML file, which needs no other and makes no request."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from relspace_cli.render.report import Report
from relspace_cli.runtime.console import printable

_TEMPLATES = Path(__file__).with_name("templates")


def html_bytes(report: Report) -> bytes:
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("sort.js", "style.css"))
    page = _template().render(
        report=report,
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        style=Markup(style),
    )
    return page.encode(errors="backslashreplace")  # a file's name need not be valid Unicode


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(marked=_marked, base64=_base64, kind=lambda x: type(x).__name__)
    return environment.get_template("report.html")


def _base64(content: bytes) -> Markup:
    return Markup(base64.b64encode(content).decode())


def _visible(value: Any) -> Any:
    """Control characters in a user's text could reverse the words around it."""
    return printable(value) if type(value) is str else value


def _marked(text: str) -> Markup:
    """A declaration's `names` as code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))
