"""Putting a folder's results together as one report."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path, PureWindowsPath

from relspace_cli.analyses import ANALYSES, REPORTED, Analysis
from relspace_cli.config.schema import Config
from relspace_cli.render.blocks import Block, Grid, Section, present
from relspace_cli.render.report import Answer, Report, StoredFigure
from relspace_cli.results.files import declared_as
from relspace_cli.results.gathering import Gathered, gather
from relspace_cli.results.origin import REFERENCES, Stage, data_methods, flow_stages
from relspace_cli.results.ownership import Ledger
from relspace_cli.results.table import Document
from relspace_cli.results.wording import label

Shown = Mapping[Analysis, Document]


def assemble(folder: Path, title: str, config: Config, origin: Document) -> Report:
    """`origin` says where the latest run came from. Results that differ from it are left out.

    A result that cannot be presented is a fault of ours, and raises, unless somebody edited it.
    """
    gathered = gather(folder, {x.name: x.settings for x in ANALYSES}, config, origin)
    try:
        return _report(folder, title, gathered, origin)
    except (LookupError, TypeError, ValueError, AttributeError):
        edited = [name for name in gathered.documents if Ledger(folder).changed(f"{name}.json")]
        if not edited:
            raise
    for name in edited:
        del gathered.documents[name]
        gathered.left_out[name] = "its file has been edited"
    return _report(folder, title, gathered, origin)


def _report(folder: Path, title: str, gathered: Gathered, origin: Document) -> Report:
    shown = {
        analysis: analysis.view.upgrade(_reworded(gathered.documents[analysis.name], origin))
        for analysis in REPORTED
        if analysis.name in gathered.documents
    }
    synthetic = any(document["synthetic"] for document in (origin, *shown.values()))
    data = origin["config"]["data"]
    table = PureWindowsPath(data["path"]).name  # either kind of slash
    documents = {analysis.name: document for analysis, document in shown.items()}
    leading = [analysis for analysis in shown if analysis.view.leads(documents)]
    figures = _figures(folder, shown)
    sections, appendix = _sections(shown, leading, figures)
    return Report(
        title=title,
        subtitle=f"{table}, outcome {label(origin, data['outcome'])}",
        version=origin["version"],
        synthetic=synthetic,
        answers=[_answer(analysis, shown[analysis]) for analysis in leading],
        notices=[
            f"The result of {analysis.command} is left out, because {reason}. Run that command "
            "again to include it."
            for analysis in REPORTED
            if (reason := gathered.left_out.get(analysis.name))
        ],
        flows=_flows(shown),
        sections=sections,
        appendix=appendix,
        figures=figures,
        manuscript_tables=list(_open_grids(sections.values())),
        methods=list(_methods(shown, synthetic)) if shown else [],
        references=REFERENCES,
    )


def _reworded(document: Document, origin: Document) -> Document:
    """With the current labels and wording, which change no result."""
    config = {**document["config"], "report": origin["config"]["report"]}
    return {**document, "labels": origin["labels"], "config": config}


def _answer(analysis: Analysis, document: Document) -> Answer:
    summary = analysis.view.summary(document)
    return Answer(analysis.view.title, summary.verdict, summary.blocks(), any(summary.findings))


def _sections(
    shown: Shown, leading: Collection[Analysis], figures: Collection[str]
) -> tuple[dict[str, Section], dict[str, Section]]:
    """What lies open after the first screen, and what comes last, folded away."""
    sections, appendix = {}, {}
    for analysis, document in shown.items():
        title, blocks = analysis.view.title, present(analysis.view.details(document), figures)
        if analysis not in leading:
            appendix[analysis.name] = Section(title, blocks, folded=True)
            continue
        folded = [x for x in blocks if isinstance(x, Section) and x.folded]
        appendix |= {f"{analysis.name}-{number}": x for number, x in enumerate(folded, start=1)}
        if unfolded := [x for x in blocks if x not in folded]:
            sections[analysis.name] = Section(title, unfolded)
    return sections, appendix


def _open_grids(blocks: Iterable[Block]) -> Iterator[Grid]:
    """The tables that are not folded away are the ones for a manuscript."""
    for block in blocks:
        if isinstance(block, Grid):
            yield block
        elif isinstance(block, Section) and not block.folded:
            yield from _open_grids(block.blocks)


def _flows(shown: Shown) -> dict[str, tuple[Stage, ...]]:
    """Each way in which the rows were used, by the commands that used them so."""
    commands: dict[tuple[Stage, ...], list[str]] = {}
    for analysis, document in shown.items():
        stages = flow_stages(document, analysis.view.flow(document))
        commands.setdefault(stages, []).append(analysis.command)
    return {", ".join(names): stages for stages, names in commands.items()}


def _figures(folder: Path, shown: Shown) -> dict[str, StoredFigure]:
    captions = {name: about for x in shown for name, about in x.view.figures.items()}
    return {
        path.stem: StoredFigure(captions[declared], path.read_bytes())
        for path in folder.glob("*.svg")
        if (declared := declared_as(path.stem, captions))
    }


def _methods(shown: Shown, synthetic: bool) -> Iterator[str]:
    """A paragraph for the data, and one for each analysis. No sentence comes twice."""
    yield " ".join(data_methods(shown.values(), synthetic))
    said: set[str] = set()
    for analysis in ANALYSES:
        if analysis in shown:
            if sentences := [x for x in analysis.view.methods(shown[analysis]) if x not in said]:
                yield " ".join(sentences)
            said.update(sentences)
