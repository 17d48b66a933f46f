"""`relspace simulate cohort`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from relspace_cli.commands.boundary import error_boundary
from relspace_cli.commands.options import Force, TableSeed


def command(
    out: Annotated[Path, typer.Option(help="The CSV to write.")] = Path("synthetic-cohort.csv"),
    people: Annotated[
        int, typer.Option(min=10, max=300_000, help="People, with about 28 rows each.")
    ] = 1650,
    effects: Annotated[
        Literal["planted", "none"], typer.Option(help="Whether any variable bears on risk.")
    ] = "planted",
    outcome_type: Annotated[
        Literal["binary", "count", "survival", "continuous"],
        typer.Option(
            help="Any attack, episodes over days present, days to a first attack (one row a "
            "person), or parasite density."
        ),
    ] = "binary",
    seed: TableSeed = 0,
    force: Force = False,
) -> None:
    """Write a synthetic malaria cohort of two villages, one row per person and trimester."""
    from relspace_cli.results.folder import claim_synthetic, publish_synthetic
    from relspace_cli.simulate.cohort import simulate_cohort

    with error_boundary():
        claim_synthetic(out, force)
        table, truth = simulate_cohort(people, effects == "planted", seed, outcome_type)
        publish_synthetic(out, table.to_csv(index=False, lineterminator="\n"), truth)
