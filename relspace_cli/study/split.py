"""Dividing subjects into learning, validation and replication."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from relspace_cli.errors import UserError, config_key
from relspace_cli.runtime.console import warn
from relspace_cli.runtime.seeds import generator
from relspace_cli.study.study import Study

ENOUGH_EVENTS, ENOUGH_CLUSTERS = 2000, 200


class Part(IntEnum):
    unused = 0
    learning = 1
    validation = 2
    replication = 3


def can_spare_half(study: Study, learn_cohort: Sequence[str]) -> bool:
    """Whether half of the study would still find its rules, and the other half confirm them."""
    eligible = _eligible(study, learn_cohort)
    events, design = study.outcome.take(eligible).event_count, study.design.take(eligible)
    return events >= ENOUGH_EVENTS and design.cluster_count >= ENOUGH_CLUSTERS


def _eligible(study: Study, learn_cohort: Sequence[str]) -> np.ndarray:
    if not learn_cohort:
        return study.used
    with config_key("split.learn_cohort (see data.cohort)"):
        for name in learn_cohort:
            study.cohort.check_named(name)
        eligible = study.used & study.cohort.among(tuple(learn_cohort))
    if not eligible.any():
        raise UserError("split.learn_cohort: none of its rows is in use. Check data.where.")
    return eligible


def split_subjects(
    study: Study, learn_cohort: Sequence[str], fraction: float, seed: int
) -> np.ndarray:
    """Each row's `Part`. No subject or cluster is in two parts, and no outcome has a say."""
    eligible = _eligible(study, learn_cohort)
    subjects, subject = np.unique(study.design.clusters[eligible], return_inverse=True)
    home = np.full(len(subjects), len(study.cohort.levels))
    np.minimum.at(home, subject, study.cohort.codes[eligible])
    # Line the subjects up by cohort, at random within it, and hold out evenly spaced ones.
    queue = np.lexsort((generator(seed, "split").random(len(subjects)), home))
    quota = np.floor(np.arange(len(subjects) + 1) * fraction + 0.5)
    held_out = np.empty(len(subjects), dtype=bool)
    held_out[queue] = np.diff(quota) > 0
    if held_out.all():
        raise UserError(
            f"split.validation_fraction: {fraction} of {len(subjects)} "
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
