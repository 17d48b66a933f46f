"""A condition in the SQL that SQLite, DuckDB and PostgreSQL share.

It holds whether a column has a type or, as after an import, holds text. These dialects have no
regular expressions or date functions in common, and SQLite casts any text to 0. So a text is
tested by trimming the allowed characters from it, and a date is cut up by position.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

from relspace_cli.config.conditions import Condition, number_text
from relspace_cli.rules.mining.exports.texts import (
    labelled_numbers,
    level_texts,
    missing_numbers,
    missing_texts,
)
from relspace_cli.study.columns import Column
from relspace_cli.tables.present import MISSING

_DIGITS = "0123456789"
_BLANKS = " \t\u00a0"
_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY", "AUGUST"),
    *("SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_WIDTHS = {"%Y": (4,), "%y": (2,), "%m": (2, 1), "%d": (2, 1), "%b": (2,), "%B": (2,)}
_ISO = "%Y-%m-%d"
_LINE = "\n      "


def sql_term(condition: Condition, column: Column) -> str:
    name = 'data."' + column.name.replace('"', '""') + '"'
    text = f"TRIM(CAST({name} AS VARCHAR), {_quoted(_BLANKS)})"
    if column.kind != "numeric":
        if condition.levels:
            return f"{text} IN {_list(level_texts(condition, column))}"
        twins = (f"{number:.1f}" for number in missing_numbers(column) if number.is_integer())
        absent = _list(dict.fromkeys([*MISSING, *missing_texts(column), *twins]))
        return f"COALESCE({text}, '') {'IN' if condition.missing else 'NOT IN'} {absent}"

    if column.dated:
        value = _date(text, column)
    else:
        value = _days(text) if column.unit else _number(name, text, column)
    for code in missing_numbers(column):
        value = f"NULLIF({value}, {number_text(code)})"
    if condition.missing is not None:
        return f"{value} IS {'NULL' if condition.missing else 'NOT NULL'}"
    low, high = (None if end is None else _bound(end) for end in (condition.min, condition.max))
    if low and high:
        return f"{value} BETWEEN {low} AND {high}"
    return f"{value} >= {low}" if low else f"{value} <= {high}"


def _bound(end: float) -> str:
    """Without an exponent, a long literal is a decimal, whose nearest double DuckDB may miss."""
    number = number_text(end)
    return f"{number}e0" if len(number) > 15 and "e" not in number else number


def _number(name: str, text: str, column: Column) -> str:
    cases = [
        f"WHEN {text} = {_quoted(label)} THEN {number_text(number)}"
        for label, number in labelled_numbers(column).items()
    ]
    cases.append(f"WHEN {_only(text, '+-−.,eE')} THEN NULL")
    if odd := [x for x in missing_texts(column) if re.fullmatch(r"[\d.]+[-+,.][-+,.\d]*", x)]:
        cases.append(f"WHEN {text} IN {_list(odd)} THEN NULL")
    if "." not in column.thousands:  # the cell itself, since SQLite's text of a number is rounded
        cases.append(f"WHEN {_only(text, _DIGITS + '+-.eE')} THEN {_double(name)}")
    plain = text
    for mark, replacement in [*((x, "") for x in column.thousands), (",", "."), ("−", "-")]:
        plain = f"REPLACE({plain}, {_quoted(mark)}, {_quoted(replacement)})"
    cases.append(f"WHEN {_only(text, _DIGITS + '+-−.,eE' + column.thousands)}")
    return _LINE.join(["CASE", *cases, f"  THEN {_double(plain)} END"])


def _date(text: str, column: Column) -> str:
    """As YYYYMMDD. Whatever the file's own form, 2024-01-31 is read too."""
    text = f"UPPER({text})"
    letters = {"%b": 3, "%B": None}
    for field in filter(column.date_format.__contains__, letters):
        for number, month in enumerate(_MONTHS, start=1):
            text = f"REPLACE({text}, '{month[: letters[field]]}', '{number:02}')"
    cases = dict.fromkeys([*_layouts(_ISO), *_layouts(column.date_format or _ISO)])
    return _LINE.join(
        [
            "(SELECT ymd FROM (SELECT CAST(CASE",
            *cases,
            f"END AS INTEGER) AS ymd FROM (SELECT {text} AS t) AS cell) AS dated",
            "WHERE ymd BETWEEN 10000101 AND 22000000 AND ymd % 100 BETWEEN 1 AND 31)",
        ]
    )


def _layouts(form: str) -> Iterator[str]:
    """A case for each width that the day and the month may have, the widest first."""
    parts = re.findall(r"%.|.", form)
    for widths in itertools.product(*(_WIDTHS.get(part, (1,)) for part in parts)):
        pattern, pieces = "", {}
        for part, width in zip(parts, widths, strict=True):
            piece = f"SUBSTR(t, {len(pattern) + 1}, {width})"
            if part == "%y":
                piece = f"CASE WHEN {piece} < '69' THEN '20' ELSE '19' END || {piece}"
            if part in _WIDTHS:
                field = {"%y": "%Y", "%b": "%m", "%B": "%m"}.get(part, part)
                pieces[field] = piece if width > 1 else f"'0' || {piece}"
            pattern += "_" * width if part.startswith("%") else part.upper()
        day = " || ".join(pieces.get(field, "'01'") for field in ("%Y", "%m", "%d"))
        ends = f"SUBSTR(t, {len(pattern) + 1}, 1) IN ('', ' ', 'T', ':')"
        yield (
            f"  WHEN t LIKE {_quoted(pattern + '%')} AND {ends}{_LINE}"
            f"    AND {_only(day, _DIGITS)}{_LINE}    THEN {day}"
        )


def _days(text: str) -> str:
    """From 3.5, 3 days, 3 days 12:00:00 or 84:00:00."""
    after_days = f"LTRIM(t, '-{_DIGITS}')"
    days = f"CASE WHEN t LIKE '% day%' THEN SUBSTR(t, 1, LENGTH(t) - LENGTH({after_days}))"
    clock = f"CASE WHEN t LIKE '% day%' THEN LTRIM({after_days}, ' days,+') ELSE t END"
    after_hours = f"LTRIM(clock, '{_DIGITS}')"
    hours = _double(f"'0' || SUBSTR(clock, 1, LENGTH(clock) - LENGTH({after_hours}))")
    minutes = _double(f"'0' || SUBSTR({after_hours}, 2, 2)")
    seconds = _double(f"'0' || SUBSTR({after_hours}, 5)")
    return _LINE.join(
        [
            f"(SELECT CASE WHEN {_only('t', '-.')} THEN NULL",
            f"  WHEN {_only('t', _DIGITS + '-.')} THEN {_double('t')}",
            f"  WHEN t LIKE '%_ day%' OR t LIKE '%_:__:__%' THEN {_double('whole')}",
            f"    + (3600 * {hours}",
            f"    + 60 * {minutes}",
            f"    + {seconds}) / 86400 END",
            f"FROM (SELECT t, {days} ELSE '0' END AS whole,",
            f"  {clock} AS clock",
            f"  FROM (SELECT {text} AS t) AS cell) AS parts)",
        ]
    )


def _only(text: str, characters: str) -> str:
    return f"LTRIM({text}, {_quoted(characters)}) = ''"


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(_quoted, texts))})"
