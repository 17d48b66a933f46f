"""Turning a file into bytes, and bytes into text."""

import gzip
import zlib
from pathlib import Path

import chardet

from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import warn

# A table has too little prose to tell one 8-bit encoding from another, so only one is offered.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_UTF8 = ("ascii", "utf-8", "UTF-8-SIG")
NAME_THE_ENCODING = "data.encoding, or --encoding in init and predict"


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    try:
        if path.stat().st_size <= max_bytes:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
                content = stream.read(max_bytes + 1)
            if len(content) <= max_bytes:
                return content
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError("this is not a whole gzip file. Copy or pack it again.", path) from None
    except OSError as error:
        raise UserError(f"cannot read it: {error.strerror}. Check the path.", path) from None
    raise UserError(f"it is larger than the limit of {max_bytes / 1e6:,.0f} MB.", path)


def unreadable(error: Exception, path: Path) -> UserError:
    return UserError(
        f"cannot read it as the format that its name gives: {quote(error, 80)}. "
        "Save the table alone, with no password, or as CSV.",
        path,
    )


def encoding_of(content: bytes, path: Path, mend: str) -> str:
    """`mend` is what the user can do about a wrong answer."""
    encoding = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise UserError(f"this is not a text file in UTF-8, UTF-16 or Windows-1252. {mend}", path)
    if encoding not in _UTF8:
        warn(f"{path.name} is not UTF-8, and is read as {encoding}. Are its letters wrong? {mend}")
    return encoding


def table_encoding(content: bytes, path: Path) -> str:
    return encoding_of(content, path, f"Name its encoding with {NAME_THE_ENCODING}.")


def as_utf8(content: bytes, path: Path, encoding: str | None) -> bytes:
    """A table's text in UTF-8 with no byte-order mark."""
    codec = encoding or table_encoding(content, path)
    if not encoding and codec in ("ascii", "utf-8"):  # a copy would double the memory
        return content
    try:
        return content.decode(codec).removeprefix("\ufeff").encode()
    except UnicodeError:
        raise UserError(f"it is not {quote(codec)}. Check {NAME_THE_ENCODING}.", path) from None


def read_text(path: Path, max_bytes: int) -> str:
    content = read_bytes(path, max_bytes)
    return content.decode(encoding_of(content, path, "Save it as UTF-8."))
