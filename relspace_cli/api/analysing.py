"""Any command's analysis on a data frame, with its results in memory."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from relspace_cli.analyses import ANALYSES, VALIDATION, Analysis
from relspace_cli.api.inputs import runner_of
from relspace_cli.commands.claims import claim_folder
from relspace_cli.commands.experiment import Experiment
from relspace_cli.config.loading import checked
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, cannot_write, quote, suggestion
from relspace_cli.render.pictures import Picture
from relspace_cli.render.terminal import plain_text
from relspace_cli.results.files import as_stored, drawings
from relspace_cli.results.origin import data_methods
from relspace_cli.results.result import Result
from relspace_cli.results.table import Document
from relspace_cli.tables.frames import frame_table
from relspace_cli.tables.roles import DataReader


@dataclass(frozen=True)
class Findings:
    """`document` is what the command's JSON file holds. `print` shows what the command prints."""

    analysis: Analysis
    document: Document = field(repr=False)
    _result: Result = field(repr=False)
    _experiment: Experiment = field(repr=False)

    def __str__(self) -> str:
        summary = self.analysis.view.summary(self.document)
        return plain_text([summary.verdict, *summary.blocks(more=True)])

    @property
    def verdict(self) -> str:
        return self.analysis.view.summary(self.document).verdict

    @property
    def methods(self) -> str:
        """For a manuscript."""
        data = data_methods([self.document], synthetic=False)
        return " ".join([*data, *self.analysis.view.methods(self.document)])

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By the name of the CSV file, without its ending."""
        frames = {name: pd.DataFrame(columns) for name, columns in self._result.listings.items()}
        for table in self.analysis.view.tables:
            if table.records and ((rows := table.rows(self.document)) or table.always):
                frames[table.file] = pd.DataFrame(rows, columns=table.header(rows))
        return {name.removesuffix(".csv"): frame for name, frame in frames.items()}

    @cached_property
    def figures(self) -> dict[str, Picture]:
        """The bytes of each PNG, with those of its SVG as `.svg`. They are drawn on first use."""
        found = drawings(self.analysis.view, self._result, self.document)
        return {name: draw() for name, draw in found.items()}

    def save(self, folder: str | Path) -> None:
        """Write the command's files, with any model for `relspace predict`, and a report of all
        the folder's results for this table and config."""
        experiment = copy(self._experiment)
        experiment.out = Path(folder)
        claim_folder(experiment, [self.analysis])
        with cannot_write(experiment.out):
            experiment.out.mkdir(parents=True, exist_ok=True)
        experiment.store(self.analysis, self._result)
        experiment.write_report()


def analyse(
    command: str,
    table: pd.DataFrame,
    config: Mapping[str, Any],
    mined: Findings | None = None,
    n_jobs: int | None = None,
) -> Findings:
    """Do what `relspace COMMAND` does, and write no file.

    `config` holds what a YAML config would, without `data.path`. Any other file that it names is
    relative to the working folder. `validate-rules` tests the rules of `mined`, the findings of
    `mine-rules` on the same table, unless the config has rules of its own.
    """
    analyses = {analysis.command: analysis for analysis in ANALYSES}
    if command not in analyses:
        raise UserError(f"there is no analysis {quote(command)}. {suggestion(command, analyses)}")
    analysis, cells = analyses[command], frame_table(table, "table")
    settings = checked(Config, {**config, "data": {**config.get("data", {}), "path": "table"}})
    frame = DataReader(cells, settings.data)
    experiment = Experiment(settings, Path("analysis"), Path(), runner_of(n_jobs), frame=frame)
    if analysis == VALIDATION and not settings.validation.rules:
        if mined is None or mined.analysis.command != "mine-rules":
            raise UserError("pass the findings of mine-rules as mined, or write validate.rules.")
        if mined.document["data_sha256"] != experiment.origin["data_sha256"]:
            raise UserError(
                "these rules were mined from different data. Mine them from this table."
            )
    result = experiment.analyse(analysis, mined.document if mined else None)
    document = as_stored(result, experiment.origin)
    experiment.frame = None  # the study has been read, so the table's text can go
    return Findings(analysis, document, result, experiment)
