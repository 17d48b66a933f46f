"""Results on standard output. Users' text is never read as markup."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from relspace_cli.render.blocks import Block, Caution, Finding, Grid, Section
from relspace_cli.runtime.console import printable


def show(blocks: Iterable[Block]) -> None:
    """Figures are passed over."""
    for block in blocks:
        match block:
            case str() if block:
                say(block)
            case Caution():
                say(f"Beware: {block.text}")
            case Grid():
                _show_grid(block)
            case Finding():
                badges = "".join(f" [{badge.text}]" for badge in block.badges)
                say(f"{block.name}  {block.text}{badges}".lstrip())
                show(block.blocks)
            case Section():
                say()
                say(block.title, bold=True)
                show(block.blocks)


def _show_grid(grid: Grid) -> None:
    show_table(
        [heading.text for heading in grid.headings],
        ([f"{cell.text} {cell.interval}".rstrip() for cell in row] for row in grid.rows),
        left=[i for i, heading in enumerate(grid.headings) if not heading.numeric],
    )
    if grid.more:
        say(f"{grid.file} has {grid.more:,} more.")


def say(sentence: str = "", bold: bool = False) -> None:
    console = Console()
    text = Text(printable(sentence), style="bold" if bold else "")
    console.print(text, soft_wrap=not console.is_terminal)  # a log keeps each sentence on one line


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str | list[str]]], left: Collection[int] = (0,)
) -> None:
    """Print a table. The columns in `left` hold text and may wrap. A list is a cell's lines."""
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
    console = Console()
    console.print()
    console.print(table)
    console.print()
