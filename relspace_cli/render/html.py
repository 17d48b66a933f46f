"""The report as one HTML file, which needs no other and makes no request."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from relspace_cli.render.numbers import typeset
from relspace_cli.render.report import SYNTHETIC, Report
from relspace_cli.runtime.console import printable

_TEMPLATES = Path(__file__).with_name("templates")
_LEAST_SCALE = 0.85  # text of 8 points is then 9 pixels high


def html_bytes(report: Report) -> bytes:
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("sort.js", "style.css"))
    said: set[str] = set()

    def is_new(text: str) -> bool:
        new = text not in said
        said.add(text)
        return new

    page = _template().render(
        report=report,
        is_new=is_new,
        synthetic=SYNTHETIC,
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
    environment.filters.update(
        marked=_marked,
        base64=_base64,
        typeset=typeset,
        least_width=_least_width,
        kind=lambda block: type(block).__name__,
    )
    return environment.get_template("report.html")


def _base64(content: bytes) -> Markup:
    return Markup(base64.b64encode(content).decode())


def _least_width(svg: bytes) -> int:
    """In pixels. A figure shrinks no further, or its text could not be read: it scrolls."""
    points = re.search(rb'<svg [^>]*?width="([\d.]+)pt"', svg)
    return int(_LEAST_SCALE * float(points[1]) * 4 / 3) if points else 0


def _visible(value: Any) -> Any:
    """Control characters in a user's text could reverse the words around it."""
    return printable(value) if type(value) is str else value


def _marked(text: str) -> Markup:
    """A declaration's `names` as code."""
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))
