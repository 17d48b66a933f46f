"""A record of finished tasks, from which an interrupted run goes on.

A run is a sequence of stages. Each task's result is appended as it arrives, so the record is
never more than a task behind. A stage with one evolving state keeps a snapshot of it instead.
"""

import hashlib
import os
import pickle
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from relspace_cli.errors import UserError, cannot_write
from relspace_cli.runtime.console import note, warn

SECONDS_BETWEEN_SYNCS = 5.0


class Checkpoint:
    """`identity` stands for everything that the results depend on."""

    def __init__(self, path: Path, identity: bytes, resume: bool) -> None:
        self._path, self._snapshot = path, path.with_suffix(".snapshot")
        self._header = hashlib.sha256(identity).hexdigest().encode() + b"\n"
        self._results: dict[int, list[Any]] = defaultdict(list)
        self._synced = time.monotonic()
        self._generation = 0  # counts appended results, which dates a snapshot
        end = 0
        if path.exists() and resume:
            end = self._load()
            note(f"Resuming after {self._generation:,} finished tasks.")
        elif path.exists():
            warn("Starting afresh, in place of an interrupted run. --resume would continue one.")
        with cannot_write(self._path.parent):
            if not end:
                self._snapshot.unlink(missing_ok=True)
            self._stream = path.open("ab", buffering=0)
            self._stream.truncate(end)  # a killed run may have left half a record
            if not end:
                self._write(self._header)

    def results(self, stage: int) -> list[Any]:
        """Hand over what an earlier run finished of a stage."""
        return self._results.pop(stage, [])

    def add(self, stage: int, result: Any) -> None:
        self._results.clear()  # later stages were computed without this result
        with cannot_write(self._path.parent):
            self._write(pickle.dumps((stage, result)))
            self._generation += 1
            if self.due():
                self._sync(self._stream)

    @property
    def holds_work(self) -> bool:
        return self._generation > 0

    def due(self) -> bool:
        return time.monotonic() - self._synced >= SECONDS_BETWEEN_SYNCS

    def state(self, stage: int) -> Any:
        """A stage's snapshot, if no result has been added since it was taken."""
        with suppress(FileNotFoundError), self._open(self._snapshot) as stream:
            moment, state = pickle.load(stream)
            if moment == (stage, self._generation):
                return state
        return None

    def keep_state(self, stage: int, state: Any) -> None:
        staged = self._snapshot.with_suffix(".staged")
        with cannot_write(self._path.parent):
            self._sync(self._stream)
            with staged.open("wb") as stream:
                stream.write(self._header + pickle.dumps(((stage, self._generation), state)))
                self._sync(stream)
            staged.replace(self._snapshot)

    def close(self, finished: bool) -> None:
        self._stream.close()
        if finished:
            for suffix in (".staged", ".snapshot", self._path.suffix):
                self._path.with_suffix(suffix).unlink(missing_ok=True)

    def _load(self) -> int:
        """Read the whole records, and return where they end."""
        if self._path.stat().st_size < len(self._header):
            return 0
        with self._open(self._path) as stream:
            end, last = stream.tell(), 0
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    stage, result = pickle.load(stream)
                    for stale in range(stage + 1, last + 1):
                        self._results.pop(stale, None)
                    self._results[stage].append(result)
                    self._generation += 1
                    end, last = stream.tell(), stage
        return end

    @contextmanager
    def _open(self, path: Path) -> Iterator[BinaryIO]:
        with path.open("rb") as stream:
            # Loading a pickle runs code, so only the user's own is trusted.
            if hasattr(os, "getuid") and os.fstat(stream.fileno()).st_uid != os.getuid():
                raise UserError("this checkpoint is another user's. Leave out --resume.", path)
            if stream.read(len(self._header)) != self._header:
                raise UserError(
                    "this checkpoint is from other data, other settings or another version. "
                    "Restore them, or leave out --resume to start afresh.",
                    path,
                )
            yield stream

    def _write(self, content: bytes) -> None:
        while content:  # a nearly full disk takes part of it before it refuses
            content = content[self._stream.write(content) :]

    def _sync(self, stream: BinaryIO) -> None:
        stream.flush()
        os.fsync(stream.fileno())
        self._synced = time.monotonic()
