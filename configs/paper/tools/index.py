"""Map each table and figure to its source: index.py TARGET EXHIBIT... RESULT_JSON...

The results are those whose verdicts lead each paper's section.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from exhibit import PAPERS, label, record_of
from results import Run, read_table

_COLUMNS = ["File", "Content", "Source", "Command"]
_SYNTHETIC = (
    "The data has the design of the paper's study, which is not public, and invented effects. "
    "Its results say nothing about malaria, and are not meant to match the paper's."
)


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs: list[Run] = []

    def paper(self, exhibits: list[Path], leading: list[Run]) -> Iterator[str]:
        paper, first = PAPERS[exhibits[0].parent.name], leading[0]
        *exhibits, recomputed = exhibits
        yield f"## {paper.TITLE}"
        config = shlex.split(_command(first))[2]
        yield f"**Built from {_plain(first.origin)}**, by {self._link(Path(config), config)}."
        if first.result["synthetic"]:
            yield _SYNTHETIC
        yield paper.INTRODUCTION
        for run in leading:
            sentences = " ".join([run.result["verdict"], *run.result.get("notes", ())])
            yield f"- {_plain(sentences)} {self._cite(run)}"
        yield _table(_COLUMNS, map(self._entry, exhibits))
        yield f"### {paper.EXHIBITS['recomputed'].title}"
        yield "These come from counts that the paper prints, and not from the data above."
        yield _table(
            ["Figure", "The paper", "relspace", "Note"], map(dict.values, read_table(recomputed))
        )
        yield _table(_COLUMNS, [self._entry(recomputed)])

    def commands(self) -> Iterator[str]:
        yield "## Commands"
        yield "Each was run in the project's folder."
        for number, run in enumerate(self.runs, start=1):
            yield f"### Run {number}"
            yield f"    {_command(run)}"
            printed = self._link(run.path.with_suffix(".txt"), "what it printed")
            yield f"{self._link(run.path.parent, 'Its files')}, and {printed}."

    def _entry(self, target: Path) -> list[str]:
        exhibit = PAPERS[target.parent.name].EXHIBITS[target.stem]
        record = json.loads(record_of(target).read_bytes())
        sources = {Path(path): names for path, names in record["sources"].items()}
        files = {name: path.with_name(name) for path in sources for name in sources[path]}
        commands: dict[str, list[str]] = {}
        for run in map(Run, sources):
            commands.setdefault(_command(run).split()[1], []).append(self._cite(run))
        note = "**Empty: the run found nothing for it.**" if record["empty"] else exhibit.note
        return [
            self._link(target, label(target)),
            f"{exhibit.title}. {note}".strip(),
            ", ".join(
                self._link(path, name) if len(sources) == 1 else name
                for name, path in files.items()
            ),
            "; ".join(f"`{name}` {' '.join(runs)}" for name, runs in commands.items()),
        ]

    def _cite(self, run: Run) -> str:
        if run.path not in (paths := [each.path for each in self.runs]):
            self.runs.append(run)
            paths.append(run.path)
        number = paths.index(run.path) + 1
        return f"[({number})](#run-{number})"

    def _link(self, path: Path, text: str) -> str:
        return f"[{_plain(text)}](<{os.path.relpath(path, self.folder)}>)"


def _command(run: Run) -> str:
    return " ".join(run.path.with_suffix(".command").read_text("utf-8").splitlines())


def _plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]|]|<(?!\s))", r"\\\1", text)


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def main(target: Path, files: list[Path]) -> None:
    index, blocks = Index(target.parent), ["# The papers' tables and figures"]
    for paper, study in zip(PAPERS, ("panel", "cohort"), strict=True):
        if exhibits := [file for file in files if file.parent.name == paper]:
            leading = [Run(x) for x in files if x.suffix == ".json" and x.parts[-3] == study]
            blocks += index.paper(exhibits, leading)
    target.write_text("\n\n".join([*blocks, *index.commands()]) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(Path, sys.argv[2:])])
