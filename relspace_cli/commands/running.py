"""Running an analysis so that nothing is lost to a signal, a kill or a second run."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import filelock

from relspace_cli.analyses import Analysis
from relspace_cli.commands.claims import claim_folder
from relspace_cli.commands.experiment import Experiment
from relspace_cli.errors import UserError, cannot_write
from relspace_cli.render.terminal import say, show
from relspace_cli.results.folder import publish
from relspace_cli.results.table import Document
from relspace_cli.runtime.checkpoints import Checkpoint
from relspace_cli.runtime.console import note, warn
from relspace_cli.runtime.locks import locked
from relspace_cli.runtime.tasks import Interrupted, Runner

if TYPE_CHECKING:
    from relspace_cli.runtime.cluster import Cluster


def run_command(
    experiment: Experiment, analysis: Analysis, resume: bool, scheduler: str | None
) -> None:
    """One analysis on its own: the verdict, the findings, the rest, cautions and the report."""
    stored = run_analysis(experiment, analysis, resume, scheduler)
    report, path = experiment.write_report()
    summary = analysis.view.summary(stored)
    say(summary.verdict, bold=True)
    show(summary.blocks(more=True))
    if path:
        note(f"Report{' (synthetic data)' if report.synthetic else ''}: {path}")


def run_analysis(
    experiment: Experiment, analysis: Analysis, resume: bool, scheduler: str | None
) -> Document:
    """Store its result. After a signal, write `<result>.partial.json`."""
    runner, out, command = experiment.runner, experiment.out, analysis.command
    claim_folder(experiment, [analysis])
    identity = experiment.document({})
    if command == "validate-rules" and experiment.rules_path.is_file():
        identity += experiment.rules_path.read_bytes()
    partial = f"{analysis.name}.partial.json"
    with _only_run(out, command), ExitStack() as stack:
        if scheduler:
            runner.cluster = stack.enter_context(closing(_connect(scheduler)))
        _catch_signals(runner)  # until now there was nothing to save, so a signal ends it at once
        runner.checkpoint = Checkpoint(out / f".{command}.checkpoint", identity, resume)
        try:
            stored = experiment.store(analysis, experiment.analyse(analysis))
        except Interrupted as stop:
            document = experiment.document({**stop.best_so_far, "complete": False})
            publish(out, {partial: document})
            note(f"Wrote to {out}: {partial}")
            warn("A signal ended the run. Add --resume to the same command to go on.")
            raise
        except UserError:
            runner.checkpoint.close(finished=not runner.checkpoint.holds_work)
            raise
        runner.checkpoint.close(finished=True)
        publish(out, {partial: None})
    return stored


def _catch_signals(runner: Runner) -> None:
    """Let the first Ctrl-C or SIGTERM wind the tasks down. A second one ends the process."""

    def wind_down(number: int, _frame: object) -> None:
        runner.signal = number
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, wind_down)


@contextmanager
def _only_run(folder: Path, command: str) -> Iterator[None]:
    with ExitStack() as stack:
        with cannot_write(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(locked(folder / f".{command}.lock", wait=False))
            except filelock.Timeout:
                raise UserError(
                    f"{command} is already running there. Wait for it, or choose another --out.",
                    folder,
                ) from None
        yield


def _connect(address: str) -> "Cluster":
    try:
        from relspace_cli.runtime.cluster import Cluster
    except ImportError:
        raise UserError(
            'Dask is not installed. In relspace\'s folder, run: pip install ".[cluster]"',
            "--scheduler",
        ) from None
    return Cluster(address)
