"""Locks between processes that never outlive their holder for long."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

LEASE_SECONDS = 10
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold a lock. Unless it may wait, raises `filelock.Timeout` if a running process holds it.

    The system lifts a `flock` when its process ends, however it ends. Some network file systems
    have none. There the holder renews a lease, which lapses by itself.
    """
    lock: filelock.BaseFileLock = filelock.FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=wait)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        lock = filelock.SoftFileLease(path.with_suffix(".lease"), lease_duration=LEASE_SECONDS)
        lock.acquire(timeout=-1 if wait else 1.5 * LEASE_SECONDS)
    try:
        yield
    finally:
        lock.release()
