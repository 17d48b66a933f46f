from collections import Counter

import numpy as np
import pytest

from relspace_cli.panels.panel import Panel, cross_count
from relspace_cli.panels.resampling import PanelDesign


def design_of(groups, subjects=None, cohorts=None, readings=None, **roles):
    if readings is None:
        readings = np.random.default_rng(0).normal(size=(len(groups), 6))
    names = tuple(map(str, range(readings.shape[1])))
    return PanelDesign(
        Panel.arrange(names, ("A", "B"), readings, groups, subjects, cohorts, **roles)
    )


def shuffles(design, count=200):
    random = np.random.default_rng(1)
    return np.array([design.shuffled(random) for _ in range(count)])


def test_one_changed_label_leaves_the_other_subjects_free_to_swap():
    subjects = np.repeat(np.arange(60), [2] * 30 + [4] * 30)
    groups = (subjects >= 30).astype(int)
    groups[0] = 1
    design = design_of(groups, subjects)
    assert np.mean(shuffles(design) == design.panel.groups) == pytest.approx(0.5, abs=0.03)


def test_a_run_of_visits_stays_a_run():
    subjects, visit = np.divmod(np.arange(120), 6)
    random = np.random.default_rng(0)
    readings = random.normal(size=(20, 30))[subjects] * (visit[:, None] - 2.5)
    design = design_of((visit < 2).astype(int), subjects, readings=readings)
    in_time = shuffles(design)[:, np.argsort(design.panel.source)].reshape(-1, 6)
    runs = Counter(map(tuple, in_time.tolist()))
    assert set(runs) == {(1, 1, 0, 0, 0, 0), (0, 0, 0, 0, 1, 1)}
    assert min(runs.values()) > 1800


def test_a_subject_on_two_plates_keeps_each_plates_groups_on_that_plate():
    subjects, visit = np.divmod(np.arange(120), 4)
    plates = visit % 2
    groups = (np.random.default_rng(0).random(120) < 0.2 + 0.6 * plates).astype(int)
    design = design_of(groups, subjects, plates)
    for shuffled in shuffles(design, 20):
        assert (
            cross_count(design.panel.cohorts, shuffled, (2, 2))
            == cross_count(plates, groups, (2, 2))
        ).all()


def test_clusters_of_one_group_move_whole():
    clusters = np.repeat(np.arange(20), np.arange(20) % 4 + 1)
    design = design_of(clusters % 2, clusters=clusters)
    panel, random = design.panel, np.random.default_rng(0)
    first = np.unique(panel.clusters, return_index=True)[1][panel.clusters]
    for moved in (
        design.shuffled(random),
        design.folds(panel.groups, 4, random),
        design.draws(random),
    ):
        assert (moved == moved[first]).all()
        assert len(set(moved)) > 1


def test_mixed_clusters_keep_their_numbers_of_cases():
    clusters = np.repeat(np.arange(30), 4)
    groups = (np.arange(120) % 4 < clusters % 5).astype(int)
    design = design_of(groups, clusters=clusters)
    null = shuffles(design)
    for shuffled in null:
        cases = np.bincount(design.panel.clusters, shuffled)
        assert sorted(cases) == sorted(np.bincount(clusters, groups))
    assert null.mean(axis=0) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("role", ["cohorts", "matched"])
def test_matched_pairs_swap_within_and_move_together(role):
    pairs, groups = np.divmod(np.arange(80), 2)
    design = design_of(groups, **{role: pairs})
    panel, random = design.panel, np.random.default_rng(0)
    assert design.matched and design.unit_count == 40
    shuffled = design.shuffled(random)
    assert (np.bincount(panel.strata, shuffled) == 1).all()
    assert (shuffled != panel.groups).any()
    for moved in (design.folds(panel.groups, 5, random), design.draws(random)):
        by_pair = moved[np.argsort(panel.strata)].reshape(40, 2)
        assert (by_pair[:, 0] == by_pair[:, 1]).all()
        assert len(set(moved)) > 1


def test_shuffles_keep_the_groups_link_with_a_covariate():
    random = np.random.default_rng(0)
    age = random.normal(size=200)
    design = design_of((age + random.normal(size=200) > 0).astype(int), covariates=age[:, None])
    panel, null = design.panel, shuffles(design)
    links = np.corrcoef(panel.covariates[:, 0], [panel.groups, *null])[0, 1:]
    assert links[1:].mean() == pytest.approx(links[0], abs=0.03)
    assert np.mean(null != panel.groups) > 0.25


def test_shuffles_do_not_depend_on_the_order_of_the_rows():
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(40), 3)
    columns = {
        "groups": random.integers(2, size=120),
        "subjects": subjects,
        "clusters": subjects // 3,
        "readings": random.integers(2, size=(120, 3)),
        "covariates": random.normal(size=(120, 2)),
    }
    order = random.permutation(120)
    moved = design_of(**{name: values[order] for name, values in columns.items()})
    assert (shuffles(design_of(**columns), 5) == shuffles(moved, 5)).all()
