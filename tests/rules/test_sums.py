import numpy as np
import pytest

from relspace_cli.stats.sums import cross_sums, group_sums


@pytest.mark.parametrize("run", [1, 5, 40, 5000])
@pytest.mark.parametrize("kind", [float, bool])
def test_group_sums_are_those_of_bincount_in_any_order(run, kind):
    rng = np.random.default_rng(run)
    groups = np.repeat(rng.integers(9, size=5000), run)[:5000]
    values = rng.integers(3, size=5000).astype(kind)
    assert np.array_equal(group_sums(groups, values), np.bincount(groups, values))


@pytest.mark.parametrize("width", [3, 400])
def test_cross_sums_are_the_same_dense_or_sparse(width):
    rng = np.random.default_rng(width)
    first, second, values = (
        rng.integers(50, size=500),
        rng.integers(width, size=500),
        rng.random(500),
    )
    expected = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(expected, (first, second), values)
    found = cross_sums(first, second, values)
    assert isinstance(found, np.ndarray) == (width == 3)
    assert found**2 @ np.eye(expected.shape[1]) == pytest.approx(expected**2)
