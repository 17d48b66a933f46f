"""Checking, before any work is done, that no result will replace a file of the user's."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from relspace_cli.analyses import Analysis
from relspace_cli.commands.experiment import REPORT, WORD, Experiment
from relspace_cli.errors import cannot_write
from relspace_cli.results.files import declared_as
from relspace_cli.results.folder import claim
from relspace_cli.tables.reading import beside


def claim_folder(experiment: Experiment, analyses: Iterable[Analysis]) -> None:
    declared = [REPORT, WORD, *(name for analysis in analyses for name in _declared(analysis))]
    folder = experiment.out
    with cannot_write(folder):
        present = [path.name for path in folder.iterdir()] if folder.exists() else []
    claim(folder, [name for name in present if declared_as(name, declared)], _inputs(experiment))


def _declared(analysis: Analysis) -> Iterator[str]:
    yield from (f"{analysis.name}.json", f"{analysis.name}.partial.json")
    view = analysis.view
    yield from (table.file for table in view.tables)
    yield from (figure + ending for figure in view.figures for ending in (".png", ".svg"))
    yield from view.files


def _inputs(experiment: Experiment) -> list[Path]:
    config, folder = experiment.config, experiment.config_path.parent
    tables = (config.data.path, config.antigens.cutoff.file, config.validation.data)
    return [experiment.config_path, *(beside(folder, name) for name in tables if name)]
