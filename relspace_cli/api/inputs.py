"""From scikit-learn's arguments to columns, labels, a seed and a runner. Nothing is changed."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from relspace_cli.config.loading import Checked, checked
from relspace_cli.errors import UserError, listing, quote
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.tables.frames import frame_table
from relspace_cli.tables.inference import ColumnReader


def learning_frame(estimator: BaseEstimator, X: Any) -> pd.DataFrame:
    """X with named columns. The estimator is told how many it has, and their names."""
    return _frame(estimator, X, reset=True)


def new_frame(estimator: BaseEstimator, X: Any, needed: Iterable[str]) -> pd.DataFrame:
    """Named columns are matched by name, in any order, and others by position."""
    check_is_fitted(estimator)
    if not (isinstance(X, pd.DataFrame) and hasattr(estimator, "feature_names_in_")):
        return _frame(estimator, X, reset=False)
    if absent := [name for name in needed if name not in X.columns]:
        raise UserError(f"X has no column {listing(absent)}, which the model needs.")
    return with_distinct_names(X)


def _frame(estimator: BaseEstimator, X: Any, reset: bool) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame) and X.size:
        validate_data(estimator, with_distinct_names(X), reset=reset, skip_check_array=True)
        return X.set_axis(feature_names(estimator), axis=1)
    numbers = validate_data(estimator, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
    return pd.DataFrame(numbers, columns=feature_names(estimator), copy=False)


def with_distinct_names(X: pd.DataFrame) -> pd.DataFrame:
    if X.columns.has_duplicates:
        twice = X.columns[X.columns.duplicated()][0]
        raise UserError(f"two columns are named {quote(twice)}. Rename one of them.")
    return X


def feature_names(estimator: BaseEstimator) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{i}" for i in range(estimator.n_features_in_)]


def as_columns(frame: pd.DataFrame, kinds: Mapping[str, str | None]) -> dict[str, Column]:
    """The named columns, typed as a file's would be unless a kind or their dtype says otherwise.

    Columns of text are read together, since they settle each other's decimal mark.
    """
    dtypes = frame.dtypes.to_dict()
    plain = {
        name
        for name, kind in kinds.items()
        if kind in (None, "numeric") and dtypes[name] in (np.float64, np.int64)
    }
    reader = ColumnReader(frame_table(frame[[name for name in kinds if name not in plain]]))

    def typed(name: str, kind: str | None) -> Column:
        if name in plain:
            return _numbers(frame[name])
        if kind == "numeric":
            return reader.numeric(name)
        if name in reader.table.codebook.orders:
            return reader.infer(name)
        levels = kind or isinstance(dtypes[name], pd.CategoricalDtype)
        return reader.nominal(name) if levels else reader.infer(name)

    return {name: typed(name, kind) for name, kind in kinds.items()}


def as_column(series: pd.Series, kind: str | None = None) -> Column:
    name = str(series.name)
    return as_columns(series.to_frame(name), {name: kind})[name]


def _numbers(series: pd.Series) -> Column:
    values = series.to_numpy(float) + 0.0
    if np.isinf(values).any():
        raise UserError(f"column {quote(series.name)} holds inf. Use a number, or NaN for missing.")
    return Column(str(series.name), "numeric", values)


def class_codes(estimator: BaseEstimator, y: Any, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The classes in order, and each row's."""
    if y is None:
        name = type(estimator).__name__
        raise UserError(f"{name} requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    check_consistent_length(X, y)
    if pd.isna(y).any():
        raise UserError("y contains NaN. Leave out the rows that have no outcome.")
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise UserError("y contains infinity. Give each row a class.")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise UserError("y has only one class. Two or more are needed.")
    return classes, codes


def label_column(labels: Any, name: str, X: pd.DataFrame) -> Column:
    """Subjects or cohorts, one for each row."""
    check_consistent_length(X, labels)
    column = as_column(pd.Series(column_or_1d(np.asarray(labels)), name=name), "nominal")
    if column.missing.any():
        raise UserError(f"{name} has missing values. Leave out those rows.")
    return column


def section(kind: type[Checked], parameters: Mapping[str, Any]) -> Checked:
    """A section of the config, from those of an estimator's parameters that are its keys."""
    return checked(kind, {key: parameters[key] for key in kind.model_fields if key in parameters})


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def runner_of(n_jobs: int | None) -> Runner:
    return Runner(joblib.effective_n_jobs(n_jobs))
