"""Dividing subjects into learning, validation and replication."""

from enum import IntEnum

import numpy as np

from relspace_cli.config.data import SplitConfig
from relspace_cli.errors import UserError, config_key
from relspace_cli.runtime.console import warn
from relspace_cli.runtime.seeds import generator
from relspace_cli.study.study import Study


class Part(IntEnum):
    unused = 0
    learning = 1
    validation = 2
    replication = 3


def split_subjects(study: Study, settings: SplitConfig, seed: int) -> np.ndarray:
    """Each row's `Part`. No subject or cluster is in two parts, and no outcome has a say."""
    eligible = study.used.copy()
    if settings.learn_cohort:
        with config_key("split.learn_cohort (see data.cohort)"):
            eligible &= study.cohort.among(settings.learn_cohort)
        if not eligible.any():
            raise UserError("split.learn_cohort: none of its rows is in use. Check data.where.")

    subjects, subject = np.unique(study.design.clusters[eligible], return_inverse=True)
    home = np.full(len(subjects), len(study.cohort.levels))
    np.minimum.at(home, subject, study.cohort.codes[eligible])
    # Line the subjects up by cohort, at random within it, and hold out evenly spaced ones.
    queue = np.lexsort((generator(seed, "split").random(len(subjects)), home))
    quota = np.floor(np.arange(len(subjects) + 1) * settings.validation_fraction + 0.5)
    held_out = np.empty(len(subjects), dtype=bool)
    held_out[queue] = np.diff(quota) > 0
    if held_out.all():
        raise UserError(
            f"split.validation_fraction: {settings.validation_fraction} of {len(subjects)} "
            "subjects leaves none to learn from. Lower it, or check data.subject."
        )

    parts = np.where(study.used, Part.replication, Part.unused).astype(np.int8)
    parts[eligible] = np.where(held_out[subject], Part.validation, Part.learning)
    seen = (parts == Part.replication) & np.isin(study.design.clusters, subjects)
    if seen.any():
        parts[seen] = Part.unused
        warn(
            f"{seen.sum():,} rows of the replication cohorts are left out, because their "
            "subjects are also in a learning cohort."
        )
    return parts
