"""Results on standard output. Users' text is never read as markup."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from relspace_cli.render.blocks import Block, Caution, Finding, Grid, Section
from relspace_cli.render.report import SYNTHETIC, Answer, Report
from relspace_cli.runtime.console import printable

BRIEF_LINES = 35  # with the notes on standard error, a run fits 40
BRIEF_WIDTH = 80
_CUT = "The report has more."


def say(sentence: str = "", bold: bool = False) -> None:
    _print([_text(sentence, bold)])


def show(blocks: Iterable[Block]) -> None:
    """Figures are passed over."""
    _print(_pieces(blocks))


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str | list[str]]], left: Collection[int] = (0,)
) -> None:
    """Print a table. The columns in `left` hold text and may wrap. A list is a cell's lines."""
    _print([_table(header, rows, left)])


def plain_text(blocks: Iterable[Block]) -> str:
    """What `show` would print in a wide terminal that has no colours."""
    stream = io.StringIO()
    Console(file=stream, width=100, color_system=None).print(*_pieces(blocks), sep="\n")
    return stream.getvalue()


def show_briefly(report: Report, path: Path | None) -> None:
    """The report's first screen, cut to fit."""
    answers = [x._replace(blocks=[block for block in x.blocks if block]) for x in report.answers]
    opening = [_text(SYNTHETIC)] if report.synthetic else []
    ending = [_text(f"Report: {path}")] if path else []
    cut: list[Text] = []
    while True:
        pieces = [*opening, *(x for answer in answers for x in _answer(answer)), *cut, *ending]
        longest = max(answers, key=lambda answer: _height(_pieces(answer.blocks)), default=None)
        if _height(pieces) <= BRIEF_LINES or not longest or not longest.blocks:
            break
        answers[answers.index(longest)] = longest._replace(blocks=_shortened(longest.blocks))
        cut = [_text(_CUT)]
    _print(pieces)


def _answer(answer: Answer) -> list[RenderableType]:
    return [_text(answer.verdict, bold=True), *_pieces(answer.blocks), Text()]


def _shortened(blocks: Sequence[Block]) -> list[Block]:
    """Later findings go first, then other sentences, and the cautions last of all."""
    findings = [i for i, block in enumerate(blocks) if isinstance(block, Finding | Grid)]
    sentences = [i for i, block in enumerate(blocks) if isinstance(block, str)]
    last = (findings[1:] or sentences[1:] or range(len(blocks)))[-1]
    return [*blocks[:last], *blocks[last + 1 :]]


def _height(pieces: Iterable[RenderableType]) -> int:
    console = Console(width=min(Console().width, BRIEF_WIDTH))
    return sum(len(console.render_lines(piece)) for piece in pieces)


def _pieces(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case str() if block:
                yield _text(block)
            case Caution():
                yield _text(f"Beware: {block.text}")
            case Grid():
                yield _grid(block)
                if block.note:
                    yield _text(block.note)
                if block.more:
                    yield _text(f"{block.file} has {block.more:,} more.")
            case Finding():
                badges = "".join(f" [{badge.text}]" for badge in block.badges)
                yield _text(f"{block.name}  {block.text}{badges}".lstrip())
                for piece in _pieces(block.blocks):
                    yield Padding(piece, (0, 0, 0, 4), expand=False)
            case Section():
                yield from (Text(), _text(block.title, bold=True), *_pieces(block.blocks))


def _text(sentence: str, bold: bool = False) -> Text:
    return Text(printable(sentence), style="bold" if bold else "")


def _grid(grid: Grid) -> RenderableType:
    return _table(
        [heading.text for heading in grid.headings],
        ([cell.written for cell in row] for row in grid.rows),
        left=[i for i, heading in enumerate(grid.headings) if not heading.numeric],
    )


def _table(
    header: Sequence[str], rows: Iterable[Sequence[str | list[str]]], left: Collection[int]
) -> RenderableType:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        table.add_column(
            Text(printable(name)),
            justify="left" if position in left else "right",
            no_wrap=position not in left,
            overflow="fold",
        )
    for row in rows:
        cells = ([cell] if isinstance(cell, str) else cell for cell in row)
        table.add_row(*(Text("\n".join(map(printable, lines))) for lines in cells))
    return Padding(table, (1, 0), expand=False)


def _print(pieces: Iterable[RenderableType]) -> None:
    """A log keeps each sentence on one line, where a terminal wraps it."""
    console = Console()
    for piece in pieces:
        indented = isinstance(piece, Padding) and isinstance(piece.renderable, Text)
        if console.is_terminal or not (indented or isinstance(piece, Text)):
            console.print(piece)
        elif isinstance(piece, Padding):
            console.print(" " * piece.left, piece.renderable, sep="", soft_wrap=True)
        else:
            console.print(piece, soft_wrap=True)
