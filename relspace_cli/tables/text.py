"""Turning a file into bytes, and bytes into text."""

import gzip
import zlib
from pathlib import Path

import charset_normalizer

from relspace_cli.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_TEXT = "this is not a text file. Save it as UTF-8 text or CSV."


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


def as_utf8(content: bytes, path: Path) -> bytes:
    """Text saved as UTF-8, UTF-16 or Windows-1252, in UTF-8 with no byte-order mark."""
    if not content.isascii():  # which needs no decoding, and so no copy
        match = charset_normalizer.from_bytes(
            content, cp_isolation=ENCODINGS, threshold=9, preemptive_behaviour=False
        ).best()
        if match is None:
            raise UserError(_NOT_TEXT, path)
        if match.bom or match.encoding != "utf_8":
            content = str(match).removeprefix("\ufeff").encode()
    if content[:4096].count(0) > 8:
        raise UserError(_NOT_TEXT, path)
    return content


def read_text(path: Path, max_bytes: int) -> str:
    return as_utf8(read_bytes(path, max_bytes), path).decode()
