"""`relspace predict`."""

from pathlib import Path
from typing import Annotated

import typer

from relspace_cli.commands.boundary import error_boundary
from relspace_cli.commands.options import Delimiter, Encoding, HeaderRow, Jobs, Quiet


def command(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="CONFIG",
            help="The YAML config of an experiment, or a saved rules.json or classifier.json.",
        ),
    ],
    table: Annotated[Path, typer.Argument(help="The new rows, in any format that relspace reads.")],
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Apply this rule, such as R1. Repeatable.  [default: all]"),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy a column into the predictions. Repeatable."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet, if TABLE is a workbook.")] = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    header_row: HeaderRow = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Folder for results.  [default: the experiment's, or the JSON's]"),
    ] = None,
    jobs: Jobs = None,
    seed: Annotated[int | None, typer.Option(min=0, help="As given when it was learned.")] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="As given when it was learned."),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Apply saved rules or a saved classifier to new rows."""
    from relspace_cli.commands.predict_table import Request
    from relspace_cli.commands.prediction import locate, predict
    from relspace_cli.config.loading import table_layout

    with error_boundary(source, quiet):
        located = locate(source, out, jobs, seed, sets or ())
        layout = table_layout(sheet, encoding, delimiter, header_row)
        predict(Request(*located, table, layout, rule or (), keep or ()))
