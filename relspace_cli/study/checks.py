"""Variables that may not be used to explain the outcome."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.console import warn
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.coding import Tally
from relspace_cli.study.columns import Column
from relspace_cli.study.identifiers import identifier_fault
from relspace_cli.study.spreading import for_variables
from relspace_cli.study.study import Study

MAX_LEVELS = 1000
_MEND = "Add it to data.exclude."


def check_variables(study: Study, runner: Runner | None = None) -> None:
    """Refuse identifiers and copies of the outcome. Pass the used rows only."""
    if not study.variables:
        raise UserError("no column is left to be a variable. Shorten data.exclude.")
    if reasons := refused_variables(study, runner):
        raise UserError(next(iter(reasons.values())))


def refused_variables(study: Study, runner: Runner | None = None) -> dict[str, str]:
    """The message for each variable that may not be used."""
    faults = for_variables(partial(variable_fault, study=study), study, runner)
    return {name: f"column {quote(name)} {x}. {_MEND}" for name, x in faults.items() if x}


def variable_fault(column: Column, study: Study) -> str | None:
    """Why a column of the study's rows cannot be a variable, if there is a reason."""
    tally = column.tally()
    if fault := identifier_fault(column, study.design, tally):
        return fault
    levels = len(tally.values)
    if column.kind == "nominal" and levels > MAX_LEVELS:
        return f"has {levels:,} levels, more than the limit of {MAX_LEVELS:,}"
    if 2 * tally.counts.sum() >= len(study) and levels > 1 and _copies(tally, study):
        return f"is a copy of the outcome {quote(study.outcome.column.name)}"
    return None


def refuse_identifiers(columns: Iterable[Column], study: Study, key: str) -> None:
    """For the columns that a config's `key` brings into an analysis. Pass the whole study."""
    design = study.design.take(study.used)
    for column in columns:
        if fault := identifier_fault(column.take(study.used), design):
            raise UserError(f"{key}: column {quote(column.name)} {fault}. Leave it out.")


def without_identifiers(study: Study, runner: Runner) -> Study:
    """For an analysis of given rules, whose rivals may take any variable. Pass the whole study."""
    design, columns = study.design.take(study.used), study.variables
    faults = for_variables(lambda x: identifier_fault(x.take(study.used), design), study, runner)
    found = [name for name, fault in faults.items() if fault]
    if found:
        warn(f"These columns are identifiers, and so no variables: {listing(found)}.")
    return replace(study, variables={name: columns[name] for name in columns if name not in found})


def _copies(tally: Tally, study: Study) -> bool:
    """Any two columns without ties pair off one to one, so measurements are left to `leaks`."""
    if not study.outcome.has_events:
        return False
    twins = (study.outcome.values, study.outcome.column.values)
    return any(_one_to_one(tally, twin) for twin in twins)


def _one_to_one(tally: Tally, other: np.ndarray) -> bool:
    count = len(tally.values)
    partners = np.empty(count + 1)
    for part in (slice(100), slice(None)):  # the first rows nearly always settle it
        places = tally.places[part]
        partners[places] = other[part]
        if ((partners[places] != other[part]) & (places < count)).any():
            return False
    return len(np.unique(partners[:-1])) == count
