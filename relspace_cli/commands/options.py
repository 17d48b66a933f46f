"""The options that several commands have."""

from typing import Annotated

import typer

Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file that it wrote before.")]
TableSeed = Annotated[int, typer.Option(min=0, help="The same seed gives the same table.")]

# How a table is written, for the commands that are given one in place of a config.
Encoding = Annotated[
    str | None, typer.Option(help="The table's encoding, such as cp1250.  [default: detected]")
]
Delimiter = Annotated[
    str | None,
    typer.Option(help="What separates its cells, such as ';' or tab.  [default: detected]"),
]
HeaderRow = Annotated[
    int | None, typer.Option(min=1, help="The row that names its columns.  [default: detected]")
]
