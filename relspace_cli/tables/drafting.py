"""A first config for a table: what each column holds, and the part that it likely plays."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from relspace_cli.config.conditions import Range
from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.runtime.console import warn
from relspace_cli.study.checks import check_variables
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.study import Study
from relspace_cli.tables import clues
from relspace_cli.tables.cells import TextTable
from relspace_cli.tables.panel import MAX_GROUPS, antigen_readings
from relspace_cli.tables.roles import DataReader, make_study

Kind = Literal["rules", "panel"]
_FEWEST_SUBJECTS = 10
_MOST_COHORTS = 50
_FEWEST_ANTIGENS = 8


@dataclass
class Entry:
    """One column, and what was noticed about it."""

    column: Column  # without its clear sentinels
    values: np.ndarray  # the distinct ones
    counts: np.ndarray
    sentinels: list[str] = field(default_factory=list)
    clear: bool = False  # the sentinels can only be codes
    fault: str = ""  # why it cannot be read
    excluded: str = ""  # why it is left out
    hint: str = ""

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def repeats(self) -> bool:
        return bool(self.counts.sum() > len(self.values))


@dataclass(frozen=True)
class Draft:
    kind: Kind
    data: DataConfig
    guessed: frozenset[str]  # the keys of `data` that the user did not give
    entries: list[Entry]
    study: Study  # without variables

    @property
    def variables(self) -> list[Entry]:
        roles = (self.data.outcome, self.data.subject, self.data.cohort)
        return [entry for entry in self.entries if entry.name not in roles and not entry.excluded]

    @property
    def codes(self) -> list[str]:
        """The variables whose numbers may be codes for levels."""
        coded = (x for x in self.variables if clues.could_be_codes(x.column, x.values))
        return [entry.name for entry in coded if self.kind == "rules"]


def draft_config(table: TextTable, given: DataConfig, kind: Kind | None) -> Draft:
    for key in ("outcome", "subject", "cohort"):
        if name := getattr(given, key):
            table.require(name, f"--{key}")
    reader = DataReader(table, given)
    entries = {name: _entry(reader, name) for name in table.columns}
    outcome = entries[given.outcome]
    free = [
        x for x in entries.values() if x.name not in (given.outcome, given.subject, given.cohort)
    ]
    subject = given.subject or _likely_subject(free)
    cohort = given.cohort or _likely_cohort([x for x in free if x.name != subject], outcome)
    free = [entry for entry in free if entry.name not in (subject, cohort)]
    for entry in free:
        entry.excluded = _unusable(entry)
    kind = kind or _likely_kind([entry for entry in free if not entry.excluded], outcome)

    clear = [entry for entry in (outcome, *free) if entry.clear and not entry.excluded]
    missing = {entry.name: tuple(entry.sentinels) for entry in clear}
    data = given.model_copy(update={"subject": subject, "cohort": cohort, "missing": missing})
    if kind == "rules" or len(outcome.values) > MAX_GROUPS:
        positive = given.positive or _likely_positive(DataReader(table, data), outcome)
        data = data.model_copy(update={"positive": positive})
    study = make_study(DataReader(table, data.model_copy(update={"exclude": tuple(entries)})))
    if kind == "rules":
        _exclude_refused(free, with_outcome(study, data))
    else:
        _exclude_background(free)

    for entry in free:
        if entry.fault and entry.excluded == entry.fault:
            warn(f"{entry.fault} Until then, the config leaves it out.")
    data = data.model_copy(update={"exclude": tuple(x.name for x in free if x.excluded)})
    guessed = (key for key in ("subject", "cohort", "positive") if not getattr(given, key))
    draft = Draft(kind, data, frozenset(guessed), list(entries.values()), study)
    if not draft.variables:
        warn("No column is left to analyse. Shorten data.exclude.")
    return draft


def _entry(reader: DataReader, name: str) -> Entry:
    fault = ""
    try:
        column = reader.variable(name)
    except UserError as error:
        fault = str(error)
        column = DataReader(replace(reader.table, faults={}), reader.data).labels(name)
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    if column.kind != "numeric" or column.dated or clues.subject_rank(name) is not None:
        return Entry(column, values, counts, fault=fault)
    codes, clear = clues.sentinels(values, counts)
    if clear:
        kept = ~np.isin(values, list(map(float, codes)))
        column.values[np.isin(column.values, values[~kept])] = np.nan
        values, counts = values[kept], counts[kept]
    return Entry(column, values, counts, codes, clear)


def _likely_subject(entries: list[Entry]) -> str | None:
    """A column named like one whose values repeat; failing that, one that names each person."""
    ranked = []
    for entry in entries:
        rank = clues.subject_rank(entry.name)
        labels = entry.column.kind != "numeric" or not (entry.values % 1).any()
        full = entry.column.missing.mean() < 0.1  # rows without a subject are left out
        if labels and full and len(entry.values) >= _FEWEST_SUBJECTS:
            if rank is not None and (entry.repeats or rank < 2):
                ranked.append((not entry.repeats, rank, entry.name))
            if entry.repeats and (rank is not None or len(entry.column.levels) > _MOST_COHORTS):
                entry.hint = "could be the subject"
    return min(ranked)[2] if ranked else None


def _likely_cohort(entries: list[Entry], outcome: Entry) -> str | None:
    ranked = []
    for entry in entries:
        rank = clues.cohort_rank(entry.name)
        if rank is not None and 1 < len(entry.values) <= _MOST_COHORTS:
            entry.hint = "could be the cohort"
            pairs = entry.column.values + 1j * outcome.column.values
            mixed = len(np.unique(pairs[~np.isnan(pairs)])) > len(entry.values)  # not case/control
            if mixed and entry.column.missing.mean() < 0.1:
                ranked.append((rank, len(entry.values), entry.name))
    return min(ranked)[2] if ranked else None


def _unusable(entry: Entry) -> str:
    unique_text = entry.column.levels and not entry.repeats and not entry.fault
    if len(entry.values) > 2 and (clues.named_as_identifier(entry.name) or unique_text):
        return "an identifier"
    if not len(entry.values):
        return f"only {entry.sentinels[0]}, a code for missing" if entry.clear else "no values"
    return entry.fault


def _likely_kind(entries: list[Entry], outcome: Entry) -> Kind:
    """A panel has many columns of one sort, and either named groups or few rows for its width."""
    rows = len(outcome.column.values)
    calls = sum(map(_holds_calls, entries))
    raw = sum(x.column.kind == "numeric" and len(x.values) > min(rows / 4, 200) for x in entries)
    alike = max(calls, raw)
    grouped = len(outcome.column.levels) > 2 or rows < 5 * alike
    panel = alike >= max(_FEWEST_ANTIGENS, 0.7 * len(entries)) and grouped
    return "panel" if panel else "rules"


def _likely_positive(reader: DataReader, outcome: Entry) -> Range | tuple[str, ...] | None:
    """None for yes and no. Otherwise the rarest level, or the top quarter of a measurement."""
    if outcome.column.kind == "numeric" and len(outcome.values) > clues.MOST_CODES:
        top = np.nanquantile(outcome.column.values, 0.75, method="higher")
        return Range(min=max(top, outcome.values[1]))
    column = reader.labels(outcome.name)
    if clues.is_yes_no(column.levels):
        return None
    return (column.levels[np.bincount(column.codes[~column.missing]).argmin()],)


def _exclude_refused(entries: list[Entry], study: Study) -> None:
    """Leave out whatever mine-rules would refuse."""
    used = study.take(study.used)
    for entry in entries:
        if not entry.excluded:
            alone = replace(used, variables={entry.name: entry.column.take(study.used)})
            try:
                check_variables(alone)
            except UserError as error:
                reason = str(error).removeprefix(f"column {quote(entry.name)} ")
                entry.excluded = reason.removeprefix("is ").split(". Add it")[0]


def _exclude_background(entries: list[Entry]) -> None:
    """Leave out what is no antigen. Such columns tend to come together, before the antigens."""
    usable = [entry for entry in entries if not entry.excluded]
    calls = 2 * sum(map(_holds_calls, usable)) > len(usable)

    def background(entry: Entry) -> bool:
        reading = entry.column.kind == "numeric" and not entry.column.dated
        suits = _holds_calls(entry) if calls else reading and len(entry.values) > 2
        return not suits or clues.named_as_background(entry.name)

    marked = [bool(entry.excluded) or background(entry) for entry in entries]
    leading = max((i for i in range(len(entries) // 3) if marked[i]), default=0)
    if 2 * sum(marked[:leading]) < leading:
        leading = 0
    for i, entry in enumerate(entries):
        if not entry.excluded and (marked[i] or i < leading):
            entry.excluded = "not like an antigen" if marked[i] else "not among the antigens"


def _holds_calls(entry: Entry) -> bool:
    try:
        distinct = Study.of({entry.name: replace(entry.column, values=entry.values)})
        (readings,) = antigen_readings(distinct, distinct.used, ()).values()
    except UserError:
        return False
    return bool(np.isin(readings, (0, 1)).all())
