"""From a box to a rule that selects the same learning rows in the fewest words and digits."""

from collections.abc import Sequence

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.rounding import shortest
from relspace_cli.rules.search.axes import Axis
from relspace_cli.rules.search.kernels.grid import AXIS, EMPTY, HIGH, LEVELS, LOW
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, spans_every_value


def describe(box: np.ndarray, axes: Sequence[Axis], settings: RulesConfig) -> Rule:
    """No condition, bound or level is left that excludes or admits no row."""
    used = sorted(
        ((axes[slot[AXIS]], slot) for slot in box if slot[AXIS] != EMPTY),
        key=lambda pair: pair[0].column.name,
    )
    columns = {axis.column.name: axis.column for axis, _ in used}
    conditions = {axis.column.name: literal(axis, slot) for axis, slot in used}
    met = {name: columns[name].meets(condition) for name, condition in conditions.items()}
    everyone = np.ones(len(axes[0].position), dtype=bool)

    # Loosening one condition changes what the others must exclude, so go round until all rest.
    for _ in range(4 * len(used)):
        before = dict(conditions)
        for name in before:
            rest = np.logical_and.reduce([everyone, *(met[x] for x in conditions if x != name)])
            if name not in settings.require and len(conditions) > 1 and met[name][rest].all():
                del conditions[name]
                continue
            step = settings.steps.get(name)
            conditions[name] = _tidy(conditions[name], columns[name], rest, step)
            met[name] = columns[name].meets(conditions[name])
        if conditions == before:
            break
    free = conditions.keys() - settings.one_sided.keys() - settings.steps.keys()
    conditions |= {name: _as_equality(conditions[name], columns[name]) for name in free}
    return Rule(tuple(conditions.values()))


def _as_equality(condition: Condition, column: Column) -> Condition:
    """On a column of two numbers, `x = 0` is plainer than `x <= 0`."""
    if not condition.bounded or len(column.tally().values) != 2:
        return condition
    value = column.values[column.meets(condition)][0]
    return column.between(value, value)


def literal(axis: Axis, slot: np.ndarray) -> Condition:
    column = axis.column
    if axis.missingness:
        return Condition(variable=column.name, missing=bool(slot[LEVELS]))
    values = column.values.compress(axis.rows_of(slot))
    if axis.nominal:
        codes = np.unique(values).astype(int)
        return Condition(variable=column.name, levels=tuple(column.levels[i] for i in codes))
    low = values.min() if slot[LOW] > 0 else None
    high = values.max() if slot[HIGH] < axis.positions else None
    if column.kind == "numeric":
        return column.between(low, high)
    run = slice(None if low is None else int(low), None if high is None else int(high) + 1)
    return Condition(variable=column.name, levels=column.levels[run])


def _tidy(condition: Condition, column: Column, rest: np.ndarray, step: float | None) -> Condition:
    """The plainest condition that agrees with this one on the rows that the others leave."""
    if condition.missing is not None or column.kind == "ordered":
        return condition
    inside = column.values[rest & column.meets(condition)]
    if column.kind == "nominal":
        levels = tuple(column.levels[int(code)] for code in np.unique(inside))
        return Condition(variable=column.name, levels=levels)

    for end, sign in (("min", 1), ("max", -1)):  # an upper bound is a lower bound, mirrored
        if getattr(condition, end) is None:
            continue
        values, edge = sign * column.values, (sign * inside).min()
        excluded = values[rest & (values < edge)]
        if not len(excluded):
            opened = condition.model_copy(update={end: None})
            if opened.bounded and not spans_every_value(opened, column):
                condition = opened
                continue
        # A bound that excludes none of these rows must still exclude some value.
        floor = excluded.max() if len(excluded) else np.nanmin(values)
        bound = edge if column.dated and not step else shortest(floor, edge, step)  # a real day
        condition = condition.model_copy(update={end: float(sign * bound) + 0.0})
    return condition
