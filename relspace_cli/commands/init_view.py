"""What `init` writes and shows: a short commented config, and how each column was read."""

import json
import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from relspace_cli.config.conditions import Range, number_text
from relspace_cli.errors import UserError, listing
from relspace_cli.render.numbers import counted
from relspace_cli.render.terminal import say, show_table
from relspace_cli.runtime.console import printable
from relspace_cli.study.columns import Column
from relspace_cli.study.identifiers import may_hold_names
from relspace_cli.tables.drafting.clues import named_as_confounder
from relspace_cli.tables.drafting.draft import LEAK, ROLES, Draft
from relspace_cli.tables.drafting.entries import Entry
from relspace_cli.tables.inference import number_codes

MOST_SHOWN = 300
_MEANINGS = {
    "time": "each row's time at risk",
    "subject": "whose row it is; their rows are never split up",
    "cluster": "its members share risk, and are never split up",
    "cohort": "comparisons stay within each",
    "matched": "cases are compared with their own controls",
    "weight": "the survey's sampling weights",
}
_OPTIONS = {
    "rules": """
# rules:
#   max_variables: 4  # conditions in a rule
#   min_size: auto  # the fewest rows in a rule
""",
    "panel": """
# antigens:
#   select: otsu  # or a count, or a list of names
#   cutoff: {method: mixture}  # how raw readings become positive and negative
""",
}


def config_text(draft: Draft, config: Path) -> str:
    guessed = "" if "analysis" in draft.given else "  # guessed: rules or panel"
    lines = [
        "# Check each line marked 'guessed', then run:",
        f"#   {_command(config)}",
        "",
        f"analysis: {draft.kind}{guessed}",
        "",
        "data:",
        *(f"  {line}" for part in (_file, _outcome, _design, _columns) for line in part(draft)),
    ]
    return "\n".join(map(printable, lines)) + "\n" + _OPTIONS[draft.kind]


def _command(config: Path) -> str:
    return f"relspace run {shlex.quote(str(config))}"


def _line(draft: Draft, key: str, value: str, meaning: str) -> str:
    return f"{key}: {value}  # {'' if key in draft.given else 'guessed: '}{meaning}"


def _file(draft: Draft) -> Iterator[str]:
    data = draft.data
    for key, value in {"path": data.path, **data.layout}.items():
        if value:
            yield f"{key}: {_scalar(str(value))}"
    if long := data.long:
        yield "long:  # guessed: one reading a row"
        yield f"  sample: {_names(long.sample)}"
        yield f"  antigen: {_names(long.antigen)}"
        yield f"  reading: {_scalar(long.reading)}"
        if long.replicates == "mean":
            yield "  replicates: mean"


def _outcome(draft: Draft) -> Iterator[str]:
    data = draft.data
    yield f"outcome: {_scalar(data.outcome)}"
    if data.outcome_type != "binary":
        yield _line(draft, "outcome_type", data.outcome_type, data.outcome_kind.purpose)
    if isinstance(data.positive, Range):
        lowest = number_text(data.positive.min or 0)
        yield _line(draft, "positive", f"{{min: {lowest}}}", "the top quarter is the event")
    elif data.positive:
        outcome = draft.study.outcome.column
        levels = [x if _is_clear(outcome, x) else f"label {x}" for x in data.positive]
        yield _line(
            draft, "positive", _sequence(levels), f"the event, of {listing(outcome.levels, 5)}"
        )


def _is_clear(column: Column, level: str) -> bool:
    try:
        column.check_named(level)
    except UserError:
        return False
    return True


def _design(draft: Draft) -> Iterator[str]:
    data = draft.data
    for key, meaning in _MEANINGS.items():
        if name := getattr(data, key):
            yield _line(draft, key, _scalar(name), meaning)
        elif key == "subject":
            yield _line(draft, key, "null", "every row is a different person")
    if data.period != "auto":
        yield _line(draft, "period", _sequence(data.period), "rows of one period share risk")
    if data.adjust:
        yield _line(draft, "adjust", _sequence(data.adjust), "the site, beside the plates")
    elif names := _confounders(draft):
        yield f"# adjust: {_sequence(names)}  # to find only what goes beyond these"
    if data.where:
        yield "where:  # guessed: the rows to use"
    for part in data.where:
        if part.min is None:
            bound, meaning = "max: 0", "each person's first interval, up to the first event"
        else:
            bound, meaning = f"min: {number_text(part.min)}", "rows with some time at risk"
        yield f"  - {{variable: {_scalar(part.variable)}, {bound}}}  # {meaning}"


def _confounders(draft: Draft) -> list[str]:
    """Age and time since onset shift antibody readings whatever the group."""
    facts = (x for x in draft.entries if x.numbers and x not in draft.variables)
    return [x.name for x in facts if draft.kind == "panel" and named_as_confounder(x.name)]


def _columns(draft: Draft) -> Iterator[str]:
    data = draft.data
    if not data.long or data.exclude:
        what = "a variable" if draft.kind == "rules" else "an antigen"
        yield f"exclude:  # guessed: every other column is {what}"
    if draft.kind == "rules":
        yield "  # Add whatever was decided after the outcome, such as a treatment."
    for entry in draft.entries:
        if entry.name in data.exclude:
            advice = (
                "; if it is known beforehand, move it to allow" if entry.excluded == LEAK else ""
            )
            yield f"  - {_scalar(entry.name)}  # {entry.excluded}{advice}"
    if coded := [x for x in draft.entries if _sentinels(draft, x)]:
        yield "missing:  # guessed: codes for no value"
        for entry in coded:
            codes = ", ".join(x if number_codes([x]) else _scalar(x) for x in entry.sentinels)
            line = f"{_scalar(entry.name)}: [{codes}]"
            yield f"  {line}" if entry.clear else f"  # {line}  # if it is no real value"
    if data.categorical:
        yield _line(draft, "categorical", _sequence(data.categorical), "codes with no order")
        if draft.codes:
            yield f"# These are read as numbers. Add those that are codes: {_sequence(draft.codes)}"
    elif draft.codes:
        yield "# These are read as numbers. List those that are codes with no order:"
        yield f"# categorical: {_sequence(draft.codes)}"
    if data.labels:
        yield "labels:  # for figures and the report"
        yield from (f"  {_scalar(name)}: {_scalar(label)}" for name, label in data.labels.items())


def _names(names: Sequence[str]) -> str:
    return _scalar(names[0]) if len(names) == 1 else _sequence(names)


def _scalar(text: str) -> str:
    """Quoted, unless every reader of YAML takes it for this very text."""
    plain = re.fullmatch(r"(\.*/|[^\W\d])[\w./-]*( [\w./-]+)*|[1-9]\d*|0", text)
    if plain and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return text
    return re.sub(
        "[\u2028\u2029]", lambda m: ascii(m[0])[1:-1], json.dumps(text, ensure_ascii=False)
    )


def _sequence(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, texts))}]"


def _sentinels(draft: Draft, entry: Entry) -> list[str]:
    read = entry.name == draft.data.outcome or entry in draft.variables
    return entry.sentinels if read else []


def show_draft(draft: Draft, config: Path) -> None:
    study, data = draft.study, draft.data
    unit = "sample" if data.long else "row"
    say(f"Read {counted(len(study), unit)} of {counted(len(draft.entries), 'column')}.")
    codes = set(draft.codes)
    show_table(
        ("column", "read as", "missing", "values", "note"),
        (
            (
                entry.name,
                _kind(entry),
                f"{entry.column.missing.sum():,}",
                _values(draft, entry),
                _notes(draft, entry, entry.name in codes),
            )
            for entry in draft.entries[:MOST_SHOWN]
        ),
        left=(0, 3, 4),
    )
    if len(draft.entries) > MOST_SHOWN:
        say(f"{counted(len(draft.entries) - MOST_SHOWN, 'more column')} are not shown.")
    if draft.kind == "rules":
        purpose = f"rules on {counted(len(draft.variables), 'variable')}"
    else:
        purpose = f"a panel of {counted(len(draft.variables), 'antigen')}"
    say(f"Wrote {config}, for {purpose}.", bold=True)
    if data.outcome_type != "binary" and "outcome_type" not in draft.given:
        say(f"The outcome is taken for {data.outcome_kind.purpose}: check data.outcome_type.")
    if data.where:
        say(f"Only {counted(int(study.used.sum()), 'row')} are used: see data.where.")
    if data.positive and "positive" not in draft.given:
        say("Which outcome is the event was guessed: check data.positive.")
    if not data.subject:
        say("Every row is taken for a different person. If not, set data.subject.")
    say("Check the lines marked 'guessed', then run:")
    say(f"  {_command(config)}")


def _kind(entry: Entry) -> str:
    if entry.fault:
        return "unclear"
    if entry.column.kind == "numeric":
        return "dates" if entry.column.dated else entry.column.unit or "numbers"
    return counted(len(entry.values), "level")


def _values(draft: Draft, entry: Entry) -> str:
    column, values = entry.column, entry.values
    people = (
        entry.name in (draft.data.subject, draft.data.cluster) or "identifier" in entry.excluded
    )
    if people or may_hold_names(entry.name, len(column.levels)):
        return ""
    if column.levels:
        return textwrap.shorten(
            ", ".join(x[:18] for x in column.levels[:9]), 22, placeholder=" ..."
        )
    if not len(values):
        return ""
    if column.dated:
        return " to ".join(map(column.text, values[[0, -1]]))
    texts = [
        f"{x:.0f}" if 1000 <= abs(x) < 1e12 else f"{x:.4g}" for x in (*values[:3], *values[-1:])
    ]
    return ", ".join(texts[:-1]) if len(values) <= 3 else f"{texts[0]} to {texts[-1]}"


def _notes(draft: Draft, entry: Entry, coded: bool) -> list[str]:
    roles = [key for key in ROLES if getattr(draft.data, key) == entry.name]
    if draft.data.period != "auto" and entry.name in draft.data.period:
        roles.append("period")
    words = {"matched": "matched set", "time": "time at risk"}
    notes = [f"{'' if key in draft.given else 'likely '}the {words.get(key, key)}" for key in roles]
    if entry.name in draft.data.adjust:
        notes.append("adjusted for")
    elif entry.excluded:
        notes.append(
            "left out: " + ("see the warning" if entry.excluded == entry.fault else entry.excluded)
        )
    if entry.hint and not roles:
        notes.append(entry.hint)
    if codes := _sentinels(draft, entry):
        notes.append(f"{', '.join(codes)} {'taken as' if entry.clear else 'may mean'} missing")
    return [*notes, "may be codes"] if coded else notes
