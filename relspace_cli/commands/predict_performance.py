"""How rules fare in a new table that has the outcome."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from relspace_cli.commands.rule_sources import SavedRules
from relspace_cli.errors import UserError, quote
from relspace_cli.render.terminal import say, show
from relspace_cli.rules.applying import SavedRule
from relspace_cli.rules.validation.performance import performance_document
from relspace_cli.rules.validation.performance_view import PERFORMANCE, performance_blocks
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.study import Study
from relspace_cli.tables.new_rows import require_columns
from relspace_cli.tables.roles import DataReader, make_study
from relspace_cli.tables.second_study import settings_for


def report_performance(
    saved: SavedRules,
    rules: Sequence[SavedRule],
    reader: DataReader,
    variables: dict[str, Column],
    predicted: np.ndarray | None,
) -> bytes | None:
    """Show it, and return its table. An outcome that cannot be used costs no prediction."""
    if _is_learning_table(saved, reader):
        say("This table chose the rules, so it cannot show how well they do. See validate-rules.")
        return None
    try:
        study = replace(_study(reader), variables=variables)
    except UserError as error:
        warn(f"The rules were not scored against {quote(saved.data.outcome)}: {error}")
        return None
    document = performance_document(
        {entry.id: entry.rule for entry in rules},
        study.take(study.used),
        None if predicted is None else predicted[study.used],
    )
    show(performance_blocks(document))
    return PERFORMANCE.csv(document)


def _is_learning_table(saved: SavedRules, reader: DataReader) -> bool:
    if reader.table.rows == saved.table_rows:
        with suppress(UserError):  # it lacks one of that table's columns
            return make_study(reader).sha256() == saved.data_sha256
    return False


def _study(reader: DataReader) -> Study:
    """With as much of the design as the table has. Time and matched sets cannot be spared."""
    table, data = reader.table, reader.data
    require_columns(table, list(filter(None, (data.time, data.matched))), "the outcome")
    units = ("subject", "cluster", "weight")
    kept: dict[str, object] = {
        key: None for key in units if getattr(data, key) not in table.columns
    }
    kept["where"] = tuple(part for part in data.where if part.variable in table.columns)
    if data.period != "auto":
        kept["period"] = tuple(name for name in data.period if name in table.columns)
    covariates = [name for name in data.adjust if name in table.columns]
    settings = settings_for(table, data.model_copy(update=kept), covariates)
    return with_outcome(make_study(DataReader(table, settings)), settings)
