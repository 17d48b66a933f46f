"""The config as a whole: the part that each column likely plays, and which are left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from relspace_cli.config.data import DataConfig
from relspace_cli.config.loading import checked
from relspace_cli.errors import UserError
from relspace_cli.runtime.console import warn
from relspace_cli.study.checks import variable_fault
from relspace_cli.study.copies import check_copies
from relspace_cli.study.identifiers import identifier_fault
from relspace_cli.study.leaks import find_leaks
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.study import Study
from relspace_cli.tables.cells import TextTable
from relspace_cli.tables.designs import period_names
from relspace_cli.tables.drafting import clues, design, panel
from relspace_cli.tables.drafting.entries import Entry, read_entry
from relspace_cli.tables.drafting.outcome import is_follow_up, likely_outcome, likely_positive
from relspace_cli.tables.panel import MAX_GROUPS
from relspace_cli.tables.roles import DataReader, make_study

Kind = Literal["rules", "panel"]
ROLES = ("outcome", "time", "subject", "cluster", "cohort", "matched", "weight")
LEAK = "gives away the outcome"


@dataclass(frozen=True)
class Draft:
    kind: Kind
    data: DataConfig
    given: Collection[str]  # the keys that are no guesses
    entries: list[Entry]
    variables: list[Entry]
    study: Study  # without variables

    @property
    def codes(self) -> list[str]:
        """The variables whose numbers may be codes for levels."""
        coded = (x for x in self.variables if clues.could_be_codes(x.column, x.values))
        names = (entry.name for entry in coded if self.kind == "rules")
        return [name for name in names if name not in (*self.data.categorical, *self.data.period)]


def draft_config(table: TextTable, given: dict[str, Any], kind: Kind | None) -> Draft:
    """`given` has the keys of `data` that the user has settled."""
    for key in ROLES:
        if name := given.get(key):
            table.require(name, f"--{key}")
    settled = {*given, "analysis"} if kind else {*given}
    # The keys are checked together later, once those that go with the given ones are guessed.
    data = DataConfig(path="", outcome="", subject=None).model_copy(update=given)
    entries = _entries(DataReader(table, data, quiet=True))
    if kind != "rules" and (
        long := panel.likely_long(list(entries.values()), entries[data.outcome])
    ):
        kind, data = "panel", data.model_copy(update={"long": long})
        reader = DataReader(table, data, quiet=True)
        table, entries = reader.table, _entries(reader)

    kind, data = _with_roles(entries, data, given, kind)
    free = [entry for entry in entries.values() if entry.name not in _roles(data)]
    if table.antigens:
        free = [entries[name] for name in table.antigens]
    for entry in free:
        entry.excluded = _unusable(entry, data, kind, entries.get(data.subject or ""))
    if kind == "panel" and not table.antigens:
        panel.exclude_background(free, entries.get(data.subject or ""))

    data = _with_codes(data, entries, free)
    outcome = entries[data.outcome]
    wants_event = not data.outcome_kind.numeric and not data.positive
    if wants_event and (kind == "rules" or len(outcome.values) > MAX_GROUPS):
        levels = DataReader(table, data, quiet=True).labels(outcome.name)
        positive = likely_positive(outcome, levels, entries.get(data.time or ""))
        data = data.model_copy(update={"positive": positive})
    data = checked(DataConfig, dict(data))

    bare = data.model_copy(update={"exclude": tuple(table.columns)})
    study = make_study(DataReader(table, bare, quiet=True))
    _exclude_refused(free, with_outcome(study, data) if kind == "rules" else study, kind)
    variables = [entry for entry in free if not entry.excluded]
    _point_out(free, variables, study)
    data = _with_codes(data, entries, free).model_copy(update=_final_keys(free, study, data, kind))
    return Draft(kind, data, settled, list(entries.values()), variables, study)


def _entries(reader: DataReader) -> dict[str, Entry]:
    """Of a long table that was made wide, only the columns that are the same for a whole sample."""
    table = reader.table
    names = (name for name in table.columns if not (table.antigens and name in table.faults))
    return {name: read_entry(reader, name) for name in names}


def _roles(data: DataConfig) -> list[str]:
    return [name for key in ROLES if (name := getattr(data, key))]


def _with_roles(
    entries: dict[str, Entry], data: DataConfig, given: Collection[str], kind: Kind | None
) -> tuple[Kind, DataConfig]:
    outcome = entries[data.outcome]

    def free() -> list[Entry]:
        return [entry for entry in entries.values() if entry.name not in _roles(data)]

    def cast(key: str, entry: Entry | None) -> DataConfig:
        return data.model_copy(update={key: entry.name}) if entry and key not in given else data

    data = cast("subject", design.likely_subject(free()))
    subject = entries.get(data.subject or "")
    data = cast("cluster", design.likely_cluster(free(), subject))
    cohort = design.likely_cohort(free(), outcome)
    if not kind:
        others = [x for x in free() if not _no_variable(x) and (x is not cohort or _is_plate(x))]
        is_panel = panel.is_panel(others, outcome) and not {"outcome_type", "time"} & {*given}
        kind = "panel" if is_panel else "rules"

    if kind == "panel":
        data = cast("cohort", design.likely_plate(free(), outcome) or cohort)
        if cohort in free() and cohort and not _is_plate(cohort):  # a site beside the plates
            data = data.model_copy(update={"adjust": (cohort.name,), "categorical": (cohort.name,)})
        return kind, cast("matched", design.likely_sets(free(), outcome))
    data = cast("cohort", cohort)
    sets = design.likely_sets(free(), outcome)
    if sets and data.outcome_type == "binary" and not data.time:
        return kind, cast("matched", sets)
    data = cast("weight", design.likely_weight(free()))
    times = [entry for entry in entries.values() if entry in free() or entry.name == data.time]
    repeated = bool(subject and subject.repeats)
    guess = likely_outcome(outcome, times, data, "outcome_type" in given, repeated)
    return kind, data.model_copy(update=guess)


def _is_plate(entry: Entry) -> bool:
    return entry.named(clues.PLATES)


def _no_variable(entry: Entry) -> str:
    unique_text = entry.column.levels and not entry.repeats and not entry.fault
    if len(entry.values) > 2 and (clues.named_as_identifier(entry.name) or unique_text):
        return "an identifier"
    if not len(entry.values):
        return f"only {entry.sentinels[0]}, a code for missing" if entry.clear else "no values"
    return entry.fault


def _unusable(entry: Entry, data: DataConfig, kind: Kind, subject: Entry | None) -> str:
    if data.long:  # whatever an antigen's name is like
        return "" if len(entry.values) else "no values"
    if entry.name in data.adjust:
        return "adjusted for"
    if kind == "rules" and is_follow_up(entry, data, bool(subject and subject.repeats)):
        return "a time of follow-up"
    return design.other_design_column(entry, bool(data.matched)) or _no_variable(entry)


def _with_codes(data: DataConfig, entries: dict[str, Entry], free: Sequence[Entry]) -> DataConfig:
    coded = [entries[data.outcome], *(entry for entry in free if not entry.excluded)]
    missing = {entry.name: tuple(entry.sentinels) for entry in coded if entry.clear}
    return data.model_copy(update={"missing": missing})


def _exclude_refused(entries: Sequence[Entry], study: Study, kind: Kind) -> None:
    """Leave out whatever the analysis would refuse."""
    used = study.take(study.used)
    columns = {x.name: x.column.take(study.used) for x in entries if not x.excluded}
    leaks = find_leaks(replace(used, variables=columns)) if kind == "rules" else ()
    leaking = {leak.variable for leak in leaks}
    for entry in entries:
        if column := columns.get(entry.name):
            if kind == "rules":
                fault = variable_fault(column, used)
            else:
                fault = identifier_fault(column, used.design)
            if fault:
                entry.excluded = fault.removeprefix("is ").partition(" (")[0]
            elif entry.name in leaking:
                entry.excluded = LEAK


def _point_out(entries: Sequence[Entry], variables: Sequence[Entry], study: Study) -> None:
    for entry in entries:
        if entry.fault and entry.excluded == entry.fault:
            warn(f"{entry.fault} Until then, the config leaves it out.")
    if not variables:
        warn("No column is left to analyse. Shorten data.exclude.")
    try:
        check_copies(replace(study, variables={entry.name: entry.column for entry in variables}))
    except UserError as error:
        warn(f"{error} Until then, the analysis will refuse the table.")


def _final_keys(
    free: Sequence[Entry], study: Study, data: DataConfig, kind: Kind
) -> dict[str, Any]:
    variables = {entry.name: entry for entry in free if not entry.excluded}
    columns = {name: variables[name].column for name in sorted(variables)}
    named = (study.outcome.column, *study.aside.values(), *columns.values())
    keys: dict[str, Any] = {
        "exclude": tuple(x.name for x in free if x.excluded and x.name not in data.adjust),
        "labels": {column.name: column.label for column in named if column.label},
    }
    if kind == "rules":
        coded = (
            x
            for x in variables.values()
            if x.whole and len(x.values) > 2 and x.named(clues.COHORTS)
        )
        keys["categorical"] = tuple(entry.name for entry in coded)
        keys["period"] = period_names(columns, study.subjects, study.used) or "auto"
    return keys
