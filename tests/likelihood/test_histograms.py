"""The histograms of the likelihood search, against sums taken row by row."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.kernels.climbing import extend
from relspace_cli.rules.likelihood.loading import loaded, workspace
from relspace_cli.rules.likelihood.search import THOROUGH, best_box
from relspace_cli.rules.likelihood.settings import first_objective
from tests.rules.naive import random_study, with_events


def bootstrapped(rows, variables):
    """Enough rows and axes for several blocks of each."""
    rng = np.random.default_rng(0)
    study = with_events(*random_study(rng, rows, variables=variables))
    return replace(first_objective(study, RulesConfig()), copies=rng.poisson(1, rows))


@pytest.mark.parametrize("axes", [slice(None), slice(1, None, 7)])
def test_a_histogram_is_right_and_the_same_whichever_came_before(axes):
    objective = bootstrapped(2500, 45)
    space, binned = objective.space, objective.space.binned
    layout = space.layout_of(np.arange(len(space.axes))[axes])
    target, work = loaded(objective, layout)
    for half in (x for axis in range(0, len(space.axes), 4) for x in space.halves(axis)):
        box, fresh = np.full((1, 2, 1 + space.max_levels), -1), workspace(objective, layout)
        box[0, 0, :3] = half
        for room in (work, fresh):
            extend(binned, target, room, box.copy(), np.empty(1))
        assert (work.histogram == fresh.histogram).all()
        inside = space.inside(space.unbinned(box[0]))
        naive = np.zeros_like(work.histogram)
        for axis, start in zip(layout.axes, layout.starts, strict=False):
            np.add.at(naive, start + binned.bin[axis, inside], objective.sums[inside])
        assert abs(work.histogram - naive).max() == approx(0, abs=1e-8)


def test_a_search_on_threads_finds_the_same():
    objective = bootstrapped(6000, 90)
    one, several = (best_box(objective, THOROUGH, jobs=jobs) for jobs in (1, 3))
    np.testing.assert_equal(one, several)
