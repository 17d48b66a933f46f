"""Reading a report without a browser."""

import base64
import html
import re
from xml.etree import ElementTree

import docx


def source(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def sections(folder):
    """The words of each section by its id, in order."""
    found = re.findall('<section id="(.*?)">(.*?)</section>', source(folder), re.DOTALL)
    return {name: words(markup) for name, markup in found}


def everything(folder):
    return words(source(folder).partition("<body>")[2].partition("<script>")[0])


def word_text(folder):
    document = docx.Document(folder / "findings.docx")
    cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
    return " ".join(" ".join(x.text for x in (*document.paragraphs, *cells)).split())


def pictures(folder):
    return [base64.b64decode(x) for x in re.findall('svg\\+xml;base64,(.*?)"', source(folder))]


def labels(svg):
    """The text of a figure, which must be well-formed XML."""
    return " ".join(
        "".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")
    )
