"""Timing whole processes, and printing the results as Markdown."""

import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

RELSPACE = [sys.executable, "-m", "relspace_cli"]

# A child's peak memory starts at its parent's, so a small process starts the command. Workers
# share most of their pages, so twice a second it adds up each process's proportional share.
_LAUNCHER = """
import contextlib, os, psutil, subprocess, sys, threading, time
def watch():
    time.sleep(2)
    while True:
        with contextlib.suppress(psutil.Error):
            family = psutil.Process().children(recursive=True)
            kilobytes.append(sum(x.memory_full_info().pss for x in family) / 1024)
        time.sleep(0.5)
kilobytes, start = [], time.perf_counter()
threading.Thread(target=watch, daemon=True).start()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print("", time.perf_counter() - start, max([usage.ru_maxrss, *kilobytes]), file=sys.stderr)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[str | Path], repeats: int = 1) -> Run:
    """The median wall time and the peak memory of a command and its workers, start-up included."""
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
