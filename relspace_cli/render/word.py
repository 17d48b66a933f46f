"""The findings, their tables and the methods as a Word file, to paste into a manuscript."""

import io
import re
import zipfile
from collections.abc import Iterable

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from relspace_cli.render.blocks import Block, Caution, Finding, Grid, Section
from relspace_cli.render.numbers import typeset
from relspace_cli.render.report import SYNTHETIC, Report
from relspace_cli.runtime.console import printable

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def word_bytes(report: Report) -> bytes:
    document = _blank()
    document.core_properties.title = _safe(report.title)[:255]
    document.add_heading(_safe(report.title), 1)
    if report.synthetic:
        _write(document.add_paragraph(), SYNTHETIC, bold=True)
    for answer in report.answers:
        document.add_heading(_safe(answer.topic), 2)
        _write(document.add_paragraph(), answer.verdict, bold=True)
        _add(document, answer.blocks)
    for number, grid in enumerate(report.manuscript_tables, start=1):
        caption = document.add_paragraph()
        caption.paragraph_format.keep_with_next = True
        caption.paragraph_format.space_before = Pt(18)
        _write(caption, f"Table {number}. {grid.title}", bold=True)
        _add_grid(document, grid)
    document.add_heading("Methods", 2)
    _add(document, report.methods)
    document.add_heading("References", 2)
    _add(document, report.references)
    stream = io.BytesIO()
    document.save(stream)
    return _undated(stream)


def _blank() -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.left_margin = page.right_margin = Cm(2)
    for heading in ("Heading 1", "Heading 2"):
        document.styles[heading].font.color.rgb = RGBColor(0, 0, 0)
    return document


def _add(document: Document, blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case str() if block:
                _write(document.add_paragraph(), typeset(block))
            case Caution():
                _write(document.add_paragraph(), f"Beware: {typeset(block.text)}")
            case Grid():
                _add_grid(document, block)
            case Finding():
                paragraph = document.add_paragraph()
                name = f"{block.name}: " if block.name else ""
                _write(paragraph, name + typeset(block.text), bold=True)
                _write(paragraph, "".join(f" ({badge.text})" for badge in block.badges))
                _add(document, block.blocks)
            case Section():
                _add(document, block.blocks)


def _add_grid(document: Document, grid: Grid) -> None:
    lines = [[heading.text for heading in grid.headings]]
    lines += [[typeset(cell.written) for cell in row] for row in grid.rows]
    table = document.add_table(0, len(grid.headings), "Table Grid")
    for number, line in enumerate(lines):
        for cell, heading, text in zip(table.add_row().cells, grid.headings, line, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(_safe(text)).font.size = Pt(9)
            paragraph.runs[0].bold = not number
            if heading.numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    about = f"{grid.about} {grid.note}".replace("`", "").rstrip()
    more = f" {grid.file} has {grid.more:,} more rows." if grid.more else ""
    document.add_paragraph().add_run(_safe(about + more)).font.size = Pt(9)


def _write(paragraph: Paragraph, text: str, bold: bool = False) -> None:
    paragraph.add_run(_safe(text)).bold = bold


def _safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def _undated(archive: io.BytesIO) -> bytes:
    """Without the time of writing, so that the same results give the same file."""
    stream = io.BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return stream.getvalue()
