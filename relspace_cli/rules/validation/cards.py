"""The rule card: what each condition contributes (Figure 1 and Table 11 of the paper)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from relspace_cli.config.conditions import Condition
from relspace_cli.study.columns import Column
from relspace_cli.study.lift import events_in, level, lift, totals
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

BARS = 30
MOST_LEVELS = 12


@dataclass(frozen=True)
class Contribution:
    condition: str
    level_without: float  # the risk, rate or mean
    lift_without: float
    loss: float  # negative when the rule's lift is lower without the condition, as in the paper
    loss_share: float
    coverage: float  # the share of all events that meet this condition, whatever the others
    size_gain: int


@dataclass(frozen=True)
class Card:
    """A figure is NaN if it has no rows or events behind it, or no meaning for the outcome."""

    size: int
    positives: int | None
    level: float
    level_outside: float
    purity: float
    prevalence: float
    lift: float
    coverage: float
    subjects_with_events: int | None
    subjects_with_half: int | None  # the fewest who hold half of the rule's events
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
def rule_card(rule: Rule, study: Study) -> Card:
    """Each lift is over the rows that are known to be inside or outside, as in the rule's test."""
    met, undecided = rule.met(study.variables), rule.undecided(study.variables)
    events = totals(study)[0] if study.outcome.has_events else np.full(len(study), np.nan)

    def inside_and_known(kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside = np.all(met[kept], axis=0)
        return inside, inside | ~np.all((met | undecided)[kept], axis=0)

    def coverage(rows: np.ndarray) -> float:
        return float(events @ rows / events.sum())

    places = np.arange(len(met))
    inside, known = inside_and_known(places)
    whole, contributions = lift(study, inside, known), []
    for i, condition in enumerate(rule.conditions):
        wider, wider_known = inside_and_known(places != i)
        without = lift(study, wider, wider_known)
        contributions.append(
            Contribution(
                condition=str(condition),
                level_without=level(study, wider),
                lift_without=without,
                loss=without - whole,
                loss_share=np.divide(without - whole, whole),
                coverage=coverage(met[i]),
                size_gain=int(wider.sum() - inside.sum()),
            )
        )
    total_loss, is_risk = sum(part.loss for part in contributions), study.outcome.kind == "binary"
    with_events, with_half = _subjects_behind(study, inside)
    return Card(
        size=int(inside.sum()),
        positives=events_in(study, inside),
        level=level(study, inside),
        level_outside=level(study, known & ~inside),
        purity=level(study, inside) if is_risk else np.nan,
        prevalence=level(study, known) if is_risk else np.nan,
        lift=whole,
        coverage=coverage(inside),
        subjects_with_events=with_events,
        subjects_with_half=with_half,
        total_loss=total_loss,
        residual_lift=whole + total_loss,
        conditions=contributions,
    )


def _subjects_behind(study: Study, inside: np.ndarray) -> tuple[int | None, int | None]:
    """Those with an event inside, and the fewest of them who hold half of those events."""
    if not study.outcome.has_events:
        return None, None
    counts = np.bincount(study.subjects[inside], study.outcome.values[inside])
    counts = np.sort(counts[counts > 0])[::-1]
    return len(counts), int((2 * (np.cumsum(counts) - counts) < counts.sum()).sum())


def distribution(condition: Condition, column: Column) -> Distribution:
    measured = ~column.missing
    values, met = column.values[measured], column.meets(condition)[measured]
    levels = edges = None
    if column.dated:
        days = column.quantity[measured]
        starts = _edges(days)
        bar, bars = np.searchsorted(starts[1:-1], days, side="right"), len(starts) - 1
        first = np.ceil(starts).astype("M8[D]")
        day = np.timedelta64(1, "D")
        levels = [f"{start} to {after - day}" for start, after in pairwise(first)]
    elif column.kind == "numeric":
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
