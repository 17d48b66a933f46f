"""Notes, warnings and progress, all on standard error."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_log = logging.getLogger("relspace")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
SECONDS_BETWEEN_LOG_LINES = 5.0

# Called with the units of work done so far, and a few words on the state of the work.
Report = Callable[[float, str], None]


def printable(text: str) -> str:
    """Text in which control characters are spelled out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)


def note(message: str) -> None:
    """Tell the user something that `--quiet` hides."""
    _log.info(printable(message))


def warn(message: str) -> None:
    """Tell the user something that bears on the result."""
    _log.warning("Warning: %s", printable(message))


def duration_text(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(1, seconds):.0f} s"


class _StandardError(logging.Handler):
    """Looks the stream up at each line, since a live progress bar swaps it for its own."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()  # the steps of one run may each have the same thing to say

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() in self._said:
            return
        self._said.add(record.getMessage())
        print(record.getMessage(), file=sys.stderr, flush=True)


def start_logging(quiet: bool) -> None:
    """Show warnings and, unless quiet, notes and progress."""
    _log.handlers = [_StandardError()]
    _log.setLevel(logging.WARNING if quiet else logging.INFO)


def hide_python_warnings() -> None:
    """Libraries' warnings speak to programmers, who ask for them with -W or PYTHONWARNINGS."""
    logging.captureWarnings(not sys.warnoptions)  # to a logger that shows nothing


@contextmanager
def progress(label: str, total: float) -> Iterator[Report]:
    """A bar on a terminal; elsewhere a log line at the start and every few seconds."""
    if _log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        columns = (*Progress.get_default_columns(), TextColumn("{task.fields[state]}"))
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total, state="")
            yield lambda done, state: bar.update(task, completed=done, state=state)
        return

    note(label)
    last_line = time.monotonic()

    def report(done: float, state: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            note(f"{label}: {done / total:.0%} {state}".rstrip())

    yield report
