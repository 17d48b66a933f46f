"""A cap on the rows for checks that repeat a search or a shuffle many times."""

import math

from relspace_cli.config.rules import RulesConfig
from relspace_cli.runtime.seeds import generator
from relspace_cli.study.study import Study

MOST_ROWS = 50_000


def sampled(study: Study, most: int, seed: int) -> Study:
    """All the rows, or about `most` of them in a sample of whole clusters."""
    if len(study) <= most:
        return study
    rng = generator(seed, "evidence sample")
    return study.take(study.design.draw_clusters(most / len(study), rng))


def capped(learning: Study, settings: RulesConfig, seed: int) -> tuple[Study, RulesConfig]:
    """A sample of at most about MOST_ROWS, with the rules' minimums scaled to match."""
    sample = sampled(learning, MOST_ROWS, seed)
    share = len(sample) / len(learning)
    counts = {key: getattr(settings, key) for key in ("min_size", "min_subjects")}
    scaled = {key: math.ceil(n * share) for key, n in counts.items() if isinstance(n, int)}
    return sample, settings.model_copy(update=scaled)
