import itertools
import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.multitest import multipletests

from relspace_cli.stats.comparison import Sample, compare
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.stats.tails import holm, log_exact_tail, log_t_tail


def rows_of(*tables):
    """Independent rows with these 2 x 2 tables, one for each cohort."""
    cell = np.concatenate([np.repeat(np.arange(4), table) for table in tables])
    cohorts = np.repeat(np.arange(len(tables)), np.sum(tables, axis=1))
    return Sample(cell % 2 == 0, np.arange(len(cell)), cohorts), cell < 2


@pytest.mark.parametrize("seed", range(20))
def test_stratified_tail_equals_enumeration(seed):
    cells = np.random.default_rng(seed).integers(0, 7, size=(3, 4)) + [0, 0, 0, 1]  # noqa: RUF005
    laws = [stats.hypergeom(a + b + c + d, a + c, a + b).pmf(np.arange(13)) for a, b, c, d in cells]
    tail = sum(
        math.prod(law[k] for law, k in zip(laws, counts, strict=True))
        for counts in itertools.product(range(13), repeat=3)
        if sum(counts) >= cells[:, 0].sum()
    )
    assert log_exact_tail(cells) == pytest.approx(math.log(tail), abs=1e-9)


def test_t_tail_goes_on_smoothly_where_floats_end():
    tails = [log_t_tail(t, 800) for t in np.linspace(55, 70, 61)]
    assert tails[0] == pytest.approx(stats.t.logsf(55, 800))
    assert tails[-1] < math.log(1e-320)
    assert np.abs(np.diff(tails, 2)).max() < 0.05


def test_holm_equals_statsmodels():
    p = np.random.default_rng(0).random(12) ** 4
    assert 10 ** holm(np.log10(p)) == pytest.approx(multipletests(p, method="holm")[1])


def test_risk_within_cohorts_equals_statsmodels():
    tables = [(30, 70, 50, 350), (12, 18, 40, 130)]
    expected = StratifiedTable([np.reshape(table, (2, 2)) for table in tables]).riskratio_pooled
    assert compare(*rows_of(*tables)).within_cohort_risk == pytest.approx(expected)


def test_a_rule_that_only_marks_a_risky_cohort_fails():
    figures = compare(*rows_of((400, 400, 100, 100), (10, 90, 90, 810)))
    assert figures.relative_risk > 2.5
    assert figures.log10_p > -0.5


def test_copying_each_subjects_row_adds_no_evidence():
    sample, inside = rows_of((30, 70, 60, 240))
    copies = np.tile(np.arange(400), 25)
    once, repeated = compare(sample, inside), compare(sample.take(copies), inside[copies])
    assert repeated.log10_p == pytest.approx(once.log10_p, abs=0.2)
    assert repeated.relative_risk_ci == pytest.approx(once.relative_risk_ci, rel=0.05)
    assert repeated.chi2_clustered == pytest.approx(once.chi2, rel=0.25)


def test_crude_intervals_stay_possible_and_need_five_rows_on_each_side():
    figures = compare(*rows_of((5, 1, 4995, 4999)))
    assert figures.lift_ci[1] == pytest.approx(2)  # a risk of 100%
    assert figures.relative_risk_ci[1] == pytest.approx(2, rel=0.025)
    assert compare(*rows_of((160, 840, 1, 0))).relative_risk_ci is None


def test_a_handful_of_subjects_cannot_pass():
    subjects = np.repeat(np.arange(50), 40)
    figures = compare(Sample(subjects < 3, subjects, np.zeros(2000, dtype=int)), subjects < 3)
    assert figures.untestable
    assert figures.log10_p == 0


def test_shuffles_move_whole_subjects_within_cohorts():
    subjects = np.repeat(np.arange(40), 5)
    cohorts, outcome = subjects // 20, (subjects < 15) | (subjects == 39)
    shuffled = OutcomeShuffler(subjects, cohorts).shuffle(outcome, np.random.default_rng(0))
    assert (shuffled != outcome).any()
    assert set(shuffled.reshape(40, 5).sum(axis=1)) == {0, 5}
    assert [shuffled[:100].sum(), shuffled[100:].sum()] == [75, 5]
