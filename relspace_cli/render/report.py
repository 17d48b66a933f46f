"""What a report holds, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relspace_cli.render.blocks import Block, Section


class Answer(NamedTuple):
    topic: str
    verdict: str
    blocks: Sequence[Block]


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
    figures: Mapping[str, StoredFigure]
    methods: Sequence[str]  # paragraphs
