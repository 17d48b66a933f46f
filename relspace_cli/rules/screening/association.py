"""Each variable on its own: its most telling range, and whether shuffled outcomes give one as good.

A range is scored by the z of its residuals against those of the other measured rows. Residuals are
what the strata and the covariates leave unexplained, and shuffles keep the study's dependence.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from relspace_cli.rules.bins import BinRange, Bins, Runs, all_runs, run_totals
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Interrupted, Runner
from relspace_cli.stats import ALPHA
from relspace_cli.stats.dependence import ResidualShuffler
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study

BINS = 64
SMALLEST_SHARE, FEWEST_ROWS = 0.001, 10  # on each side of a range
TYPICAL = 0.05  # how far the residual variance of measured rows may lie from that of all rows
_LOWEST = -4.0  # the score of a variable that has no range
_VARIABLES, _RESIDUALS = 256, 1_000_000  # at most, in one task
_TASKS_TO_FORK = 8


@dataclass(frozen=True)
class Significance:
    p: float = 1.0
    p_adjusted: float = 1.0  # for all the variables, by Westfall and Young's largest statistic
    strength: float = 0.0  # standard deviations above the shuffled outcomes' mean
    threshold: float = np.inf  # the z² at which a wide range beats 95% of the shuffles


@dataclass(frozen=True, eq=False)
class Association:
    bins: Bins
    excess: np.ndarray  # the totals of each bin's residuals
    variance: np.ndarray
    best: BinRange | None  # None if no range leaves enough rows on both sides
    values: Significance
    missingness: Significance


class _Binned(NamedTuple):
    bins: Bins
    excess: np.ndarray  # the totals of each bin's residuals
    variance: np.ndarray  # times the design effect
    loadings: np.ndarray  # on each kind of dependence, which give the design effect


class _Block(NamedTuple):
    """Variables that are tested on the same shuffles."""

    variables: Sequence[_Binned]
    measured_only: bool  # shuffle among their measured rows, which are the same for all of them


def associate(
    study: Study, permutations: int, seed: int, runner: Runner, missingness: bool = True
) -> dict[str, Association]:
    """The variables, strongest first. `missingness` asks for the tests of being missing too."""
    rows = replace(study, variables={})
    blocks = list(_blocks(rows, study.variables.values()))
    lacking = [
        Column(x.name, "numeric", x.missing.view(np.uint8))
        for x in study.variables.values()
        if missingness and FEWEST_ROWS <= x.missing.sum() <= len(study) - FEWEST_ROWS
    ]
    values = _test(rows, blocks, permutations, seed, runner)
    absences = _test(rows, list(_blocks(rows, lacking)), permutations, seed, runner)
    found = []
    for bins, excess, variance, _ in (x for block in blocks for x in block.variables):
        name, best = bins.column.name, _best_span(bins, excess, variance)
        tests = values[name], absences.get(name, Significance())
        found.append(Association(bins, excess, variance, best, *tests))
    found.sort(key=lambda x: (-x.values.strength, x.bins.column.name))
    return {x.bins.column.name: x for x in found}


def strongest(study: Study, count: int) -> list[str]:
    """The variables whose best ranges score highest, found without shuffles."""
    if len(study.variables) <= count:
        return list(study.variables)
    every_row = np.ones(len(study), dtype=bool)
    scores = [
        _range_scores(bins, excess, variance)[1].max(initial=-np.inf)
        for bins, excess, variance, _ in _binned(study.variables.values(), study, every_row)
    ]
    names = list(study.variables)
    return [names[i] for i in np.sort(np.argsort(-np.array(scores), kind="stable")[:count])]


def _blocks(study: Study, columns: Iterable[Column]) -> Iterator[_Block]:
    """A variable whose measured rows are unlike the others gets a model and shuffles of its own.

    If mainly the sick were tested, their residuals are larger than those that a shuffle of all
    rows would deal them, and any value at all would seem to matter.
    """
    cohorts, common = study.cohort.codes, study.baseline.residuals
    groups: dict[bytes, list[Column]] = {}
    for column in columns:
        measured = ~column.missing
        apart = 2 * FEWEST_ROWS <= measured.sum() < len(study)
        apart = apart and not _typical(measured, cohorts, common.excess)
        groups.setdefault(np.packbits(measured).tobytes() if apart else b"", []).append(column)
    for pattern, alike in groups.items():
        rows = ~alike[0].missing if pattern else np.ones(len(study), dtype=bool)
        binned = list(_binned(alike, study.take(rows) if pattern else study, rows))
        for start in range(0, len(binned), _VARIABLES):
            yield _Block(binned[start : start + _VARIABLES], bool(pattern))


def _binned(columns: Iterable[Column], study: Study, rows: np.ndarray) -> Iterator[_Binned]:
    """`study` has only these rows of the columns."""
    residuals, dependence = study.baseline.residuals, study.design.dependence
    covariances = dependence.covariances(residuals)
    excess, variance = np.zeros((2, len(rows)))
    excess[rows], variance[rows] = residuals.excess, residuals.variance
    for column in columns:
        bins, loadings = Bins.of(column, excess, BINS, variance), np.empty(0)
        if dependence:
            places = np.append(np.argsort(np.argsort(bins.lowest)), 0)[bins.codes]
            loadings = dependence.loadings(places[rows], (variance * ~column.missing)[rows])
        design_effect = 1 + covariances @ loadings
        yield _Binned(bins, bins.totals(excess), design_effect * bins.totals(variance), loadings)


def _typical(measured: np.ndarray, cohorts: np.ndarray, excess: np.ndarray) -> bool:
    """Whether these rows' residuals have about the mean and the variance of their cohorts'."""
    rows, sums, squares = (np.bincount(cohorts, measured * x) for x in (1, excess, excess**2))
    usual = rows @ (np.bincount(cohorts, excess**2) / np.bincount(cohorts).clip(min=1))
    chi2 = (sums**2 / squares.clip(min=1e-12)).sum()
    return bool(chi2 <= 1 and abs(squares.sum() - usual) <= TYPICAL * usual)


def _z_scores(
    sizes: np.ndarray, excess: np.ndarray, variance: np.ndarray, runs: Runs
) -> tuple[np.ndarray, np.ndarray]:
    """[run, outcome]: each run's z against the other bins, and what it must pay. The arguments are
    totals by [bin, outcome].

    Narrow runs, and those with two bounds, are many, and one of them would nearly always win by
    chance. So they pay more (Dümbgen and Spokoiny 2001), which leaves the test its power against
    a plain cut. A run with too few rows on one side cannot pay.
    """
    rows, whole = sizes[:, 0].sum(), np.maximum(variance.sum(axis=0), 1e-12)
    size, inside = run_totals(sizes, runs), run_totals(variance, runs)
    spread = np.sqrt(np.maximum(inside * (1 - inside / whole), 1e-6))
    z = run_totals(excess - variance * (excess.sum(axis=0) / whole), runs) / spread
    two_bounds = ((runs[0] > 0) & (runs[1] < len(sizes)))[:, None]
    balance = np.maximum(4 * size * (rows - size), 1) / max(rows, 2) ** 2
    enough = np.minimum(size, rows - size) >= max(FEWEST_ROWS, SMALLEST_SHARE * rows)
    return z, np.where(enough, _penalty(balance, two_bounds), np.inf)


def _penalty(balance: np.ndarray | float, two_bounds: np.ndarray | bool) -> np.ndarray:
    """`balance` is 1 for a run of half the rows, and falls to 0 with either side."""
    return np.sqrt(2 * (1 + np.log(np.where(two_bounds, 4, 1) / balance)))


def _range_scores(bins: Bins, excess: np.ndarray, variance: np.ndarray) -> tuple[Runs, np.ndarray]:
    """Of the real outcome. A run that lies in the other direction has none."""
    runs = all_runs(len(bins), bins.column.kind == "nominal")
    z, penalty = _z_scores(bins.totals()[:, None], excess[:, None], variance[:, None], runs)
    return runs, np.where(z > 1e-6, z - penalty, -np.inf).round(6)


def _best_span(bins: Bins, excess: np.ndarray, variance: np.ndarray) -> BinRange | None:
    runs, scores = _range_scores(bins, excess, variance)
    if not np.isfinite(scores).any():
        return None
    best = scores.argmax()
    return BinRange(bins, int(runs[0][best]), int(runs[1][best]))


def _test(
    study: Study, blocks: Sequence[_Block], permutations: int, seed: int, runner: Runner
) -> dict[str, Significance]:
    """Only one block's scores are held at a time."""
    if not blocks:
        return {}
    numbers, step = range(permutations + 1), min(200, max(20, _RESIDUALS // len(study)))
    batches = [numbers[start : start + step] for start in numbers[::step]]
    tasks = list(itertools.product(range(len(blocks)), batches))
    forks = len(tasks) >= _TASKS_TO_FORK or bool(runner.libraries)
    scored = runner.stream(
        _scores, (study, blocks, seed), tasks, "Screening variables", forks=forks
    )
    largest = np.full(len(numbers), -np.inf)
    tests: dict[str, tuple[float, float, float, float]] = {}
    for place, parts in itertools.groupby(scored, key=lambda result: result[0]):
        scores = np.concatenate([part for _, part in parts], axis=1)
        if runner.signal:
            break
        # A variable that is fixed for each subject scores far higher by chance than one that is
        # not, so each is put on its own scale. The real outcome counts towards that scale like
        # any other, which keeps the test exact.
        standard = _standardised(scores, scores)
        largest = np.maximum(largest, standard.max(axis=0))
        figures = zip(
            standard[:, 0],
            (scores >= scores[:, :1]).mean(axis=1),
            _standardised(scores[:, :1], scores[:, 1:])[:, 0],
            (np.quantile(scores[:, 1:], 1 - ALPHA, axis=1) + _penalty(1, True)) ** 2,
            strict=True,
        )
        names = (x.bins.column.name for x in blocks[place].variables)
        tests |= dict(zip(names, figures, strict=True))
    if runner.signal:
        raise Interrupted
    return {
        name: Significance(p, (largest >= standard).mean(), strength, threshold)
        for name, (standard, p, strength, threshold) in tests.items()
    }


def _standardised(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    spread = np.maximum(among.std(axis=1, keepdims=True), 1e-3)
    return ((scores - among.mean(axis=1, keepdims=True)) / spread).round(6)


def _scores(
    shared: tuple[Study, Sequence[_Block], int], task: tuple[int, range]
) -> tuple[int, np.ndarray]:
    """[variable, outcome]: the best score of any range, high or low. Outcome 0 is the real one."""
    (study, blocks, seed), (place, numbers) = shared, task
    block, rows = blocks[place], np.ones(len(study), dtype=bool)
    if block.measured_only:
        rows = ~block.variables[0].bins.column.missing
        study = study.take(rows)
    by_row, covariances = _outcomes(study, seed, numbers)
    whole = by_row.sum(axis=0)
    scores = np.zeros((len(block.variables), len(numbers)))
    for i, (bins, _, _, loadings) in enumerate(block.variables):
        totals = _bin_totals(bins.codes[rows], len(bins) + 1, by_row, whole)[:-1]
        sizes, excess, variance = np.split(totals, [1, 1 + len(numbers)], axis=1)
        excess = excess / np.sqrt(1 + covariances @ loadings)
        nominal = bins.column.kind == "nominal"
        if nominal and len(bins) > 2:  # each outcome orders the levels for itself
            order = np.argsort((excess / variance.clip(min=1e-12)).round(9), axis=0, kind="stable")
            sizes, excess, variance = (
                np.take_along_axis(x, order, axis=0) for x in (sizes, excess, variance)
            )
        z, penalty = _z_scores(sizes, excess, variance, all_runs(len(bins), nominal))
        scores[i] = (abs(z) - penalty).max(axis=0, initial=_LOWEST)
    return place, scores.round(6)


def _bin_totals(codes: np.ndarray, bins: int, by_row: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """[bin, column]. The fullest bin is what the others leave of the `whole`, which saves most of
    the work for a genotype or a rare sign."""
    fullest = np.bincount(codes).argmax()
    others = codes != fullest
    starts = np.append(0, np.cumsum(others))
    member = sparse.csc_array((np.ones(starts[-1]), codes[others], starts), (bins, len(codes)))
    totals = member @ by_row
    totals[fullest] = whole - totals.sum(axis=0)
    return totals


def _outcomes(study: Study, seed: int, numbers: range) -> tuple[np.ndarray, np.ndarray]:
    """[row, column]: 1, each outcome's excess, then their variances, or one if they all agree.

    With that, each outcome's own covariances, since a shuffle keeps them only roughly.
    """
    real, dependence = study.baseline.residuals, study.design.dependence
    shuffler = ResidualShuffler(real, dependence)
    drawn = [shuffler.shuffle(generator(seed, "screen", x)) if x else real for x in numbers]
    variances = [x.variance for x in drawn]
    if all(np.array_equal(x, real.variance) for x in variances):
        variances = [real.variance]
    by_row = np.array([np.ones(len(study)), *(x.excess for x in drawn), *variances]).T.copy()
    return by_row, np.array([dependence.covariances(x) for x in drawn])
