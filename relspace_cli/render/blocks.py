"""The parts of a page. The terminal, the HTML report and the Word file all show the same ones."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias


class Heading(NamedTuple):
    text: str
    meaning: str
    numeric: bool


class Cell(NamedTuple):
    text: str
    value: float | None = None  # what to sort by
    interval: str = ""

    @property
    def written(self) -> str:
        return f"{self.text} {self.interval}".rstrip()


@dataclass(frozen=True)
class Grid:
    """Some rows and columns of a table, ready to read. `Table.show` makes it."""

    title: str
    file: str
    about: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Cell]]
    more: int = 0  # rows that only the file has
    note: str = ""
    sortable: bool = True


@dataclass(frozen=True)
class Illustration:
    """A stored figure, named without its ending. It is passed over if it was not drawn."""

    name: str


@dataclass(frozen=True)
class Caution:
    text: str


class Badge(NamedTuple):
    text: str
    good: bool


@dataclass(frozen=True)
class Finding:
    """Something to quote, such as a rule, with its verdicts and what is known about it."""

    name: str
    text: str
    badges: Sequence[Badge] = ()
    blocks: Sequence["Block"] = ()


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    folded: bool = False  # in the report, the reader opens it with a click


# A string is a paragraph. None and the empty string are passed over.
Block: TypeAlias = str | Caution | Grid | Illustration | Finding | Section | None


def present(blocks: Iterable[Block], figures: Collection[str]) -> list[Block]:
    """Without the figures that were not drawn, and the sections that have nothing to show."""
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Section | Finding):
            block = replace(block, blocks=present(block.blocks, figures))
        undrawn = isinstance(block, Illustration) and block.name not in figures
        if block and not undrawn and not (isinstance(block, Section) and not block.blocks):
            kept.append(block)
    return kept
