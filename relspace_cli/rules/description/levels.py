"""The risk, rate or mean of a group of rows, as figures and their tables need it."""

from typing import Any

import numpy as np

from relspace_cli.stats.groups import risk
from relspace_cli.study.effects import structure, summarise
from relspace_cli.study.study import Study


def level_entry(study: Study, rows: np.ndarray) -> dict[str, Any]:
    """Crude. Matched sets have no risk, so theirs is the share of the rows that are cases."""
    group = summarise(study, rows)
    level, interval = group.level, group.ci
    if study.design.matched is not None and group.rows:
        level, interval = risk(study.outcome.values[rows], structure(study.design).take(rows))
    return {"rows": group.rows, "events": group.events, "level": level, "level_ci": interval}
