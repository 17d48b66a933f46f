"""`relspace simulate panel`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from relspace_cli.commands.boundary import error_boundary
from relspace_cli.commands.options import Force, TableSeed
from relspace_cli.errors import UserError

MAX_READINGS = 50_000_000


def command(
    out: Annotated[Path, typer.Option(help="The CSV to write.")] = Path("synthetic-panel.csv"),
    subjects: Annotated[int, typer.Option(min=9, help="Shared out as 55 : 81 : 53.")] = 189,
    antigens: Annotated[int, typer.Option(min=1, max=10_000, help="Columns of responses.")] = 18,
    effects: Annotated[
        Literal["planted", "none"], typer.Option(help="Whether any antigen bears on the group.")
    ] = "planted",
    samples: Annotated[int, typer.Option(min=1, help="The most rows that a subject gives.")] = 1,
    cohorts: Annotated[
        int, typer.Option(min=1, max=100, help="Sites, which differ in antigens and in groups.")
    ] = 1,
    raw: Annotated[bool, typer.Option("--raw", help="Write intensities, not 0 and 1.")] = False,
    seed: TableSeed = 0,
    force: Force = False,
) -> None:
    """Write a synthetic serology panel of three clinical groups, one row per sample."""
    from relspace_cli.results.folder import claim_synthetic, csv_bytes, publish_synthetic
    from relspace_cli.simulate.panel import GROUPS, simulate_panel

    with error_boundary():
        claim_synthetic(out, force)
        if subjects * samples * antigens > MAX_READINGS:
            raise UserError(
                f"that is more than the limit of {MAX_READINGS:,} readings. "
                "Lower --subjects, --samples or --antigens."
            )
        made = simulate_panel(subjects, antigens, effects == "planted", seed, samples, cohorts, raw)
        labels = {
            "subject": [f"synthetic-{number + 1}" for number in made.subjects],
            "group": [list(GROUPS)[group] for group in made.groups],
        }
        if cohorts > 1:
            labels["cohort"] = [f"site-{number + 1}" for number in made.cohorts]
        rows = zip(*labels.values(), *made.readings.T.tolist(), strict=True)
        table = csv_bytes([*labels, *made.antigens], rows).decode()
        publish_synthetic(out, table, made.truth)
