"""Locks on a file system that has no flock, as some network ones do not."""

import errno
import fcntl
import os
import signal
import subprocess
import sys

import filelock
import pytest

from relspace_cli.runtime import locks

LEASE = 1
HOLDER = f"""
import errno, fcntl, pathlib, sys
from relspace_cli.runtime import locks

def refuse(*_):
    raise OSError(errno.ENOSYS, "no flock")

fcntl.flock, locks.LEASE_SECONDS = refuse, {LEASE}
with locks.locked(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    input()
"""


@pytest.mark.parametrize(
    ("code", "end"),
    [
        (errno.ENOSYS, signal.SIGKILL),
        # Like a holder on a node that has gone, a stopped one cannot be shown to be dead.
        (errno.ENOLCK, signal.SIGSTOP),
    ],
)
def test_a_lock_holds_while_its_holder_runs_and_no_longer(tmp_path, monkeypatch, code, end):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(locks, "LEASE_SECONDS", LEASE)
    path = tmp_path / ".run.lock"
    path.write_text("1\nanother-node\n")  # what a killed run of 0.2.0 left
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, path], **pipes) as holder:
        try:
            assert holder.stdout.readline() == b"held\n"
            with pytest.raises(filelock.Timeout), locks.locked(path, wait=False):
                pass
            holder.send_signal(end)
            with locks.locked(path, wait=False):
                assert path.with_suffix(".lease").exists()
        finally:
            holder.kill()
    assert not path.with_suffix(".lease").exists()
