"""Turning a file into bytes, and bytes into text."""

import gzip
import zlib
from pathlib import Path

import chardet

from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import warn

# A table has too little prose to tell one 8-bit encoding from another, so only one is offered.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_UTF8 = ("ascii", "utf-8", "UTF-8-SIG")
_ENOUGH_ASCII = 4096
NAME_THE_ENCODING = "data.encoding, or --encoding in init and predict"
_MEND_A_TABLE = f"set {NAME_THE_ENCODING}"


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


def encoding_of(content: bytes, path: Path, mend: str = _MEND_A_TABLE) -> str:
    """`mend` is what the user can do about a wrong answer."""
    examined = _ENOUGH_ASCII if content.isascii() else len(content) + 1
    found = chardet.detect(content, max_bytes=examined, include_encodings=_ENCODINGS)
    encoding = found["encoding"] or "UTF-8-SIG"  # it names none for text with many control codes
    if encoding not in _UTF8:
        warn(f"{path.name} is not UTF-8, and is read as {encoding}. If that is wrong, {mend}.")
    return encoding


def as_utf8(content: bytes, path: Path, encoding: str | None) -> bytes:
    """A table's text in UTF-8 with no byte-order mark."""
    codec = encoding or encoding_of(content, path)
    if not encoding and codec in ("ascii", "utf-8"):  # a copy would double the memory
        return content
    return _decoded(content, codec, path, _MEND_A_TABLE).encode()


def read_text(path: Path, max_bytes: int) -> str:
    content, mend = read_bytes(path, max_bytes), "save it as UTF-8"
    return _decoded(content, encoding_of(content, path, mend), path, mend)


def _decoded(content: bytes, encoding: str, path: Path, mend: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        name = encoding.removesuffix("-SIG")
        raise UserError(
            f"this is not a text file in {name}. If it is text, {mend}.", path
        ) from None
