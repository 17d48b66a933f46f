"""Any command's analysis on a data frame, with its results in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from relspace_cli.analyses import ANALYSES, VALIDATION, Analysis
from relspace_cli.api.inputs import runner_of
from relspace_cli.config.loading import checked
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.render.pictures import Picture
from relspace_cli.render.terminal import plain_text
from relspace_cli.results.files import as_stored, drawings
from relspace_cli.results.origin import data_methods
from relspace_cli.results.provenance import provenance
from relspace_cli.results.result import Result
from relspace_cli.results.table import Document
from relspace_cli.tables.frames import frame_table
from relspace_cli.tables.panel_controls import Controls
from relspace_cli.tables.reading import read_table
from relspace_cli.tables.roles import DataReader, make_study


@dataclass(frozen=True)
class Findings:
    """`document` is what the command's JSON file holds. `print` shows what the command prints."""

    analysis: Analysis
    document: Document = field(repr=False)
    _result: Result = field(repr=False)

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
    reader, cutoff = DataReader(cells, settings.data), settings.antigens.cutoff
    study = make_study(reader, settings.covariates)
    origin = provenance(study, settings, None, Path(cutoff.file) if cutoff.file else None)
    given: dict[str, Any] = {}
    if analysis == VALIDATION:
        given = _to_validate(settings, mined, origin)
    elif "antigens" in analysis.settings and cutoff.method == "controls":
        given = {"controls": Controls(cutoff, settings.data, Path(), reader)}
    result = analysis.run(study, settings, runner_of(n_jobs), **given)
    return Findings(analysis, as_stored(result, origin), result)


def _to_validate(config: Config, mined: Findings | None, origin: Document) -> dict[str, Any]:
    second = config.validation.data
    given: dict[str, Any] = {"other": read_table(Path(second)) if second else None}
    if config.validation.rules:
        return given
    if mined is None or mined.analysis.command != "mine-rules":
        raise UserError("pass the findings of mine-rules as mined, or write validate.rules.")
    if mined.document["data_sha256"] != origin["data_sha256"]:
        raise UserError("these rules were mined from different data. Mine them from this table.")
    return given | {"mined": mined.document}
