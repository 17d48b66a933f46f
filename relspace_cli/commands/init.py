"""`relspace init`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from relspace_cli.commands.boundary import error_boundary
from relspace_cli.commands.options import Delimiter, Encoding, Force, HeaderRow
from relspace_cli.config.outcomes import OutcomeName
from relspace_cli.errors import UserError, cannot_write

_GUESSED = "  [default: guessed]"


def command(
    data: Annotated[Path, typer.Argument(help="The table, in any format that relspace reads.")],
    outcome: Annotated[
        str, typer.Option(metavar="COLUMN", help="The event, or the clinical group.")
    ],
    subject: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=f"Whose row it is.{_GUESSED}")
    ] = None,
    cohort: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=f"The site.{_GUESSED}")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=f"The household or village.{_GUESSED}")
    ] = None,
    outcome_type: Annotated[
        OutcomeName | None, typer.Option(help=f"The kind of outcome, for rules.{_GUESSED}")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=f"Person-time or follow-up.{_GUESSED}")
    ] = None,
    positive: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="An outcome that is the event. Repeatable."),
    ] = None,
    kind: Annotated[
        Literal["rules", "panel"] | None,
        typer.Option(help=f"Mine rules, or classify a serology panel.{_GUESSED}"),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet, if DATA is a workbook.")] = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    header_row: HeaderRow = None,
    out: Annotated[
        Path | None, typer.Option(help="The config to write.  [default: <table name>.yaml]")
    ] = None,
    force: Force = False,
) -> None:
    """Show how a table is read, and write a config for it."""
    from relspace_cli.commands.init_view import config_text, show_draft
    from relspace_cli.config.loading import table_layout
    from relspace_cli.results.folder import claim_file, write_whole
    from relspace_cli.results.ownership import refuse_inputs
    from relspace_cli.results.unlisted import drafted_by_init
    from relspace_cli.tables.drafting.draft import draft_config
    from relspace_cli.tables.reading import read_table, table_stem

    with error_boundary(data):
        config = out or Path(f"{table_stem(data)}.yaml")
        if config.suffix.lower() not in (".yaml", ".yml"):
            raise UserError("--out must name a file that ends in .yaml.", config)
        with cannot_write(config.parent):
            refuse_inputs([config], [data])
            claim_file(config, force, drafted_by_init(config))
        path = data if data.is_absolute() else os.path.relpath(data, config.parent.resolve())
        layout = table_layout(sheet, encoding, delimiter, header_row)
        options = {
            "path": str(path),
            "outcome": outcome,
            "subject": subject,
            "cohort": cohort,
            "cluster": cluster,
            "outcome_type": outcome_type,
            "time": time,
            "positive": tuple(positive or ()),
        }
        given = {key: value for key, value in (options | layout).items() if value}
        draft = draft_config(read_table(data, **layout), given, kind)
        write_whole(config.parent, {config.name: config_text(draft, config).encode()})
        show_draft(draft, config)
