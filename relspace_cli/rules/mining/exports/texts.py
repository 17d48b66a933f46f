"""The texts that stand for a column's levels and numbers, or for no value."""

import re
from collections.abc import Iterator

from relspace_cli.config.conditions import Condition
from relspace_cli.config.days import iso_day
from relspace_cli.study.columns import Column
from relspace_cli.study.levels import YES_NO
from relspace_cli.tables.inference import number_codes


def level_texts(condition: Condition, column: Column) -> list[str]:
    """Each level as the file wrote it, by its code, and as other programs write it."""
    wanted = {column.find(level) for level in condition.levels} - {None}
    texts = [*condition.levels]
    texts += [text for text, level in column.spellings.items() if level in condition.levels]
    names = [*condition.levels, *_other_names(column), *YES_NO]
    texts += [text for name in names for text in _variants(name) if column.find(text) in wanted]
    for level in condition.levels:  # a program that takes 02 for a number drops the zero
        if re.fullmatch(r"0\d+", level) and column.find(number := str(int(level))) is None:
            texts += [number, f"{number}.0"]
    texts += [text.replace(".", ",") for text in texts if re.fullmatch(r"-?\d+\.\d*[1-9]", text)]
    others = set(column.levels) - set(condition.levels)
    return [text for text in dict.fromkeys(texts) if text not in others]


def missing_texts(column: Column) -> list[str]:
    """The column's own codes for no value, with their other names under value labels."""
    named = [name for name, value in _other_names(column).items() if value in column.missing_codes]
    return [text for text in dict.fromkeys([*column.missing_codes, *named]) if text]


def missing_numbers(column: Column) -> list[float]:
    """The same as numbers, since 999 is also 999.0. Dates are YYYYMMDD."""
    if column.dated:
        return [day for text in column.missing_codes if (day := iso_day(text))]
    return number_codes(missing_texts(column))


def labelled_numbers(column: Column) -> dict[str, float]:
    """The labels that stand for numbers, such as "5 or more"."""
    return {
        label: number
        for label, value in _other_names(column).items()
        for number in number_codes([value])
        if not number_codes([label])
    }


def _other_names(column: Column) -> dict[str, str]:
    return {
        name: value
        for name, value in column.aliases.items()
        if not name.startswith(("code ", "label "))  # only a config writes these
    }


def _variants(name: str) -> Iterator[str]:
    yield from (name, name.lower(), name.capitalize(), name.title(), name.upper())
    if re.fullmatch(r"-?\d+", name):
        yield f"{name}.0"
