"""The rule card: what each condition contributes (Figure 1 and Table 11 of the paper)."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

BARS = 30
MOST_LEVELS = 12


@dataclass(frozen=True)
class Contribution:
    condition: str
    lift_without: float
    loss: float  # negative when the rule is worse without the condition, as in the paper
    loss_share: float
    coverage: float  # the share of all events that meet this condition, whatever the others
    size_gain: int


@dataclass(frozen=True)
class Card:
    size: int
    positives: int
    purity: float
    prevalence: float
    lift: float
    coverage: float
    subjects_with_events: int
    subjects_with_half: int  # the fewest who hold half of the rule's events
    total_loss: float
    residual_lift: float
    conditions: list[Contribution]


@dataclass(frozen=True)
class Distribution:
    """Rows by level, or between edges, and how many of them meet the condition."""

    variable: str
    levels: list[str] | None
    edges: list[float] | None
    rows: list[int]
    meeting: list[int]
    missing: int


@np.errstate(divide="ignore", invalid="ignore")
def rule_card(rule: Rule, rows: Study) -> Card:
    """A figure that has no rows or events behind it is NaN."""
    met, events, subjects = rule.met(rows.variables), rows.events, rows.subjects
    total = events.sum()
    prevalence = total / len(events)

    def lift(group: np.ndarray) -> float:
        return events[group].sum() / group.sum() / prevalence

    inside = np.all(met, axis=0)
    whole, size, positives = lift(inside), inside.sum(), events[inside].sum()
    contributions = []
    for i, condition in enumerate(rule.conditions):
        wider = np.all(np.delete(met, i, axis=0), axis=0)
        loss, coverage = lift(wider) - whole, events[met[i]].sum() / total
        gain = int(wider.sum() - size)
        contributions.append(
            Contribution(str(condition), lift(wider), loss, loss / whole, coverage, gain)
        )
    counts = np.sort(np.unique(subjects[inside & events], return_counts=True)[1])[::-1]
    total_loss = sum(part.loss for part in contributions)
    return Card(
        size=int(size),
        positives=int(positives),
        purity=positives / size,
        prevalence=prevalence,
        lift=whole,
        coverage=positives / total,
        subjects_with_events=len(counts),
        subjects_with_half=int((2 * (np.cumsum(counts) - counts) < positives).sum()),
        total_loss=total_loss,
        residual_lift=whole + total_loss,
        conditions=contributions,
    )


def distribution(condition: Condition, column: Column) -> Distribution:
    measured = ~column.missing
    values, met = column.values[measured], column.meets(condition)[measured]
    levels = edges = None
    if column.kind == "numeric":
        edges = _edges(values)
        bar = np.searchsorted(edges[1:-1], values, side="right")
        bars = len(edges) - 1
    else:
        codes = values.astype(int)
        weight = np.bincount(codes, 1 + met * len(values), len(column.levels))
        shown = np.sort(np.argsort(-weight, kind="stable")[:MOST_LEVELS])
        levels = [column.levels[i] for i in shown] + ["(others)"] * (len(shown) < len(weight))
        bar = np.where(np.isin(codes, shown), np.searchsorted(shown, codes), len(shown))
        bars = len(levels)
    rows, meeting = (np.bincount(x, minlength=bars).tolist() for x in (bar, bar[met]))
    return Distribution(column.name, levels, edges, rows, meeting, int((~measured).sum()))


def _edges(values: np.ndarray) -> list[float]:
    """Equal bars over the middle 99% of the values. The end bars take in the rest."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest") if len(values) else (0, 0)
    if (values % 1).any() and low < high:
        return np.linspace(low, high, BARS + 1).tolist()
    step = np.ceil((high - low + 1) / BARS)  # a whole number of integers in each bar
    return (low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)).tolist()
