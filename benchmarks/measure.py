"""Timing whole processes, and printing the results as Markdown."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

RELSPACE = [sys.executable, "-m", "relspace_cli"]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[str | Path], repeats: int = 1) -> Run:
    """The median wall time and the peak resident memory of a command, start-up included."""
    seconds, megabytes = [], []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=output, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - start)
            megabytes.append(usage.ru_maxrss / 1024)
            output.seek(0)
            errors.seek(0)
            if status:
                raise RuntimeError(f"{command} failed:\n{errors.read()}")
            text = output.read()
    return Run(statistics.median(seconds), max(megabytes), text)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it comes, so that a long benchmark shows its progress."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
