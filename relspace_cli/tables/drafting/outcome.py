"""What kind of outcome a column likely is, with its time and its event."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.study.columns import Column
from relspace_cli.tables.drafting import clues
from relspace_cli.tables.drafting.entries import Entry, named

_LARGEST_COUNT = 200  # whole numbers beyond this, such as parasite densities, are measurements
_FEWEST_TIMES = 10
_EVENT = re.compile(r"(?i)dead|died|deceased|death|case|event|pos(itive)?|relapsed?|y")


def likely_outcome(
    outcome: Entry, entries: Sequence[Entry], given: DataConfig, stated: bool, repeated: bool
) -> dict[str, Any]:
    """`outcome_type`, `time` and `where`. `stated`: the user gave the type."""
    kind = given.outcome_type if stated else _likely_type(outcome, given)
    if kind == "continuous" or (stated and kind == "binary"):
        return {"outcome_type": kind}
    time = next((entry for entry in entries if entry.name == given.time), None)
    if kind == "count":
        time = time or next(filter(_is_time, named(entries, clues.PERSON_TIME)), None)
    elif time := time or _follow_up(outcome, entries, repeated and not stated):
        kind = "survival"
    if not time:
        return {"outcome_type": kind}

    where = []
    starts = [x for x in named(entries, clues.ENTRY_TIMES) if x.numbers and x.values[0] == 0]
    if kind == "survival" and starts and repeated:  # intervals of one follow-up: take the first
        where.append(starts[0].column.between(None, 0))
    if time.numbers and time.values[0] == 0 and len(time.values) > 1:
        where.append(time.column.between(time.values[1], None))
    return {"outcome_type": kind, "time": time.name, "where": tuple(where)}


def _likely_type(outcome: Entry, given: DataConfig) -> str:
    values = outcome.values
    if given.positive or not outcome.numbers or len(values) <= 2:
        return "binary"
    if outcome.whole and values[0] >= 0:
        from_zero = values[0] == 0 and len(values) > 5 and values[-1] <= _LARGEST_COUNT
        skewed = 2 * np.nanmedian(outcome.column.values) < values[-1]
        if outcome.named(clues.COUNTS) or (from_zero and skewed):
            return "count"
    return "binary" if outcome.whole and len(values) <= clues.MOST_CODES else "continuous"


def _is_time(entry: Entry) -> bool:
    return entry.numbers and entry.full and entry.values[0] >= 0 and len(entry.values) > 1


def _follow_up(outcome: Entry, entries: Sequence[Entry], repeated: bool) -> Entry | None:
    """A time that rows of every outcome have. In repeated rows, `time` is usually the visit's."""
    if repeated and not outcome.named(clues.EVENTS):
        return None

    def censors(entry: Entry) -> bool:
        commonest = outcome.column.values == outcome.values[outcome.counts.argmax()]
        return all(
            len(np.unique(entry.column.values[rows & ~entry.column.missing])) > 1
            for rows in (commonest, ~commonest)
        )

    times = [x for x in named(entries, clues.FOLLOW_UP) if _is_time(x) and censors(x)]
    times = [entry for entry in times if len(entry.values) >= _FEWEST_TIMES]
    its_own = [x for x in times if x.name[0].lower() == outcome.name[0].lower()]  # dtime, death
    return next(iter(its_own + times), None)


def is_follow_up(entry: Entry, data: DataConfig, repeated: bool) -> bool:
    """Whether a column without a role is a time of follow-up, which the outcome cuts short."""
    if data.outcome_type == "survival" and entry.named((*clues.ENTRY_TIMES, *clues.FOLLOW_UP)):
        return entry.numbers
    vague = entry.rank(clues.FOLLOW_UP) == 1
    once = not repeated or entry.rank(clues.FOLLOW_UP) == 2
    return entry.numbers and entry.named(clues.FOLLOW_UP) and once and not vague


def likely_positive(
    outcome: Entry, levels: Column, time: Entry | None
) -> Range | tuple[str, ...] | None:
    """None for yes and no. Otherwise a word such as died, or else the rarest level."""
    if outcome.numbers and len(outcome.values) > clues.MOST_CODES:
        top = np.nanquantile(outcome.column.values, 0.75, method="higher")
        return Range(min=max(top, outcome.values[1]))
    if clues.is_yes_no(levels.levels):
        return None
    if len(words := list(filter(_EVENT.fullmatch, levels.levels))) == 1:
        return (words[0],)
    counts = np.bincount(levels.codes[~levels.missing])
    if time is None:
        return (levels.levels[counts.argmin()],)
    if levels.levels == ("1", "2"):  # as R's survival package has it
        return ("2",)
    usual = np.flatnonzero(counts >= min(0.1 * counts.sum(), np.sort(counts)[-2:][0]))
    soonest = min(usual, key=lambda code: np.nanmedian(time.column.values[levels.codes == code]))
    return (levels.levels[soonest],)
