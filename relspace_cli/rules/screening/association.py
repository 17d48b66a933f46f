"""Each variable on its own: its riskiest range, and whether shuffled outcomes give one as good."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from relspace_cli.rules.bins import Bins, Runs, Span, all_runs, run_totals
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.stats.comparison import Sample
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.study.study import Study

BINS = 64
SMALLEST_SHARE, FEWEST_ROWS = 0.01, 10  # on each side of a range
_BATCH = 20  # outcomes a task


@dataclass(frozen=True)
class Chance:
    p: float
    p_adjusted: float  # for all the variables, by Westfall and Young's largest statistic
    strength: float  # standard deviations above the shuffled outcomes' mean
    threshold: float  # the sum of squares that one shuffle in twenty explains


@dataclass(frozen=True)
class Association:
    bins: Bins
    best: Span | None  # None if no range leaves enough rows on both sides
    values: Chance
    missingness: Chance


@dataclass(frozen=True, eq=False)
class _Trial:
    bins: Sequence[Bins]
    sample: Sample
    shuffler: OutcomeShuffler
    seed: int


def associate(rows: Study, permutations: int, seed: int, runner: Runner) -> dict[str, Association]:
    """The variables, strongest first. Risk is always taken relative to the row's cohort."""
    sample = rows.sample
    excess = residuals(sample.events, sample.cohorts)
    bins = [Bins.of(column, excess, BINS) for column in rows.variables.values()]
    trial = _Trial(bins, sample, OutcomeShuffler(sample.subjects, sample.cohorts), seed)
    numbers = range(permutations + 1)
    batches = [numbers[start : start + _BATCH] for start in numbers[::_BATCH]]
    scores = np.concatenate(runner.map(_scores, trial, batches, "Screening variables"), axis=-1)
    scale = sample.events.var()
    found = map(
        Association,
        bins,
        (_best_span(one, excess) for one in bins),
        _chances(scores[:, 0], scale),
        _chances(scores[:, 1], scale),
    )
    return {x.bins.column.name: x for x in sorted(found, key=lambda x: -x.values.strength)}


def residuals(events: np.ndarray, cohorts: np.ndarray) -> np.ndarray:
    """Each row's outcome less the risk of its cohort."""
    return events - (np.bincount(cohorts, events) / np.bincount(cohorts).clip(min=1))[cohorts]


def _contrasts(sizes: np.ndarray, sums: np.ndarray, runs: Runs) -> np.ndarray:
    """[run, outcome]: the signed root of the sum of squares between a run and the other bins.

    `sizes` and `sums` are [bin, outcome]: the rows, and the total of their residuals.
    """
    rows = max(sizes[:, 0].sum(), 1)
    size = run_totals(sizes, runs)
    excess = run_totals(sums - sizes * sums.sum(axis=0) / rows, runs)
    enough = np.minimum(size, rows - size) >= max(FEWEST_ROWS, SMALLEST_SHARE * rows)
    return excess * (enough / np.sqrt(np.maximum(size * (1 - size / rows), 1)))


def _best_span(bins: Bins, excess: np.ndarray) -> Span | None:
    runs = all_runs(len(bins), bins.column.kind == "nominal")
    contrasts = _contrasts(bins.totals()[:, None], bins.totals(excess)[:, None], runs)
    if contrasts.max(initial=0) < 1e-9:
        return None
    best = contrasts.argmax()
    return Span(bins, int(runs[0][best]), int(runs[1][best]))


def _scores(trial: _Trial, numbers: range) -> np.ndarray:
    """[variable, values or missingness, outcome]: the largest z. Outcome 0 is the real one."""
    events, cohorts = trial.sample.events, trial.sample.cohorts
    outcomes = [
        trial.shuffler.shuffle(events, generator(trial.seed, "screen", number))
        if number
        else events
        for number in numbers
    ]
    excess = np.column_stack([residuals(outcome, cohorts) for outcome in outcomes])
    ones, starts = np.ones(len(events)), np.arange(len(events) + 1, dtype=np.int32)
    scores = np.zeros((len(trial.bins), 2, len(numbers)))
    for score, bins in zip(scores, trial.bins, strict=True):
        member = sparse.csc_array((ones, bins.codes, starts), (len(bins) + 1, len(events)))
        sizes, sums = (member @ ones)[:, None], member @ excess
        last = (np.array([len(bins)]), np.array([len(bins) + 1]))
        score[1] = abs(_contrasts(sizes, sums, last))
        sizes, sums = sizes[:-1], sums[:-1]
        nominal = bins.column.kind == "nominal"
        if nominal:  # each outcome orders the levels for itself
            order = np.argsort((sums / sizes).round(12), axis=0, kind="stable")
            sizes, sums = sizes[order, 0], np.take_along_axis(sums, order, axis=0)
        score[0] = abs(_contrasts(sizes, sums, all_runs(len(bins), nominal))).max(0, initial=0)
    return (scores / np.maximum(np.std(outcomes, axis=1), 1e-9)).round(9)


def _chances(scores: np.ndarray, outcome_variance: float) -> list[Chance]:
    """From [variable, outcome] scores.

    A variable that is fixed for each subject scores far higher by chance than one that is not, so
    each is put on its own scale first. The real outcome counts towards that scale like any other,
    which keeps the test exact.
    """

    def standardised(among: np.ndarray) -> np.ndarray:
        spread = np.maximum(among.std(axis=1, keepdims=True), 1e-6)
        return ((scores - among.mean(axis=1, keepdims=True)) / spread).round(6)

    standard = standardised(scores)
    columns = (
        (scores >= scores[:, :1]).mean(axis=1),
        (standard.max(axis=0) >= standard[:, :1]).mean(axis=1),
        standardised(scores[:, 1:])[:, 0],
        np.quantile(scores[:, 1:], 1 - ALPHA, axis=1) ** 2 * outcome_variance,
    )
    return list(map(Chance, *(column.tolist() for column in columns)))
