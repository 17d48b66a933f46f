"""Working out where a result came from. `origin.FIELDS` has the meaning of each field."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from relspace_cli import __version__
from relspace_cli.config.schema import Config
from relspace_cli.study.study import Study


def provenance(
    study: Study, config: Config, truth: Path | None, controls: Path | None
) -> dict[str, Any]:
    """`truth` is where the record of a simulated table would lie."""
    covariates = {name: study.aside[name] for name in config.covariates}
    columns = [study.outcome.column, study.cohort, *study.variables.values()]
    columns += [*study.covariates.values(), *study.aside.values()]
    return {
        "version": __version__,
        "synthetic": bool(truth and truth.is_file()),
        "table_rows": len(study),
        "used_rows": int(study.used.sum()),
        "left_out": study.left_out,
        "data_sha256": study.sha256(),
        # The filter may be on an excluded column, whose values the data's hash leaves out.
        "used_sha256": hashlib.sha256(study.used.tobytes()).hexdigest(),
        "controls_sha256": controls and _file_sha256(controls),
        "covariates_sha256": Study.of(covariates).sha256() if covariates else None,
        "labels": {x.name: x.label for x in columns if x.label} | config.data.labels,
        "config": config.model_dump(mode="json", by_alias=True),
    }


def _file_sha256(path: Path) -> str | None:
    """None for a file that cannot be read, which the command that needs it will report."""
    with suppress(OSError):
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    return None
