"""The same check of every variable, on all cores where the table is large."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study

Result = TypeVar("Result")

_CELLS_A_TASK = 500_000
_CELLS_TO_SPREAD = 4_000_000  # fewer are done before workers have started


def for_variables(
    check: Callable[[Column], Result], study: Study, runner: Runner | None
) -> dict[str, Result]:
    columns, size = list(study.variables.values()), max(1, _CELLS_A_TASK // len(study))
    if runner is None or len(study) * len(columns) < _CELLS_TO_SPREAD:
        return {column.name: check(column) for column in columns}
    batches = [columns[start : start + size] for start in range(0, len(columns), size)]
    found = runner.map_here(_checked, check, batches)
    return dict(zip(study.variables, (x for batch in found for x in batch), strict=True))


def _checked(check: Callable[[Column], Result], columns: Sequence[Column]) -> list[Result]:
    return list(map(check, columns))
