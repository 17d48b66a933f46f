"""The findings, their tables and the methods as a Word file, to paste into a manuscript."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from relspace_cli.render.blocks import Block, Caution, Finding, Grid, Section
from relspace_cli.render.numbers import typeset
from relspace_cli.render.report import SYNTHETIC, Report
from relspace_cli.runtime.console import printable

_PAGE = (Cm(21), Cm(29.7))
_TABLE_WIDTH, _LETTER, _PADDING = 25.7, 0.175, 0.45  # in cm, at 9 points
_LONGEST_LINE = 45  # letters in a cell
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
    document.add_heading("Methods", 2)
    _add(document, report.methods)
    document.add_heading("References", 2)
    _add(document, report.references)
    if report.manuscript_tables:
        page = document.add_section()
        page.orientation = WD_ORIENT.LANDSCAPE
        page.page_width, page.page_height = _PAGE[::-1]
    for number, grid in enumerate(report.manuscript_tables, start=1):
        caption = document.add_paragraph()
        caption.paragraph_format.page_break_before = number > 1
        _write(caption, f"Table {number}. {grid.title}", bold=True)
        _add_grid(document, grid)
    stream = io.BytesIO()
    document.save(stream)
    return _undated(stream)


def _blank() -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.page_width, page.page_height = _PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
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
    lines = [[typeset(heading.text) for heading in grid.headings]]
    lines += [[typeset(cell.written) for cell in row] for row in grid.rows]
    table = document.add_table(0, len(grid.headings), "Table Grid")
    table.autofit = False
    for column, width in zip(table.columns, _widths(lines), strict=True):
        column.width = Cm(width)
    for number, line in enumerate(lines):
        for cell, heading, text in zip(table.add_row().cells, grid.headings, line, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(_safe(text)).font.size = Pt(9)
            paragraph.runs[0].bold = not number
            if heading.numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    # python-docx has no setting for these: keep each row whole, and repeat the headings.
    for number, row in enumerate(document.element.xpath("(.//w:tbl)[last()]/w:tr")):
        properties = OxmlElement("w:trPr")
        properties.append(OxmlElement("w:cantSplit"))
        if not number:
            properties.append(OxmlElement("w:tblHeader"))
        row.insert(0, properties)
    about = f"{grid.about} {grid.note}".replace("`", "").rstrip()
    more = f" {grid.file} has {grid.more:,} more rows." if grid.more else ""
    document.add_paragraph().add_run(_safe(about + more)).font.size = Pt(9)


def _widths(lines: Sequence[Sequence[str]]) -> list[float]:
    """Each column has room for its longest word or interval, and the rest goes to longer cells."""
    least, wanted = [], []
    for heading, *cells in zip(*lines, strict=True):
        words = [word for text in (heading, *cells) for word in text.split(" ")]
        least.append(min(max(map(len, words)) + 1, _LONGEST_LINE))
        wanted.append(max(least[-1], min(max(map(len, cells), default=0), _LONGEST_LINE)))
    room = (_TABLE_WIDTH - _PADDING * len(least)) / _LETTER
    share = min(1, max(0, room - sum(least)) / max(1, sum(wanted) - sum(least)))
    return [_PADDING + _LETTER * (x + share * (y - x)) for x, y in zip(least, wanted, strict=True)]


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
