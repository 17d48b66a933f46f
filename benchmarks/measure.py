"""Timing whole processes, and printing the results as Markdown."""

import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

RELSPACE = [sys.executable, "-m", "relspace_cli"]

# A child's peak memory starts at its parent's, so a small process starts the command.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print("", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[str | Path], repeats: int = 1) -> Run:
    """The median wall time and the peak resident memory of a command, start-up included."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        runs.append([float(figure) for figure in done.stderr.split()[-2:]])
    seconds, kilobytes = zip(*runs, strict=True)
    return Run(statistics.median(seconds), max(kilobytes) / 1024, done.stdout)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it comes, so that a long benchmark shows its progress."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
