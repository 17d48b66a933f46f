"""Which rules hold the same rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from relspace_cli.rules.description.levels import level_entry
from relspace_cli.stats.variance import count
from relspace_cli.study.rule import Rule
from relspace_cli.study.study import Study

MOST_RULES, MOST_COMBINATIONS = 8, 14


def overlap(study: Study, rules: Mapping[str, Rule], fewest: int) -> list[dict[str, Any]]:
    """The commonest combinations of the first rules, then the rows that meet none of them."""
    names = list(rules)[:MOST_RULES]
    if len(names) < 2:
        return []
    pattern = 2 ** np.arange(len(names)) @ np.array([rules[x].rows(study.variables) for x in names])
    counts = np.bincount(pattern)
    commonest = [x for x in np.argsort(-counts, kind="stable").tolist() if x][:MOST_COMBINATIONS]
    return [
        {
            "rules": [name for i, name in enumerate(names) if combination >> i & 1],
            **level_entry(study, pattern == combination),
        }
        for combination in [*sorted(commonest, key=int.bit_count), 0]
        if count(study.subjects[pattern == combination]) >= fewest
    ]
