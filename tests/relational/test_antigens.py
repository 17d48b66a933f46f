import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

from relspace_cli.panels.calls import CutoffRule, control_cutoffs, learn_calls
from relspace_cli.panels.selection.antigens import ideal_accuracy, otsu_threshold, screen
from relspace_cli.panels.selection.binomial import Binomial
from relspace_cli.panels.selection.projections import project
from tests.relational.panels import synthetic


def test_sigma_star_is_the_widest_gap_from_the_overall_mean():
    panel = synthetic()
    screening = screen(panel, panel.rows, panel.groups, CutoffRule.of(panel.readings), 5)
    means = np.array([panel.readings[panel.groups == g].mean(axis=0) for g in range(3)])
    expected = np.abs(means - panel.readings.mean(axis=0)).max(axis=0)
    assert screening.scores == pytest.approx(expected)
    assert screening.selected.tolist() == np.argsort(-expected)[:5].tolist()


def test_sigma_star_counts_measured_readings_only():
    panel = synthetic()
    panel.readings[np.flatnonzero(panel.groups == 0)[::2]] = np.nan
    screening = screen(panel, panel.rows, panel.groups, CutoffRule.of(panel.readings), 5)
    means = np.array([np.nanmean(panel.readings[panel.groups == g], axis=0) for g in range(3)])
    assert screening.means == pytest.approx(means)
    assert screening.scores == pytest.approx(abs(means - np.nanmean(panel.readings, 0)).max(0))


@pytest.mark.parametrize("seed", range(10))
def test_otsu_leaves_the_least_spread_within_classes(seed):
    scores = np.random.default_rng(seed).exponential(size=18).round(1)

    def spread(cut):
        return sum(side.var() * len(side) for side in (scores[scores <= cut], scores[scores > cut]))

    assert spread(otsu_threshold(scores)) == pytest.approx(min(map(spread, np.unique(scores)[:-1])))


def test_equal_scores_have_no_threshold():
    assert otsu_threshold(np.full(4, 0.1)) is None


def test_the_ideal_classifier_errs_once_in_the_papers_example():
    calls = np.array([[1, 0], [1, 0], [1, 0], [0, 1]], bool)
    assert ideal_accuracy(calls, np.array([0, 0, 1, 2])) == 3 / 4


def test_the_interval_of_the_papers_figure_4():
    """It prints a mass of 0.8960 for 6 to 14 of 55, which no count among 189 subjects gives."""
    intervals = (Binomial(55, positives / 189).interval(0.88) for positives in range(190))
    masses = [mass for low, high, mass in intervals if (low, high) == (6, 14)]
    assert max(masses) == pytest.approx(0.8886, abs=0.0001)


@pytest.mark.parametrize(
    ("size", "chance"), [(55, 0.2), (10, 0.5), (9, 0.5), (81, 0.005), (5, 0), (5, 1), (3000, 0.9)]
)
def test_intervals_take_the_likeliest_counts_first(size, chance):
    pmf = stats.binom.pmf(np.arange(size + 1), size, chance).round(12)
    for level in (0.5, 0.8, 0.95, 0.99):
        floor = max(v for v in pmf if pmf[pmf >= v].sum() >= level)
        inside = np.flatnonzero(pmf >= floor)
        expected = (inside[0], inside[-1], pytest.approx(pmf[inside].sum()))
        assert Binomial(size, chance).interval(level) == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_mixture_turns_where_scikit_learns_does(seed):
    random = np.random.default_rng(seed)
    logs = np.concatenate([random.normal(4, 0.7, 500), random.normal(7, 1, 200)])
    readings = np.exp(np.append(logs, np.nan))[:, None]
    cutoff = np.log(CutoffRule.of(readings).learn(np.arange(701))[0])
    mixture = GaussianMixture(2, tol=1e-7, max_iter=1000, random_state=0).fit(logs[:, None])
    assert mixture.predict_proba([[cutoff]])[0] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    "column",
    [[0, 0, 0, 100, 100], [1, 1, 1, 2, 2], [-3, -2.9, -3.1, 1, 1.2], [0, 10, 12, 9000, 8000]],
)
def test_the_mixture_copes_with_zeros_codes_and_logs(column):
    readings = np.array(column, float)[:, None]
    cutoff = CutoffRule.of(readings).learn(np.arange(5))
    assert (readings > cutoff).ravel().tolist() == [False, False, False, True, True]


def naive_mixture_cutoff(values):
    """The same fit to the same histogram, with NumPy's exponential."""
    values = values[~np.isnan(values)]
    counts, edges = np.histogram(values, 128)
    x = (edges[1:] + edges[:-1]) / 2
    variance = np.cov(x, fweights=counts, ddof=0)
    means = np.full(2, np.average(x, weights=counts))
    upper = x > means[0]
    for _ in range(200):
        weights, earlier = np.array([1 - upper, upper]) * counts, means
        means = weights @ x / weights.sum(axis=1)
        spreads = [max(np.cov(x, aweights=w, ddof=0), variance / 8) ** 0.5 for w in weights]

        def share(at, weights=weights, means=means, spreads=spreads):
            low, high = weights.sum(axis=1)[:, None] * stats.norm.pdf(
                at, np.c_[means], np.c_[spreads]
            )
            return high / (low + high)

        upper = share(x)
        if abs(means - earlier).max() < 1e-3 * variance**0.5:
            break
    crosses = share(means[0]) < 0.5 < share(means[1])
    return optimize.brentq(lambda at: share(at)[0] - 0.5, *means) if crosses else means.mean()


@pytest.mark.parametrize("seed", range(3))
def test_the_mixture_agrees_with_a_naive_one(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(300, 11)) + (random.random((300, 11)) < 0.3) * np.arange(11)
    values[random.random(values.shape) < 0.1] = np.nan
    rows = random.integers(300, size=250)
    expected = [naive_mixture_cutoff(column) for column in values[rows].T]
    assert CutoffRule.of(values, log=False).learn(rows) == pytest.approx(expected, abs=1e-6)


def test_a_constant_reading_is_negative():
    readings = np.tile(np.arange(2, 60) / 7, (5, 1))
    readings = readings[:, readings[0] != 1]
    assert not (readings > CutoffRule.of(readings).learn(np.arange(5))).any()


def test_quantiles_and_controls_skip_missing_readings():
    values = np.random.default_rng(0).lognormal(size=(40, 3))
    values[:9, 1] = np.nan
    learned = CutoffRule.of(values, quantile=0.7).learn(np.arange(30))
    assert learned == pytest.approx(np.nanquantile(values[:30], 0.7, axis=0))
    controls = np.array([[1], [10], [np.nan], [100]])
    assert control_cutoffs(controls, 2, log=True) == pytest.approx(1000)
    assert control_cutoffs(controls, 1, log=False) == pytest.approx(
        37 + np.std([1, 10, 100], ddof=1)
    )


def test_a_missing_reading_takes_the_commoner_training_call_whatever_its_group():
    readings = np.array([[1, 1], [1, 0], [0, 0], [np.nan, np.nan], [0, 1], [0, 1]])
    groups = np.array([0, 0, 1, 1, 1, 1])
    calling, positives, missing = learn_calls(
        readings, np.arange(4), groups, 2, CutoffRule.of(readings)
    )
    assert calling.calls(readings)[3].tolist() == [True, False]
    assert positives.tolist() == [[2, 1], [0, 0]]
    assert missing.tolist() == [[0, 0], [1, 1]]


def test_projections_are_scikit_learns_up_to_sign_and_scale():
    panel = synthetic()
    expected = (
        PCA(2).fit_transform(panel.readings),
        LinearDiscriminantAnalysis().fit_transform(panel.readings, panel.groups),
    )
    for ours, theirs in zip(project(panel.readings > 0, panel.groups), expected, strict=True):
        for axis in range(2):
            assert abs(np.corrcoef(ours[:, axis], theirs[:, axis])[0, 1]) > 0.999
