"""The forms of the glossary's entries. Their text may mark a name with `backticks`."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Meaning(NamedTuple):
    text: str
    kind: Literal["text", "flag", "number", "with_interval", "share", "log_p"]


def text(meaning: str) -> Meaning:
    return Meaning(meaning, "text")


def flag(meaning: str) -> Meaning:
    return Meaning(meaning, "flag")


def number(meaning: str) -> Meaning:
    return Meaning(meaning, "number")


def share(meaning: str) -> Meaning:
    return Meaning(meaning, "share")


def log_p(meaning: str) -> Meaning:
    return Meaning(f"{meaning} The file holds its base-10 logarithm.", "log_p")


def with_interval(name: str, meaning: str) -> dict[str, Meaning]:
    ends = number(f"The 95% interval of `{name}`.")
    return {name: Meaning(meaning, "with_interval"), f"{name}_low": ends, f"{name}_high": ends}


class Shared(NamedTuple):
    """Columns that several tables have."""

    title: str
    about: str
    columns: Mapping[str, Meaning]


class Sheet(NamedTuple):
    """A CSV file. In a column's name, a word in angle brackets stands for any text."""

    about: str
    columns: Mapping[str, Meaning]
    shared: tuple[Shared, ...] = ()

    def meaning(self, column: str) -> Meaning:
        for columns in (self.columns, *(group.columns for group in self.shared)):
            if column in columns:
                return columns[column]
        for name, meaning in self.columns.items():
            if "<" in name and column.startswith(name.partition("<")[0]):
                return meaning
        raise KeyError(column)


class Outputs(NamedTuple):
    """What one command writes. A figure is named without its ending."""

    command: str
    files: Mapping[str, str]
    sheets: Mapping[str, Sheet]
    figures: Mapping[str, str]


def definitions(columns: Mapping[str, Meaning]) -> list[tuple[list[str], str]]:
    """Each meaning once, with the columns that have it."""
    names: dict[str, list[str]] = {}
    for name, meaning in columns.items():
        names.setdefault(meaning.text, []).append(name)
    return [(having, meaning) for meaning, having in names.items()]
