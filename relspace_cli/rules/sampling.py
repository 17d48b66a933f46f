"""A cap on the rows for checks that repeat a search many times."""

import math

from relspace_cli.config.rules import RulesConfig
from relspace_cli.runtime.seeds import generator
from relspace_cli.study.study import Study

MOST_ROWS = 50_000


def capped(learning: Study, settings: RulesConfig, seed: int) -> tuple[Study, RulesConfig]:
    """All the rows, or those of a sample of subjects with the rules' minimums scaled to match."""
    if len(learning) <= MOST_ROWS:
        return learning, settings
    drawn = learning.design.draw_clusters(
        MOST_ROWS / len(learning), generator(seed, "evidence sample")
    )
    counts = {key: getattr(settings, key) for key in ("min_size", "min_subjects")}
    scaled = {key: math.ceil(n * drawn.mean()) for key, n in counts.items() if isinstance(n, int)}
    return learning.take(drawn), settings.model_copy(update=scaled)
