"""The arguments of `relspace simulate`."""

import typer

app = typer.Typer(help="Write a synthetic study with known effects, or none.", no_args_is_help=True)
