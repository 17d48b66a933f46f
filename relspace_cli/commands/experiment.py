"""What every analysis command starts from and ends with."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import joblib

from relspace_cli import __version__
from relspace_cli.config.loading import load_config
from relspace_cli.config.schema import Config
from relspace_cli.reports.files import FORMAT, json_bytes, publish
from relspace_cli.runtime.console import note
from relspace_cli.runtime.tasks import Runner
from relspace_cli.tables.study import Study, load_study


@dataclass
class Experiment:
    """A config, its table, and the folder that its commands share."""

    config: Config
    config_path: Path
    out: Path
    runner: Runner

    @classmethod
    def open(
        cls, path: Path, out: Path | None, jobs: int | None, seed: int | None, sets: Sequence[str]
    ) -> Self:
        overrides = [*sets, *([] if seed is None else [f"seed={seed}"])]
        config = load_config(path, overrides)
        out = out or Path("results") / (path.stem + _suffix(overrides))
        return cls(config, path, out, Runner(jobs or joblib.cpu_count()))

    @cached_property
    def study(self) -> Study:
        return load_study(self.config.data, self.config_path.parent)

    @cached_property
    def data_sha256(self) -> str:
        return self.study.sha256()

    def document(self, result: Mapping[str, Any]) -> bytes:
        """A result as JSON, with everything needed to tell where it came from."""
        return json_bytes(
            {
                "format": FORMAT,
                "version": __version__,
                **result,
                "left_out": self.study.left_out,
                "data_sha256": self.data_sha256,
                "config": self.config.model_dump(mode="json", by_alias=True),
            }
        )

    def save(self, files: Mapping[str, bytes | None]) -> None:
        """Write result files. Put the JSON last, so that it marks a finished set."""
        publish(self.out, files)
        written = (name for name, content in files.items() if content is not None)
        note(f"Wrote to {self.out}: {', '.join(written)}")


def _suffix(overrides: Sequence[str]) -> str:
    """A readable suffix, with a hash wherever making it safe could merge two settings."""
    latest = {override.partition("=")[0].strip(): override for override in overrides}
    text = "".join(f"_{latest[key]}" for key in sorted(latest))
    safe = re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[:100]
    if safe != text:
        safe += "-" + hashlib.sha256(text.encode()).hexdigest()[:8]
    return safe.replace("=", "-")  # Make reads = in a target as an assignment
