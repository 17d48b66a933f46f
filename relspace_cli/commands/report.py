"""Putting a folder's results together as one report."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath

from relspace_cli.analyses import ANALYSES, REPORTED, Analysis
from relspace_cli.config.schema import Config
from relspace_cli.render.blocks import Section
from relspace_cli.render.report import Answer, Report, StoredFigure
from relspace_cli.results.files import declared_as
from relspace_cli.results.gathering import gather
from relspace_cli.results.origin import Stage, data_methods, flow_stages
from relspace_cli.results.table import Document

Shown = Mapping[Analysis, Document]


def assemble(folder: Path, title: str, config: Config, origin: Document) -> Report:
    """`origin` says where the latest run came from. Results that differ from it are left out."""
    gathered = gather(folder, {x.name: x.settings for x in ANALYSES}, config, origin)
    shown = {
        analysis: analysis.view.upgrade(gathered.documents[analysis.name])
        for analysis in REPORTED
        if analysis.name in gathered.documents and analysis.converted
    }
    synthetic = any(document["synthetic"] for document in (origin, *shown.values()))
    table = PureWindowsPath(config.data.path).name  # either kind of slash
    return Report(
        title=title,
        subtitle=f"{table}, outcome {config.data.outcome}",
        version=origin["version"],
        synthetic=synthetic,
        answers=list(_answers(shown)),
        notices=[
            f"The result of {analysis.command} is left out, because {reason}. Run that command "
            "again to include it."
            for analysis in REPORTED
            if (reason := gathered.left_out.get(analysis.name))
        ],
        flows=_flows(shown),
        sections={
            analysis.name: Section(analysis.view.title, list(analysis.view.details(document)))
            for analysis, document in shown.items()
        },
        figures=_figures(folder, shown),
        methods=list(_methods(shown, synthetic)) if shown else [],
    )


def _answers(shown: Shown) -> Iterator[Answer]:
    documents = {analysis.name: document for analysis, document in shown.items()}
    for analysis, document in shown.items():
        if analysis.view.leads(documents):
            summary = analysis.view.summary(document)
            yield Answer(analysis.view.title, summary.verdict, summary.blocks())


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
