"""What an analysis hands back, and how it is presented."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from relspace_cli.render.blocks import Block, Caution
from relspace_cli.render.pictures import Drawing
from relspace_cli.results.table import Document, Table

Documents = Mapping[str, Document]  # by the name of the JSON file, without its ending


@dataclass(frozen=True)
class Result:
    """`document` becomes the JSON file, from which every table and sentence is made.

    `figures` are named without their endings. `listings` hold the tables of single rows, by file
    and then by column. `models` become further JSON files, and `files` are written as they are.
    """

    document: Mapping[str, Any]
    figures: Mapping[str, Drawing] = field(default_factory=dict)
    listings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """The answer, for the report's first screen, for `run` and for the command itself.

    `findings` hold only figures that may be reported, in a dozen lines or so. `more` is printed
    by the single command alone.
    """

    verdict: str
    findings: Sequence[Block] = ()
    cautions: Sequence[str] = ()
    more: Sequence[Block] = ()

    def blocks(self, more: bool = False) -> list[Block]:
        """What follows the verdict."""
        return [*self.findings, *(self.more if more else ()), *map(Caution, self.cautions)]


@dataclass(frozen=True)
class Flow:
    """What became of the rows that pass the filter and have an outcome."""

    left_out: Mapping[str, int]  # by the words that follow "12 rows"
    stages: Sequence[Sequence[tuple[str, str]]]  # boxes side by side: a label and its counts


@dataclass(frozen=True)
class View:
    """Everything that is said of one analysis. Each function reads the stored document alone.

    `figures` and `files` give the meaning of each, by name. `<id>` in a name is a rule's id, and
    `<n>` a number. A sentence of `methods` that an earlier analysis has said is not repeated.
    `drawings` are the figures that need only the document; a `Result` brings any others.
    `leads` says whether the summary belongs on the first screen, beside these other results.
    `upgrade` brings an earlier release's document up to date, and leaves a current one alone.
    """

    title: str
    summary: Callable[[Document], Summary]
    details: Callable[[Document], Iterable[Block]]
    methods: Callable[[Document], Iterable[str]]
    flow: Callable[[Document], Flow]
    tables: Sequence[Table]
    figures: Mapping[str, str]
    files: Mapping[str, str]
    drawings: Callable[[Document], Mapping[str, Drawing]] = lambda document: {}
    leads: Callable[[Documents], bool] = lambda documents: True
    upgrade: Callable[[Document], Document] = lambda document: document
