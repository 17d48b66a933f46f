"""What `init` writes and shows: a short commented config, and how each column was read."""

import json
import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from relspace_cli.config.conditions import Range, number_text
from relspace_cli.errors import listing
from relspace_cli.render.numbers import counted
from relspace_cli.render.terminal import say, show_table
from relspace_cli.runtime.console import printable
from relspace_cli.tables.drafting import Draft, Entry

MOST_SHOWN = 300
_NEXT = {
    "rules": ("mine-rules", "validate-rules"),
    "panel": ("select-antigens", "relational-classify"),
}
_OPTIONS = {
    "rules": """
# split:
#   validation_fraction: 0.5  # the share of subjects held out to test the rules

# rules:
#   max_variables: 4  # conditions in a rule
#   min_size: auto  # the fewest rows in a rule
""",
    "panel": """
# antigens:
#   select: otsu  # or a count, or a list of names
#   cutoff: {method: mixture}  # how raw readings become positive and negative

# relational:
#   method: sorted-pairs  # or all-pairs
""",
}


def config_text(draft: Draft, config: Path) -> str:
    heading = ["# Check each line marked 'guessed', then run:", *_commands(draft, config, "#   ")]
    lines = [*heading, "", "data:", *(f"  {line}" for line in _data_lines(draft))]
    return "\n".join(map(printable, lines)) + "\n" + _OPTIONS[draft.kind]


def _commands(draft: Draft, config: Path, indent: str) -> list[str]:
    return [f"{indent}relspace {name} {shlex.quote(str(config))}" for name in _NEXT[draft.kind]]


def _data_lines(draft: Draft) -> Iterator[str]:
    data = draft.data

    def remark(key: str, meaning: str) -> str:
        return f"  # {'guessed: ' * (key in draft.guessed)}{meaning}"

    yield f"path: {_scalar(data.path)}"
    if data.sheet:
        yield f"sheet: {_scalar(data.sheet)}"
    yield f"outcome: {_scalar(data.outcome)}"
    if isinstance(data.positive, Range):
        lowest = number_text(data.positive.min or 0)
        yield f"positive: {{min: {lowest}}}" + remark("positive", "the top quarter is the event")
    elif data.positive:
        among = f"the event, of {listing(draft.study.outcome.column.levels, 5)}"
        yield f"positive: {_sequence(data.positive)}" + remark("positive", among)
    if data.subject:
        whose = "whose row it is; their rows are never split up"
        yield f"subject: {_scalar(data.subject)}" + remark("subject", whose)
    else:
        yield "subject: null" + remark("subject", "every row is a different person")
    if data.cohort:
        yield f"cohort: {_scalar(data.cohort)}" + remark("cohort", "tests stay within each site")

    what = "a variable" if draft.kind == "rules" else "an antigen"
    yield f"exclude:  # guessed: every other column is {what}"
    if draft.kind == "rules":
        yield "  # Add whatever was decided after the outcome, such as a treatment."
    for entry in draft.entries:
        if entry.excluded:
            yield f"  - {_scalar(entry.name)}  # {entry.excluded}"
    if coded := [x for x in draft.entries if _sentinels(draft, x)]:
        yield "missing:  # guessed: codes for no value"
        for entry in coded:
            line = f"{_scalar(entry.name)}: [{', '.join(entry.sentinels)}]"
            yield f"  {line}" if entry.clear else f"  # {line}  # if it is no real value"
    if draft.codes:
        yield "# These are read as numbers. List those that are codes with no order:"
        yield f"# categorical: {_sequence(draft.codes)}"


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
    labels = entry.name in (draft.data.subject, draft.data.cohort)
    return [] if labels or entry.excluded else entry.sentinels


def show_draft(draft: Draft, config: Path) -> None:
    study, data = draft.study, draft.data
    say(f"Read {counted(len(study), 'row')} of {counted(len(draft.entries), 'column')}.")
    codes = set(draft.codes)
    show_table(
        ("column", "read as", "missing", "values", "note"),
        (
            (
                entry.name,
                _kind(entry),
                f"{entry.column.missing.sum():,}",
                _values(entry),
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
    if data.positive and "positive" in draft.guessed:
        say("Which outcome is the event was guessed: check data.positive.")
    if not data.subject:
        say("Every row is taken for a different person. If not, set data.subject.")
    say("Check the lines marked 'guessed', then run:")
    for line in _commands(draft, config, "  "):
        say(line)


def _kind(entry: Entry) -> str:
    if entry.fault:
        return "unclear"
    if entry.column.kind == "numeric":
        return "dates" if entry.column.dated else "numbers"
    return counted(len(entry.values), "level")


def _values(entry: Entry) -> str:
    column, values = entry.column, entry.values
    if column.levels:
        return textwrap.shorten(
            ", ".join(x[:18] for x in column.levels[:9]), 22, placeholder=" ..."
        )
    if not len(values):
        return ""
    if column.dated:
        return " to ".join(re.sub(r"(..)(..)$", r"-\1-\2", f"{x:.0f}") for x in values[[0, -1]])
    texts = [
        f"{x:.0f}" if 1000 <= abs(x) < 1e12 else f"{x:.4g}" for x in (*values[:3], *values[-1:])
    ]
    return ", ".join(texts[:-1]) if len(values) <= 3 else f"{texts[0]} to {texts[-1]}"


def _notes(draft: Draft, entry: Entry, coded: bool) -> list[str]:
    roles = [
        key for key in ("outcome", "subject", "cohort") if getattr(draft.data, key) == entry.name
    ]
    notes = [f"{'likely ' * (key in draft.guessed)}the {key}" for key in roles]
    if entry.excluded:
        notes.append(
            "left out: " + ("see the warning" if entry.excluded == entry.fault else entry.excluded)
        )
    if entry.hint and not roles:
        notes.append(entry.hint)
    if codes := _sentinels(draft, entry):
        notes.append(f"{', '.join(codes)} {'taken as' if entry.clear else 'may mean'} missing")
    return notes + ["may be codes"] * coded
