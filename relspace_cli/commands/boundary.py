"""The one place where faults become messages and exit codes."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import typer

from relspace_cli.errors import UserError
from relspace_cli.runtime.console import hide_python_warnings, printable, start_logging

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


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Let a run finish and save its results, whatever becomes of its standard output and error.

    A reader that has seen enough, such as `head`, is no fault. A full disk is reported at the end.
    """
    hide_python_warnings()
    output = _Stream(sys.stdout)
    sys.stdout, sys.stderr = output, _Stream(sys.stderr)
    try:
        yield
    except SystemExit as end:
        output.flush()
        if end.code or output.fault is None or isinstance(output.fault, BrokenPipeError):
            raise
        print(
            f"Error: standard output: cannot write there: {output.fault.strerror}. "
            "The result files are saved.",
            file=sys.stderr,
        )
        raise SystemExit(BAD_INPUT) from None


class _Stream:
    """A standard stream that discards what it cannot write, and keeps the fault."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or Path(os.devnull).open("w")  # noqa: SIM115
        self.fault: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.fault = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
