"""The `relspace` command. A subcommand's code is imported only when it runs."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from relspace_cli import __version__
from relspace_cli.analyses import ANALYSES, Analysis
from relspace_cli.commands import init, predict, simulate_cohort, simulate_panel
from relspace_cli.commands.boundary import error_boundary, guarded_streams
from relspace_cli.commands.options import Jobs, Quiet

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"relspace {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Rule mining and relational-space classification, checked on held-out subjects."""


def _add_analysis(name: str, purpose: str, analysis: Analysis | None = None) -> None:
    """Without an analysis, the command does all those that its config asks for."""

    @app.command(name, help=purpose)
    def command(
        config: Annotated[Path, typer.Argument(help="The YAML config.", show_default=False)],
        out: Annotated[
            Path | None, typer.Option(help="Folder for results.  [default: results/<config name>]")
        ] = None,
        jobs: Jobs = None,
        seed: Annotated[int | None, typer.Option(min=0, help="Replace the config's seed.")] = None,
        sets: Annotated[
            list[str] | None,
            typer.Option("--set", metavar="KEY=VALUE", help="Replace a config value. Repeatable."),
        ] = None,
        quiet: Quiet = False,
        resume: Annotated[
            bool, typer.Option("--resume", help="Go on from where an interrupted run stopped.")
        ] = False,
        scheduler: Annotated[
            str | None, typer.Option(metavar="ADDRESS", help="Send the work to a Dask scheduler.")
        ] = None,
    ) -> None:
        from relspace_cli.commands.experiment import Experiment
        from relspace_cli.commands.run import run
        from relspace_cli.commands.running import run_command
        from relspace_cli.runtime.tasks import Interrupted

        with error_boundary(config, quiet):
            experiment = Experiment.open(config, out, jobs, seed, sets or ())
            try:
                if analysis:
                    run_command(experiment, analysis, resume, scheduler)
                else:
                    run(experiment, resume, scheduler)
            except Interrupted:
                raise typer.Exit(128 + experiment.runner.signal) from None


app.command("init")(init.command)
_add_analysis("run", "Do the whole analysis, of rules or of a panel, and write its report.")
for _analysis in ANALYSES:
    _add_analysis(_analysis.command, _analysis.purpose, _analysis)
app.command("predict")(predict.command)

simulate = typer.Typer(help="Write a synthetic study, with known effects or none.")
simulate.command("cohort")(simulate_cohort.command)
simulate.command("panel")(simulate_panel.command)
app.add_typer(simulate, name="simulate", no_args_is_help=True)


def main() -> None:
    # Tasks are the only parallelism, so BLAS gets no threads of its own to compete with them.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ[variable] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make a million objects that all stay alive. Scanning them for cycles, during
    # start-up and again at exit, would take a fifth of a short run.
    gc.set_threshold(500_000)
    try:
        with guarded_streams():
            app(prog_name="relspace")
    finally:
        gc.freeze()
