"""What every analysis command starts from and ends with."""

import hashlib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import joblib
import pyarrow

from relspace_cli.analyses import VALIDATION, Analysis
from relspace_cli.commands.report import assemble
from relspace_cli.config.loading import load_config
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, cannot_write
from relspace_cli.render.html import html_bytes
from relspace_cli.render.numbers import counted
from relspace_cli.render.pictures import Drawing, Picture, drawn
from relspace_cli.render.report import Report
from relspace_cli.results.files import as_stored, drawings, result_files, stamped
from relspace_cli.results.folder import publish
from relspace_cli.results.provenance import provenance
from relspace_cli.results.result import Result
from relspace_cli.results.table import Document
from relspace_cli.runtime.console import note, warn
from relspace_cli.runtime.locks import locked
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.study import Study
from relspace_cli.tables.panel_controls import Controls
from relspace_cli.tables.reading import beside, read_table, table_stem
from relspace_cli.tables.roles import DataReader, load_study, make_study

REPORT, WORD = "report.html", "findings.docx"


@dataclass
class Experiment:
    """A config, its table, and the folder that its commands share."""

    config: Config
    config_path: Path
    out: Path
    runner: Runner
    mined_in: Path | None = None  # the folder of the same run without its `validate` overrides
    frame: DataReader | None = None  # from Python, a data frame stands in for `data.path`
    _fonts_noted: bool = False

    @classmethod
    def open(
        cls, path: Path, out: Path | None, jobs: int | None, seed: int | None, sets: Sequence[str]
    ) -> Self:
        overrides = [*sets, *([] if seed is None else [f"seed={seed}"])]
        config = load_config(path, overrides)
        searching = [x for x in overrides if not re.match(r"\s*validate\s*[.=]", x)]
        mined_in = out or Path("results") / (path.stem + _suffix(searching))
        out = out or Path("results") / (path.stem + _suffix(overrides))
        runner = Runner(jobs or joblib.cpu_count(), may_fork=sys.platform == "linux")
        pyarrow.set_cpu_count(runner.jobs)
        return cls(config, path, out, runner, mined_in)

    @property
    def rules_path(self) -> Path:
        """No `validate` setting bears on the search, so rules mined without one will do."""
        own, shared = (folder / "rules.json" for folder in (self.out, self.mined_in or self.out))
        return shared if shared.exists() and not own.exists() else own

    @cached_property
    def study(self) -> Study:
        if self.frame:
            return make_study(self.frame, self.config.covariates)
        return load_study(self.config.data, self.config_path.parent, self.config.covariates)

    @cached_property
    def origin(self) -> dict[str, Any]:
        folder, controls = self.config_path.parent, self.config.antigens.cutoff.file
        table = beside(folder, self.config.data.path)
        truth = None if self.frame else table.with_name(f"{table_stem(table)}.truth.json")
        return provenance(
            self.study, self.config, truth, beside(folder, controls) if controls else None
        )

    def document(self, result: Mapping[str, Any]) -> bytes:
        return stamped(result, self.origin)

    def analyse(self, analysis: Analysis, mined: Document | None = None) -> Result:
        """With whatever else it reads. Rules that were `mined` are by default the folder's."""
        config, folder = self.config, self.config_path.parent
        given: dict[str, Any] = {}
        if analysis == VALIDATION:
            from relspace_cli.commands.rule_sources import read_mined

            if not config.validation.rules:
                given["mined"] = mined or read_mined(self.rules_path, self.origin["data_sha256"])
            if config.validation.data:
                given["other"] = read_table(beside(folder, config.validation.data))
        elif "antigens" in analysis.settings and config.antigens.cutoff.method == "controls":
            given["controls"] = Controls(config.antigens.cutoff, config.data, folder, self.frame)
        return analysis.run(self.study, config, self.runner, **given)

    def store(self, analysis: Analysis, result: Result) -> Document:
        """Write a result's files. The JSON comes last, so that it marks a finished set."""
        document = as_stored(result, self.origin)
        pictures = self._draw(drawings(analysis.view, result, document))
        present = [path.name for path in self.out.iterdir()]
        files = result_files(analysis.view, result, document, pictures, self.origin, present)
        files.pop(f"{analysis.name}.json", None)
        self._save(files | {f"{analysis.name}.json": self.document(result.document)})
        return document

    def _draw(self, figures: Mapping[str, Drawing]) -> dict[str, Picture]:
        # They are drawn with this machine's fonts. Threads would share matplotlib's settings.
        pictures = self.runner.map_here(drawn, None, list(figures.values()))
        undrawn = "".join(sorted({letter for x in pictures for letter in x.undrawn}))
        if undrawn and not self._fonts_noted:
            self._fonts_noted = True
            warn(
                f"No installed font has letters such as {undrawn[:5]}, so the PNG figures show "
                "boxes for them. The report and the SVG figures use the reader's fonts."
            )
        return dict(zip(figures, pictures, strict=True))

    def _save(self, files: Mapping[str, bytes | None]) -> None:
        written = [name for name, content in files.items() if content is not None]
        with self._report_lock():
            # An old report must not outlive its results.
            publish(self.out, {REPORT: None, WORD: None, **files})
        note(f"Wrote to {self.out}: {written[-1]} and {counted(len(written) - 1, 'more file')}")

    def write_report(self) -> tuple[Report, Path | None]:
        """The report, and its file if that could be written."""
        with self._report_lock():
            report = assemble(self.out, self.config_path.stem, self.config, self.origin)
            files = {REPORT: html_bytes(report)}
            if any(answer.has_findings for answer in report.answers):
                from relspace_cli.render.word import word_bytes  # it takes 0.1 s to import

                files[WORD] = word_bytes(report)
            try:
                publish(self.out, files)
            except UserError:
                warn(f"The results are saved, but {REPORT} could not be written. Is the disk full?")
                return report, None
        return report, self.out / REPORT

    @contextmanager
    def _report_lock(self) -> Iterator[None]:
        """It keeps another command from building the report while files are half in place."""
        with cannot_write(self.out), locked(self.out / ".report.lock"):
            yield


def _suffix(overrides: Sequence[str]) -> str:
    """A readable suffix, with a hash wherever making it safe could merge two settings."""
    latest = {override.partition("=")[0].strip(): override for override in overrides}
    text = "".join(f"_{latest[key]}" for key in sorted(latest))
    safe = re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[:100]
    if safe != text:
        safe += "-" + hashlib.sha256(text.encode()).hexdigest()[:8]
    return safe.replace("=", "-")  # Make reads = in a target as an assignment
