"""Turning a file into text."""

from pathlib import Path

import charset_normalizer

from relspace_cli.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252."""
    try:
        if path.stat().st_size > max_bytes:
            raise UserError(f"it is larger than the limit of {max_bytes / 1e6:,.0f} MB.", path)
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read it: {error.strerror}. Check the path.", path) from None
    match = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=9).best()
    if match is None or "\0" in str(match)[:4096]:
        raise UserError("this is not a text file. Save it as UTF-8 text or CSV.", path)
    return str(match).removeprefix("\ufeff")
