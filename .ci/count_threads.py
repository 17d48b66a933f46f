"""Check that no command keeps more threads busy than --jobs, in its worker processes either.

Run it on Linux, in a folder that holds the demo's configs and data.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

COHORT = "configs/demo-cohort.yaml --set rules.permutations=19 --set validate.resamples=4"
PANEL = "configs/demo-panel.yaml --set relational.permutations=0"
COMMANDS = {
    "screen-variables": f"screen-variables {COHORT} --set screen.signal_intensity=false",
    "mine-rules": f"mine-rules {COHORT}",
    "validate-rules": f"validate-rules {COHORT}",
    "relational-classify": f"relational-classify {PANEL} --set relational.folds=4",
    "worker processes": f"relational-classify {PANEL} --set relational.baselines=false "
    "--set relational.classifier=svm",
}
# Batch scripts often export these, for other programs.
EXPORTED = {f"{name}_NUM_THREADS": "16" for name in ("OMP", "OPENBLAS", "MKL")}
WINDOW = 0.5  # seconds
SLACK = 0.9  # threads: those that hand out tasks, or wait for the GIL, wake for moments

# Every Python process of a run loads this, and notes the size of each BLAS and OpenMP pool.
SITE = """
import atexit, os, sys

@atexit.register
def note_pools():
    if "numpy" in sys.modules:
        from threadpoolctl import threadpool_info
        with open(os.path.join(os.path.dirname(__file__), "pools"), "a") as stream:
            print(max(pool["num_threads"] for pool in threadpool_info()), file=stream)
"""


def demand(process: int | str) -> Iterator[tuple[str, int]]:
    """Each thread under a process, with the nanoseconds that it has run or waited for a core."""
    with suppress(OSError):  # it has ended
        # joblib's janitor for worker processes imports for half a second, and then sleeps.
        if b"resource_tracker" in Path(f"/proc/{process}/cmdline").read_bytes():
            return
        for thread in Path(f"/proc/{process}/task").iterdir():
            running, waiting, _ = map(int, (thread / "schedstat").read_text().split())
            yield thread.name, running + waiting
            for child in (thread / "children").read_text().split():
                yield from demand(child)


def measure(arguments: list[str], exported: dict[str, str]) -> tuple[float, int, list[int]]:
    """The most threads that were busy at once, the most alive, and each process's largest pool."""
    with tempfile.TemporaryDirectory() as site:
        Path(site, "sitecustomize.py").write_text(SITE)
        plain = {name: value for name, value in os.environ.items() if name not in EXPORTED}
        run = subprocess.Popen(
            [sys.executable, "-m", "relspace_cli", *arguments, "--out", "threads", "--quiet"],
            env=plain | exported | {"PYTHONPATH": site},
            stdout=subprocess.DEVNULL,
        )
        busy, alive, seen, start = 0.0, 0, dict[str, int](), time.monotonic_ns()
        while run.poll() is None:
            time.sleep(WINDOW)
            threads, now = dict(demand(run.pid)), time.monotonic_ns()
            used = sum(total - seen.get(thread, 0) for thread, total in threads.items())
            busy, alive = max(busy, used / (now - start)), max(alive, len(threads))
            seen, start = seen | threads, now
        if run.returncode or not busy:
            sys.exit(f"FAILED to run or to measure: {' '.join(arguments)}")
        return busy, alive, [*map(int, Path(site, "pools").read_text().split())]


def main() -> None:
    faults = 0
    for jobs, exported in ((1, {}), (2, EXPORTED)):
        for name, command in COMMANDS.items():
            busy, alive, pools = measure([*command.split(), "--jobs", str(jobs)], exported)
            fault = busy > jobs + SLACK or max(pools) > 1
            faults += fault
            print(
                f"{'FAILED' if fault else 'ok'}: {name}, --jobs {jobs}: {busy:.1f} threads busy, "
                f"of {alive}; largest pool in each process: {pools}",
                flush=True,
            )
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
