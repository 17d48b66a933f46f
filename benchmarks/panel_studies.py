"""Running panel commands for the benchmarks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import RELSPACE, Run, measure

RESULTS = {"relational-classify": "classification.json", "search-codes": "code-search.json"}


def real_panels(folder: Path) -> dict[str, dict[str, Any]]:
    """The `data` section for each public panel."""
    falciparum = {
        "outcome": "exposure",
        "subject": "subject",
        "exclude": ["sample_id", "t_id", "t_d", "t_bin"],
    }
    vivax = {
        "outcome": "group",
        "subject": "subject",
        "cohort": "cohort",
        "exclude": ["recent_infection", "age", "sex"],
    }
    roles = {"falciparum111_binary": falciparum, "falciparum111": falciparum, "vivax23": vivax}
    return {name: {"path": str(folder.resolve() / f"{name}.csv"), **roles[name]} for name in roles}


def simulated(work: Path, *options: object) -> dict[str, Any]:
    words = [str(option) for option in options]
    path = work / f"panel{''.join(words)}.csv"
    measure([*RELSPACE, "simulate", "panel", "--out", path, "--force", *words])
    return {"path": str(path), "outcome": "group", "subject": "subject"}


def run(
    work: Path, command: str, config: Mapping[str, Any], jobs: int
) -> tuple[Run, dict[str, Any]]:
    """The timing of a command, and its result if it reports an accuracy."""
    (work / "config.yaml").write_text(yaml.safe_dump(dict(config)))
    timing = measure([*RELSPACE, command, work / "config.yaml", "--out", work, "--jobs", str(jobs)])
    return timing, json.loads((work / RESULTS[command]).read_text()) if command in RESULTS else {}
