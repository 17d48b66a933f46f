"""Telling the files that relspace wrote from the user's own.

A hidden ledger in the folder lists each file that was written, with its hash. A file that the
user has changed since is theirs.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from relspace_cli.errors import UserError, listing
from relspace_cli.results.unlisted import read_object, signed_by_relspace, written_with_result

LEDGER = ".relspace-files.json"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._hashes: dict[str, list[str]] = read_object(folder / LEDGER).get("files", {})

    def is_users(self, name: str) -> bool:
        """Whether something by this name is there, which relspace did not write."""
        path = self.folder / name
        if not os.path.lexists(path):
            return False
        if not (path.is_file() and os.access(path, os.R_OK)):
            return True
        if self.lists(name) or path.stat().st_size == 0:
            return False
        listed = name in self._hashes
        return not (signed_by_relspace(path, listed) or written_with_result(path, self.lists))

    def lists(self, name: str) -> bool:
        """Whether a file was written as it is now, or was written and has been deleted."""
        path = self.folder / name
        return name in self._hashes and (not path.is_file() or _hash(path) in self._hashes[name])

    def changed(self, name: str) -> bool:
        return name in self._hashes and not self.lists(name)

    def refuse_users(self, names: Iterable[str]) -> None:
        if theirs := sorted(filter(self.is_users, names)):
            it = "it" if len(theirs) == 1 else "them"
            raise UserError(
                f"a result would replace {listing(theirs)}, which relspace did not write, or which "
                f"changed since. Move or delete {it}, or choose another --out.",
                self.folder,
            )

    def after(self, files: Mapping[str, bytes | None]) -> bytes:
        """The ledger to write before these files. It is true however few of them are moved in."""
        hashes = dict(self._hashes)
        for name, content in files.items():
            if content is not None:
                path = self.folder / name
                before = {_hash(path)} if path.is_file() else set()
                hashes[name] = sorted({*before, hashlib.sha256(content).hexdigest()})
        return json.dumps({"files": hashes}, indent=1, sort_keys=True).encode()


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Whoever wrote it, a file that a command reads is not replaced by that command."""
    read = [path for path in inputs if os.path.exists(path)]  # noqa: PTH110, which never raises
    for path in outputs:
        if path.is_file() and any(map(path.samefile, read)):
            raise UserError(
                "this command reads that file, and a result would replace it. "
                "Rename it, or choose another --out.",
                path,
            )


def _hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
