"""Which columns likely describe the design: the subject, cluster, cohort, weight and sets."""

from collections.abc import Sequence

import numpy as np

from relspace_cli.errors import quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.identifiers import evenly_used
from relspace_cli.tables.drafting import clues
from relspace_cli.tables.drafting.entries import Entry, named

_FEWEST_UNITS = 10
_AMPLE_CLUSTERS = 20  # fewer places do better as cohorts, within which all comparisons stay
_MOST_COHORTS = 50
_OTHER_UNITS = (*clues.HOUSEHOLDS, *clues.AREAS, *clues.COHORTS, *clues.PLATES, *clues.SETS)


def likely_subject(entries: Sequence[Entry]) -> Entry | None:
    """A column named like one whose values repeat; failing that, one that names each person."""
    ranked = []
    for entry in entries:
        if (
            entry.could_name
            and len(entry.values) >= _FEWEST_UNITS
            and not entry.named(_OTHER_UNITS)
        ):
            rank = entry.rank(clues.SUBJECTS)
            if rank is None and entry.repeats and clues.named_as_identifier(entry.name):
                rank = len(clues.SUBJECTS)
            if rank is not None:
                ranked.append((not entry.repeats, rank, entry.name, entry))
            if entry.repeats and (rank is not None or len(entry.column.levels) > _MOST_COHORTS):
                entry.hint = "could be the subject"
    return min(ranked)[-1] if ranked else None


def likely_cluster(entries: Sequence[Entry], subject: Entry | None) -> Entry | None:
    """The widest unit above the subject of which there are enough."""
    rows = len(entries[0].column.values) if entries else 0
    people = len(subject.values) if subject else rows
    units = []
    for entry in named(entries, (*clues.HOUSEHOLDS, *clues.AREAS)):
        fewest = _AMPLE_CLUSTERS if entry.named(clues.COHORTS) else _FEWEST_UNITS
        above = not subject or entry.nested(subject) >= 0.8
        if _names_places(entry) and fewest <= len(entry.values) < people and above:
            entry.hint = "could be the cluster"
            units.append(entry)
    # Households may be numbered anew in each village, which makes them look fewer.
    ample = [entry for entry in units if len(entry.values) >= _AMPLE_CLUSTERS]
    if ample:
        return min(ample, key=lambda x: (not x.named(clues.AREAS), len(x.values)))
    return max(units, key=lambda entry: len(entry.values), default=None)


def _names_places(entry: Entry) -> bool:
    """Numbers under a bare word such as school or family may be years or sizes."""
    certain = entry.column.levels or clues.named_as_identifier(entry.name)
    certain = certain or entry.named(clues.COHORTS)
    return entry.could_name and bool(certain or evenly_used(entry.counts))


def likely_cohort(entries: Sequence[Entry], outcome: Entry) -> Entry | None:
    ranked = []
    for entry in named(entries, (*clues.COHORTS, clues.AREAS[0])):
        if 1 < len(entry.values) <= _MOST_COHORTS and _names_places(entry):
            entry.hint = entry.hint or "could be the cohort"
            if outcome.nested(entry) < 1:  # or it would be the cohorts of cases and of controls
                rank = entry.rank(clues.COHORTS)
                ranked.append((rank is None, rank, len(entry.values), entry.name, entry))
    return min(ranked)[-1] if ranked else None


def likely_plate(entries: Sequence[Entry], outcome: Entry) -> Entry | None:
    """Readings shift from plate to plate, so a panel's groups are compared within each."""
    for entry in named(entries, clues.PLATES):
        if entry.full and 1 < len(entry.values) <= len(entry.column.values) / 3:
            if outcome.nested(entry) == 1:
                warn(
                    f"each {quote(entry.name)} holds a single group, so no analysis can tell the "
                    "groups from the plates."
                )
            return entry
    return None


def likely_weight(entries: Sequence[Entry]) -> Entry | None:
    """Never a column called weight alone, which is the body's."""
    weights = (x for x in named(entries, clues.WEIGHTS) if x.numbers and x.values[0] >= 0)
    return next((entry for entry in weights if len(entry.values) > 1), None)


def likely_sets(entries: Sequence[Entry], outcome: Entry) -> Entry | None:
    """Small sets that nearly all hold both outcomes, and the same number of one of them."""
    if len(outcome.values) != 2:
        return None
    for entry in sorted(named(entries, clues.SETS), key=lambda entry: -len(entry.values)):
        if entry.could_name and len(entry.values) >= _FEWEST_UNITS and outcome.nested(entry) < 0.1:
            for value in outcome.values:
                sets = entry.column.values[(outcome.column.values == value) & ~entry.column.missing]
                _, cases = np.unique(sets, return_counts=True)
                if np.mean(cases == np.median(cases)) > 0.7:
                    return entry
    return None


def other_design_column(entry: Entry, matched: bool) -> str:
    """Why a column that was given no role is no variable either, if it is part of the design."""
    if entry.named(clues.WEIGHTS) or entry.named(clues.SAMPLING):
        return "part of the survey's design"
    if matched and entry.named(clues.SETS):
        return "part of the matching"
    if (
        entry.named(clues.HOUSEHOLDS)
        and len(entry.values) >= _FEWEST_UNITS
        and _names_places(entry)
    ):
        return "an identifier of households"
    return ""
