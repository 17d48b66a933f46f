"""What is said of `encode`."""

from collections.abc import Iterator

from relspace_cli.panels.input_view import flow, input_methods
from relspace_cli.render.numbers import counted
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document, Table, number, text

CODES = Table(
    "codes.csv",
    "Every data row, in order. Spreadsheets round values of more than 15 digits, so import long "
    "codes as text.",
    {"<code>": number("The row's value in that code; empty if it is not analysed.")},
)
PAIRS = Table(
    "pairs.csv",
    "The points of the relational space.",
    {
        "pairing": text("How values were paired: `sorted`, `random` or `self`."),
        "group": text("The clinical group."),
        "value_<code>": number("The point's coordinate in that code."),
        "row_<code>": number("The data row that gave it."),
    },
)


def summary(document: Document) -> Summary:
    source = "derived from frequency order" if document["derived"] else "of the config"
    return Summary(
        f"Encoded {counted(document['input']['rows'], 'row')} with the codes {source}.",
        [
            f"Code {code}, most significant bit first: {', '.join(antigens)}."
            for code, antigens in document["codes"].items()
        ],
        ["Sorted pairs draw groups apart even in noise. To test them, run relational-classify."],
    )


def methods(document: Document) -> Iterator[str]:
    yield from input_methods(document)
    yield f"Calls were encoded as {counted(len(document['codes']), 'binary code')}."


VIEW = View(
    "Codes",
    summary,
    lambda document: ["Each code reads a row's calls as a binary number."],
    methods,
    flow,
    [CODES, PAIRS],
    figures={
        "relational-space": "The three pairings in the first two codes. A larger mark stands for "
        "several points."
    },
    files={"codes.json": "The `codes`, and whether they were `derived` from frequency order."},
    leads=lambda documents: len(documents) == 1,
)
