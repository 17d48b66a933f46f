"""The options that several commands have."""

from typing import Annotated

import typer

Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.  [default: all]")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
TableSeed = Annotated[int, typer.Option(min=0, help="The same seed gives the same table.")]
