"""Results on standard output. Users' text is never read as markup."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from relspace_cli.runtime.console import printable
from relspace_cli.study.rule import Rule


def say(sentence: str = "", bold: bool = False) -> None:
    console = Console()
    text = Text(printable(sentence), style="bold" if bold else "")
    console.print(text, soft_wrap=not console.is_terminal)  # a log keeps each sentence on one line


def say_rule(name: str, rule: Rule) -> None:
    """A rule that is too long for a terminal gets a line for each condition."""
    line, console = f"{name:<3} {rule}", Console()
    if console.is_terminal and Text(line).cell_len > console.width:
        for i, condition in enumerate(rule.conditions):
            say(f"    and {condition}" if i else f"{name:<3} {condition}")
    else:
        say(line)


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
