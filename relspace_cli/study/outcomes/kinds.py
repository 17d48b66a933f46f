"""Giving a study the kind of outcome that its config names."""

from dataclasses import replace
from importlib import import_module

from relspace_cli.config.data import DataConfig
from relspace_cli.config.outcomes import OUTCOME_TYPES
from relspace_cli.errors import UserError, quote
from relspace_cli.study.outcomes.matched import check_sets
from relspace_cli.study.outcomes.outcome import Outcome
from relspace_cli.study.study import Study

KINDS: dict[str, type[Outcome]] = {
    name: getattr(import_module(f"{__package__}.{name}"), name.capitalize())
    for name in (*OUTCOME_TYPES, "matched")
}


def with_outcome(study: Study, data: DataConfig) -> Study:
    """For a study as it was read, whose outcome is still a plain column."""
    column, time = study.outcome.column, study.aside[data.time] if data.time else None
    kind = KINDS["matched" if data.matched else data.outcome_type]
    outcome = kind.read(column, time, study.used, data)
    if not outcome.take(study.used).varies:
        raise UserError(
            f"column {quote(column.name)} is the same in every row in use. "
            "Check data.outcome and data.where."
        )
    if study.design.matched is not None:
        check_sets(study.design.matched[study.used])
    return replace(study, outcome=outcome)
