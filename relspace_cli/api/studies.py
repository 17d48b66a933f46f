"""From the arguments of an estimator to the study and the config that a command would have."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import column_or_1d

from relspace_cli.api import inputs
from relspace_cli.config.data import DataConfig
from relspace_cli.config.loading import checked
from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.study.checks import refuse_identifiers
from relspace_cli.study.columns import Column
from relspace_cli.study.copies import check_copies
from relspace_cli.study.outcomes.outcome import Outcome
from relspace_cli.study.study import Study
from relspace_cli.tables.designs import make_design

# Each argument that has a value for every row, and the key of the `data` section that it is.
_LABELS = {
    "subjects": "subject",
    "cohorts": "cohort",
    "clusters": "cluster",
    "periods": "period",
    "matched": "matched",
}
_NUMBERS = {"time": "time", "weights": "weight"}


@dataclass(frozen=True)
class Described:
    """A study as it is read from a table, before its outcome has a kind."""

    study: Study
    data: DataConfig


def describe_study(
    frame: pd.DataFrame,
    variables: Mapping[str, Column],
    outcome: Column,
    settings: Mapping[str, Any],
    design: Mapping[str, Any],
) -> Described:
    """`settings` are keys of the `data` section, and `design` the further arguments of `fit`."""
    roles = {}
    for argument, values in design.items():
        if argument not in (*_LABELS, *_NUMBERS, "covariates"):
            known = [*_LABELS, *_NUMBERS, "covariates"]
            raise UserError(
                f"there is no argument {quote(argument)}. {suggestion(argument, known)}"
            )
        if values is None or argument == "covariates":
            continue
        read = inputs.label_column if argument in _LABELS else number_column
        roles[(_LABELS | _NUMBERS)[argument]] = read(values, unused_name(argument, frame), frame)
    covariates = _covariates(design.get("covariates"), frame, variables)
    named = {key: column.name for key, column in roles.items()}
    plain = {"path": "X", "outcome": outcome.name, "subject": None, "adjust": list(covariates)}
    data = checked(DataConfig, {**plain, **settings, **named})
    aside = {column.name: column for column in roles.values()}
    used = roles["weight"].values != 0 if "weight" in roles else np.ones(len(frame), dtype=bool)
    study = Study(
        variables={name: x for name, x in variables.items() if name not in covariates},
        outcome=Outcome(outcome, outcome.values),
        design=make_design(data, {**variables, **covariates, **aside}, used),
        used=used,
        covariates=covariates,
        aside=aside,
    )
    refuse_identifiers(covariates.values(), study, "covariates")
    check_copies(study)
    return Described(study, data)


def number_column(values: Any, name: str, frame: pd.DataFrame) -> Column:
    check_consistent_length(frame, values)
    series = pd.Series(column_or_1d(np.asarray(values), warn=True), name=name).infer_objects()
    column = inputs.as_column(series, "numeric")
    if column.missing.any():
        raise UserError(f"{name} contains NaN. Leave out the rows that have no value.")
    return column


def unused_name(name: str, frame: pd.DataFrame) -> str:
    while name in frame.columns:
        name += "_"
    return name


def _covariates(
    given: Any, frame: pd.DataFrame, variables: Mapping[str, Column]
) -> dict[str, Column]:
    """Names of columns of X, or a table of their own."""
    if given is None:
        return {}
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        for name in names:
            if name not in variables:
                raise UserError(
                    f"covariates: X has no column {quote(name)}. {suggestion(name, variables)}"
                )
        return {name: variables[name] for name in sorted(names)}
    table = inputs.with_distinct_names(pd.DataFrame(given).rename(columns=str))
    check_consistent_length(frame, table)
    return inputs.as_columns(table, dict.fromkeys(sorted(table.columns)))
