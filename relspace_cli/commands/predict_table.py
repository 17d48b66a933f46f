"""The new table of `predict`: reading it as the learning table was read, and saving answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relspace_cli.commands import prediction_view as report
from relspace_cli.commands.predict_columns import PREDICTIONS
from relspace_cli.config.data import DataConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError
from relspace_cli.results.folder import claim, publish
from relspace_cli.results.table import Table
from relspace_cli.runtime.console import note
from relspace_cli.runtime.tasks import Runner
from relspace_cli.tables.new_rows import in_scope, require_columns
from relspace_cli.tables.reading import read_table, table_stem
from relspace_cli.tables.roles import DataReader


@dataclass(frozen=True)
class Request:
    """What `predict` was asked to do."""

    model: Path | None  # None: the rules that the config writes out
    config: Config | None
    out: Path
    runner: Runner
    table: Path
    layout: dict[str, Any]  # the arguments of `read_table`
    rules: Sequence[str]
    keep: Sequence[str]

    def claim(self, output: Table) -> None:
        claim(self.out, [self._name(output)], [self.table])

    def save(self, output: Table, content: bytes | None) -> None:
        """None removes the file of an earlier run."""
        publish(self.out, {self._name(output): content})
        if content:
            note(f"Wrote to {self.out}: {self._name(output)}")

    def _name(self, output: Table) -> str:
        return output.file.replace("<table>", table_stem(self.table))


@contextmanager
def faults_of(table: Path) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(str(error), table) from None


def open_table(learned: DataConfig, request: Request) -> DataReader:
    """Codes mean what they meant in learning. The config may add how this table is written."""
    table, data = read_table(request.table, **request.layout), learned
    if request.config:
        now = request.config.data
        names = {*table.columns, *learned.missing, *now.missing}
        missing = {name: learned.codes_for(name) + now.codes_for(name) for name in names}
        settled = {"decimal": now.decimal, "date_format": now.date_format, "missing": missing}
        data = learned.model_copy(update=settled)
    reader = DataReader(table, data)
    require_columns(reader.table, request.keep, "--keep")
    return reader


def save_answers(reader: DataReader, answers: report.Columns, request: Request) -> None:
    table = reader.table
    names = (reader.data.subject, *(reader.data.long.sample if reader.data.long else ()))
    subject = [name for name in names if name in table.columns]
    kept = {name: table.cells(name) for name in (*subject, *request.keep) if name}
    if (scope := in_scope(reader)) is not None:
        answers = {**answers, "in_scope": scope}
    request.save(PREDICTIONS, report.predictions_csv(table.rows, kept, answers))
