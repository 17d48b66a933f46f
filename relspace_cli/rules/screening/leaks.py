"""Circular variables: those that give the outcome away, by their values or by being missing."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.rules.bins import Span, all_runs, run_totals
from relspace_cli.rules.screening.association import Association
from relspace_cli.stats import ALPHA
from relspace_cli.stats.contingency import Z_95

# Causes seldom reach odds ratios like these; consequences and copies of the outcome do.
ODDS_RATIO, LOWER_LIMIT = 50, 10


@dataclass(frozen=True)
class Leak:
    variable: str
    through: str  # "values" or "missingness"
    group: str
    rows: int
    events: int
    other_rows: int
    other_events: int


def find_leaks(found: Association, events: np.ndarray) -> list[Leak]:
    """A link must also beat chance within cohorts, so a test that one site skips is no leak."""
    bins, leaks = found.bins, []
    cells = np.column_stack([np.bincount(bins.codes, x, len(bins) + 1) for x in (events, ~events)])
    searches = (
        ("values", found.values, cells[:-1], all_runs(len(bins), bins.column.kind == "nominal")),
        ("missingness", found.missingness, cells, (np.array([len(bins)]), np.array([len(cells)]))),
    )
    for through, chance, counts, runs in searches:
        if chance.p > ALPHA:
            continue
        inside = run_totals(counts, runs)
        tables = np.column_stack([inside, counts.sum(axis=0) - inside])
        log_ratio = np.log(tables + 0.5) @ [1, -1, -1, 1]
        limit = abs(log_ratio) - Z_95 * np.sqrt((1 / (tables + 0.5)).sum(axis=1))
        limit *= (abs(log_ratio) >= np.log(ODDS_RATIO)) & inside.any(1) & tables[:, 2:].any(1)
        if limit.max() >= np.log(LOWER_LIMIT):
            best = limit.argmax()
            a, b, c, d = tables[best].astype(int).tolist()
            span = Span(bins, runs[0][best], min(runs[1][best], len(bins)))
            leaks.append(Leak(span.variable, through, str(span), a + b, a, c + d, c))
    return leaks
