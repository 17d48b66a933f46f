"""What a report holds, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relspace_cli.render.blocks import Block, Grid, Section

SYNTHETIC = "Synthetic data. It was simulated, so nothing here is a finding about real people."


class Answer(NamedTuple):
    topic: str
    verdict: str
    blocks: Sequence[Block]
    has_findings: bool  # and not only cautions


class StoredFigure(NamedTuple):
    about: str
    svg: bytes


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    version: str
    synthetic: bool
    answers: Sequence[Answer]
    notices: Sequence[str]
    flows: Mapping[str, Sequence[Sequence[tuple[str, str]]]]  # by the commands that each is for
    sections: Mapping[str, Section]  # by anchor
    appendix: Mapping[str, Section]
    figures: Mapping[str, StoredFigure]
    manuscript_tables: Sequence[Grid]
    methods: Sequence[str]  # paragraphs
    references: Sequence[str]
