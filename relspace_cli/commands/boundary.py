"""The one place where faults become messages and exit codes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from relspace_cli.errors import UserError
from relspace_cli.runtime.console import printable, start_logging

BAD_INPUT = 2


@contextmanager
def error_boundary(config: Path | None = None, quiet: bool = False) -> Iterator[None]:
    start_logging(quiet)
    try:
        yield
    except UserError as error:
        source = error.file or config
        print(
            printable(f"Error: {source}: {error}" if source else f"Error: {error}"), file=sys.stderr
        )
        raise typer.Exit(BAD_INPUT) from None
