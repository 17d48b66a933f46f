"""What each variable looks like, overall and in each cohort (the paper's Tables 1 and 2)."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study

_QUARTILES = (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Description:
    cohort: str | None  # None is all of them
    rows: int
    missing: int
    distinct: int  # levels, or different numbers
    mean: float | None = None
    sd: float | None = None
    min: float | None = None
    lower_quartile: float | None = None
    median: float | None = None
    upper_quartile: float | None = None
    max: float | None = None
    commonest: str | None = None
    commonest_rows: int | None = None


def describe_variable(column: Column, rows: Study) -> list[Description]:
    cohorts = rows.cohorts if len(rows.cohorts) > 1 else {}
    return [
        _describe(column, None),
        *(_describe(column.take(members), name) for name, members in cohorts.items()),
    ]


def _describe(column: Column, cohort: str | None) -> Description:
    values = column.values[~column.missing]
    distinct, counts = np.unique(values, return_counts=True)
    head = (cohort, len(column.values), len(column.values) - len(values), len(distinct))
    if not len(values):
        return Description(*head)
    if column.kind != "numeric":
        level = column.levels[int(distinct[counts.argmax()])]
        return Description(*head, commonest=level, commonest_rows=int(counts.max()))
    if column.dated:  # means of dates written as YYYYMMDD would be no dates
        return Description(*head, None, None, *np.quantile(values, _QUARTILES, method="lower"))
    sd = values.std(ddof=1) if len(values) > 1 else None
    return Description(*head, values.mean(), sd, *np.quantile(values, _QUARTILES))
