from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from relspace_cli.panels.classification.comparison import run_baselines, wanted_baselines
from relspace_cli.panels.classification.evaluation import hold_out
from relspace_cli.panels.classification.permutation import against_chance
from relspace_cli.panels.panel import cross_count
from relspace_cli.panels.pipeline import Learning
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.runtime.tasks import Runner
from tests.relational.panels import recipe_for, synthetic


def test_folds_keep_subjects_whole_and_spread_each_group_of_each_cohort():
    panel = synthetic(samples=4, cohorts=2)
    design = PanelDesign(panel)
    folds = design.folds(panel.groups, 5, np.random.default_rng(0))
    assert (folds == folds[design.starts][panel.subjects]).all()
    cells = (panel.cohorts * 3 + panel.groups)[design.starts]
    assert np.ptp(cross_count(cells, folds[design.starts], (6, 5)), axis=1).max() <= 1


def test_shuffles_move_whole_subjects_within_their_cohort():
    panel = synthetic(samples=4, cohorts=3)
    design = PanelDesign(panel)
    groups = design.shuffled(np.random.default_rng(0))
    assert (groups == groups[design.starts][panel.subjects]).all()
    assert np.mean(groups != panel.groups) > 0.3
    cohorts = panel.cohorts[design.starts]
    before, after = (cross_count(cohorts, g[design.starts], (3, 3)) for g in (panel.groups, groups))
    assert (before == after).all()


@pytest.mark.parametrize("method", ["sorted-pairs", "all-pairs"])
def test_a_model_knows_nothing_of_its_held_out_rows(method):
    panel = synthetic(raw=True, samples=2, subjects=90)
    panel.readings[::7, ::2] = np.nan
    new = panel.subjects % 3 == 0
    groups = panel.groups.copy()
    groups[new] = groups[new][::-1]
    wrecked = replace(panel, readings=np.where(new[:, None], 1e6, panel.readings), groups=groups)

    def probabilities(seen, rows):
        recipe = recipe_for(seen, method=method)
        learning = Learning(PanelDesign(seen), np.flatnonzero(rows), seen.groups, recipe, Runner())
        return learning.calibrated(learning.fit(method)).probabilities(panel, panel.rows)

    assert (probabilities(panel, ~new) == probabilities(wrecked, ~new)).all()
    assert (probabilities(panel, panel.rows >= 0) != probabilities(wrecked, panel.rows >= 0)).any()


def test_small_panels_are_cross_validated_repeatedly():
    panel = synthetic(raw=True, subjects=45, samples=2)
    real = hold_out(PanelDesign(panel), recipe_for(panel, folds=3), Runner())
    assert len({tuple(folds) for folds in real.folds}) == 5
    assert (real.folds == real.folds[:, PanelDesign(panel).starts[panel.subjects]]).all()
    assert real.probabilities.sum(axis=1) == pytest.approx(1)
    assert (real.predicted == (real.probabilities / np.bincount(panel.groups)).argmax(axis=1)).all()
    assert real.score.balanced == pytest.approx(
        balanced_accuracy_score(panel.groups, real.predicted)
    )


def test_a_baseline_depends_neither_on_held_out_groups_nor_on_the_other_baselines():
    panel = synthetic(subjects=60, cohorts=2)
    recipe = recipe_for(panel, folds=2, method="sorted-pairs")
    held_out, wanted = hold_out(PanelDesign(panel), recipe, Runner()), wanted_baselines(recipe)
    new = held_out.folds[0] == 0
    relabelled = replace(panel, groups=np.where(new, (panel.groups + 1) % 3, panel.groups))
    first, second = (
        {
            x.name: x.predicted
            for x in run_baselines(PanelDesign(p), recipe, held_out, names, None, Runner())
        }
        for p, names in ((panel, wanted), (relabelled, wanted[::-1]))
    )
    assert len(first) == 17
    for name in first:
        assert (first[name][new] == second[name][new]).all(), name


@pytest.mark.parametrize("method", ["sorted-pairs", "all-pairs"])
@pytest.mark.parametrize("design", [{}, {"samples": 4, "subjects": 50}, {"cohorts": 3}])
def test_noise_does_not_beat_chance(design, method):
    p_values, excess = [], []
    for seed in range(25):
        panel = synthetic(planted=False, seed=seed, **{"subjects": 90, **design})
        recipe = recipe_for(
            panel,
            seed=seed,
            method=method,
            folds=3,
            repeats=1,
            permutations=19,
            stop_after=3,
            max_antigens=4,
        )
        real = hold_out(PanelDesign(panel), recipe, Runner())
        chance = against_chance(PanelDesign(panel), recipe, real, Runner())
        p_values.append(chance.p_value)
        excess.append(real.score.balanced - np.mean(chance.null[:3]))
    assert sum(p <= 0.05 for p in p_values) <= 4
    assert abs(np.mean(excess)) < 0.04


@pytest.mark.parametrize("method", ["sorted-pairs", "all-pairs"])
def test_stopping_early_gives_the_share_of_the_shuffles_run_at_any_number_of_cores(method):
    panel = synthetic(planted=False, subjects=60)
    design, settings = (
        PanelDesign(panel),
        {"folds": 3, "permutations": 60, "max_antigens": 3, "method": method},
    )
    real = hold_out(design, recipe_for(panel, **settings), Runner())
    whole = against_chance(design, recipe_for(panel, stop_after=None, **settings), real, Runner())
    as_good = np.array(whole.null) >= whole.observed
    assert whole.p_value == (1 + as_good.sum()) / 61
    rounds = np.flatnonzero(as_good)[2] + 1
    for jobs in (1, 3):
        early = against_chance(
            design, recipe_for(panel, stop_after=3, **settings), real, Runner(jobs)
        )
        assert (early.null, early.p_value) == (whole.null[:rounds], 3 / rounds)


def test_a_group_that_was_sampled_more_often_must_also_pass_on_one_row_each():
    panel = synthetic(planted=False, subjects=60, samples=6, raw=True, seed=3)
    first = np.diff(panel.subjects, prepend=-1) > 0
    settings = {"method": "all-pairs", "folds": 3, "permutations": 40, "stop_after": None}
    for keep, stricter in (
        (panel.rows, False),
        (np.flatnonzero(first | (panel.groups == 0)), True),
    ):
        design = PanelDesign(panel.take(keep))
        recipe = recipe_for(design.panel, **settings)
        real = hold_out(design, recipe, Runner())
        chance = against_chance(design, recipe, real, Runner())
        on_all_rows = np.array(chance.null) >= chance.observed
        assert (np.array(chance.matches) >= on_all_rows).all()
        assert (sum(chance.matches) > on_all_rows.sum()) == stricter
