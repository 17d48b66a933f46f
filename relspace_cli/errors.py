"""The one error that users can mend, and helpers that word it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class UserError(ValueError):
    """Bad config or data. The message names the key or column, the value and the mend.

    `file` is where the fault lies; left out, it is the config of the running command.
    """

    def __init__(self, message: str, file: Path | str | None = None) -> None:
        super().__init__(message)
        self.file = file


@contextmanager
def cannot_write(folder: Path) -> Iterator[None]:
    """Report a full disk, or a folder that may not be written to."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"cannot write there: {error.strerror}. Earlier results are unchanged. "
            "Free some space or choose another --out.",
            folder,
        ) from None


@contextmanager
def config_key(key: str) -> Iterator[None]:
    """Name the config key behind any fault found inside the block."""
    try:
        yield
    except UserError as error:
        raise error if error.file else UserError(f"{key}: {error}") from None


def quote(value: object, limit: int = 60) -> str:
    """A user's value, quoted and cut to a length that suits a message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listing(values: Iterable[object], limit: int = 8) -> str:
    """The first few values, quoted."""
    items = list(values)
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(quote(item) for item in items[:limit]) + more


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence offering the choice nearest to a name that was not found."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {quote(by_folded[nearest[0]])}?"
    return f"Choose from {listing(by_folded.values(), limit=12)}."
