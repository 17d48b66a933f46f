"""Whether a table is a serology panel, wide or long, and which of its columns are no antigens."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from relspace_cli.config.data import LongConfig
from relspace_cli.errors import UserError
from relspace_cli.study.study import Study
from relspace_cli.tables.drafting import clues
from relspace_cli.tables.drafting.entries import Entry, named
from relspace_cli.tables.long import combinations, differing_rows
from relspace_cli.tables.panel import antigen_readings

_FEWEST_ANTIGENS = 8
_MOST_LONG_COLUMNS = 60


def is_panel(entries: Sequence[Entry], outcome: Entry) -> bool:
    """A panel has many columns of one sort, and either named groups or few rows for its width."""
    rows = len(outcome.column.values)
    calls = sum(map(_holds_calls, entries))
    raw = sum(x.column.kind == "numeric" and len(x.values) > min(rows / 4, 200) for x in entries)
    alike = max(calls, raw)
    on_plates = bool(named(entries, clues.PLATES))
    grouped = len(outcome.column.levels) > 2 or rows < 5 * alike or on_plates
    return alike >= max(_FEWEST_ANTIGENS, 0.7 * len(entries)) and grouped


def likely_long(entries: Sequence[Entry], outcome: Entry) -> LongConfig | None:
    """A column named as antigens or as readings, in a grid of samples that each have one group."""
    if len(entries) > _MOST_LONG_COLUMNS:
        return None
    entries = [entry for entry in entries if entry is not outcome and not entry.fault]
    readings = named((x for x in entries if x.numbers or _holds_calls(x)), clues.READINGS)
    antigens = [x for x in named(entries, clues.ANTIGEN_NAMES) if x.could_name]
    if not antigens and readings and readings[0].rank(clues.READINGS) == 0:
        antigens = [x for x in entries if x.column.levels and not clues.named_as_background(x.name)]
        antigens = [x for x in antigens if not x.named((*clues.SUBJECTS, *clues.SAMPLES))]
    elif not readings and antigens and antigens[0].rank(clues.ANTIGEN_NAMES) == 0:
        readings = sorted((x for x in entries if x.numbers), key=lambda x: -len(x.values))
    isotypes = [x for x in named(entries, clues.ISOTYPES) if len(x.values) > 1][:1]
    for antigen in (x for x in antigens if len(x.values) > 1 and readings):
        keys = [*(x for x in isotypes if x is not antigen), antigen]
        others = [
            x for x in entries if x not in (*keys, readings[0]) and not x.column.missing.any()
        ]
        for replicated in (False, True) if named(entries, clues.REPLICATES) else (False,):
            for sample in _possible_samples(others):
                if _is_grid(sample, keys, outcome, replicated):
                    return LongConfig(
                        sample=tuple(x.name for x in sample),
                        antigen=tuple(x.name for x in keys),
                        reading=readings[0].name,
                        replicates="mean" if replicated else "refuse",
                    )
    return None


def _possible_samples(entries: Sequence[Entry]) -> Iterator[tuple[Entry, ...]]:
    """A column that names the sample, or else a person with or without the visit."""
    entries = [entry for entry in entries if not entry.named(clues.REPLICATES)]
    names = named(entries, (*clues.SAMPLES, *clues.SUBJECTS))
    names += [x for x in entries if x not in names and clues.named_as_identifier(x.name)]
    names += [x for x in entries if x not in names and len(x.column.levels) >= 10]
    visits = [entry for entry in entries if clues.named_as_background(entry.name)]
    yield from ((name,) for name in names if name.named(clues.SAMPLES))
    for name in names:
        changing = [x for x in visits if x is not name and x.nested(name) < 1]
        yield from ((name, visit) for visit in changing)
        yield (name,)


def _is_grid(
    sample: Sequence[Entry], antigen: Sequence[Entry], outcome: Entry, replicated: bool
) -> bool:
    first, of_row = combinations([entry.column for entry in sample])
    antigens = len(combinations([entry.column for entry in antigen])[0])
    cells = len(combinations([entry.column for entry in (*sample, *antigen)])[0])
    if cells < len(of_row) and not replicated:
        return False
    one_group = not differing_rows(outcome.column.values, first, of_row).any()
    return one_group and cells > 0.6 * len(first) * antigens


def exclude_background(entries: Sequence[Entry], subject: Entry | None) -> None:
    """Leave out what is no antigen. Such columns tend to come together, before the antigens."""
    usable = [entry for entry in entries if not entry.excluded]
    calls = 2 * sum(map(_holds_calls, usable)) > len(usable)
    # Names such as MSP1_day0 say nothing if most are like that.
    by_name = 2 * sum(clues.named_as_background(x.name) for x in usable) <= len(usable)
    scored = 2 * sum(map(_numbers_things, usable)) > len(usable)  # from 0 to 4, say
    visits = subject and np.sum(subject.counts > 1) >= 5

    def background(entry: Entry) -> bool:
        if by_name and clues.named_as_background(entry.name):
            return True
        if calls:
            return not _holds_calls(entry)
        if not entry.numbers or len(entry.values) <= 2 or (_numbers_things(entry) and not scored):
            return True
        return bool(subject and visits and len(entry.values) > 5 and entry.nested(subject) == 1)

    marked = [bool(entry.excluded) or background(entry) for entry in entries]
    leading = max((i for i in range(len(entries) // 3) if marked[i]), default=0)
    if 2 * sum(marked[:leading]) < leading:
        leading = 0
    for i, entry in enumerate(entries):
        if not entry.excluded and (marked[i] or i < leading):
            entry.excluded = "not like an antigen" if marked[i] else "not among the antigens"


def _numbers_things(entry: Entry) -> bool:
    """Whole numbers with hardly a gap, as animals or days are numbered."""
    values = entry.values
    return entry.whole and len(values) > 2 and values[-1] - values[0] < 1.5 * len(values)


def _holds_calls(entry: Entry) -> bool:
    try:
        distinct = Study.of({entry.name: replace(entry.column, values=entry.values)})
        (readings,) = antigen_readings(distinct, distinct.used, ()).values()
    except UserError:
        return False
    return bool(np.isin(readings, (0, 1)).all())
