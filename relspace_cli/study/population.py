"""The usual first table: who was studied, by outcome."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.levels import YES_NO, fold
from relspace_cli.study.spreading import for_variables
from relspace_cli.study.study import Study

ALL = "(all)"
MOST_VARIABLES = 100
MOST_LEVELS = 12  # a variable with more, such as the household, describes nobody at a glance
MOST_GRADES = 5  # a number with no more values than this is shown by its levels
FEWEST_VALUES = 10  # below which quartiles would give single people's values away


def population(
    study: Study,
    groups: Mapping[str, np.ndarray],
    variables: Sequence[str] = (),
    runner: Runner | None = None,
) -> dict[str, Any]:
    """The cohort, the covariates and these variables: in each group's rows, and in them all."""
    groups = {ALL: np.logical_or.reduce(list(groups.values())), **groups}
    columns = [study.cohort] if len(np.unique(study.cohort.values[groups[ALL]])) > 1 else []
    columns += study.covariates.values()
    lines = [line for column in columns for line in _lines(column, groups)]
    shown = study.narrowed(variables[:MOST_VARIABLES])
    for own in for_variables(lambda x: list(_lines(x, groups)), shown, runner).values():
        lines += own
    return {
        "groups": {
            name: {"rows": int(rows.sum()), "subjects": len(np.unique(study.subjects[rows]))}
            for name, rows in groups.items()
        },
        "lines": lines,
    }


def _lines(column: Column, groups: Mapping[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    """One for a number, and one for each level. Of yes and no, only yes has one."""
    measured = {name: column.values[rows & ~column.missing] for name, rows in groups.items()}
    line = {"variable": column.name, "missing": int(column.missing[groups[ALL]].sum())}
    values = np.unique(measured[ALL])
    if column.kind == "numeric" and len(values) > MOST_GRADES:
        figures = {name: _quartiles(column, x) for name, x in measured.items()}
        yield line | {"level": None, "groups": figures}
    elif len(values) <= MOST_LEVELS:
        answers = [YES_NO.get(fold(column.text(value))) for value in values]
        if sorted(map(str, answers)) == ["no", "yes"]:
            values = values[[answers.index("yes")]]
        for value in values:
            figures = {name: _count(x, value) for name, x in measured.items()}
            yield line | {"level": column.text(value), "groups": figures}


def _quartiles(column: Column, values: np.ndarray) -> dict[str, Any]:
    if len(values) < FEWEST_VALUES:
        return {"measured": len(values)}
    if column.dated:
        found = map(column.text, np.quantile(values, [0.25, 0.5, 0.75], method="nearest"))
        quartiles: list[Any] = list(found)
    else:
        quartiles = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    names = ("lower_quartile", "median", "upper_quartile")
    return {"measured": len(values), **dict(zip(names, quartiles, strict=True))}


def _count(values: np.ndarray, level: float) -> dict[str, Any]:
    rows = int((values == level).sum())
    return {"measured": len(values), "rows": rows, "share": rows / len(values) if rows else 0.0}
