import numpy as np

from relspace_cli.panels.classifiers import all_pairs
from relspace_cli.panels.classifiers.all_pairs import RIDGE, AllPairs
from relspace_cli.panels.encoding.codes import Tally
from relspace_cli.runtime.tasks import Runner
from tests.relational.panels import synthetic


def similarities(model, calls):
    return np.exp(-((calls[:, None] != calls) @ model._relevance) / 2) + 1


def strain(model, calls, groups, weights):
    labels = np.eye(3)[groups]
    stiffness = similarities(model, calls) + np.diag(RIDGE / weights)
    return np.trace(labels.T @ np.linalg.solve(stiffness, labels))


def joins(model, calls, groups, new):
    """The group that leaves the least strain, found by trying each."""
    everyone, weights = np.vstack([calls, new]), np.append(model.row_weights[groups], 1)
    return np.argmin([strain(model, everyone, np.append(groups, g), weights) for g in range(3)])


def test_a_subject_joins_the_group_that_it_strains_least():
    panel = synthetic(subjects=60, antigens=6, seed=4)
    calls, groups = panel.readings > 0, panel.groups
    model = AllPairs(Tally.of(calls, groups, 3))
    new = np.random.default_rng(0).random((25, 6)) < 0.4
    assert model.predict(new).tolist() == [joins(model, calls, groups, row) for row in new]

    confusion = np.zeros((3, 3), int)
    for i, row in enumerate(calls):
        confusion[groups[i], joins(model, np.delete(calls, i, 0), np.delete(groups, i), row)] += 1
    assert (model.left_out(Runner()) == confusion).all()


def test_landmarks_give_nearly_the_exact_answers(monkeypatch):
    panel = synthetic(subjects=600, seed=1)
    calls = panel.readings > 0
    tally = Tally.of(calls, panel.groups, 3)
    exact, left_out = AllPairs(tally).predict(calls), AllPairs(tally).left_out(Runner())
    monkeypatch.setattr(all_pairs, "MAX_EXACT", 300)
    monkeypatch.setattr(all_pairs, "LANDMARKS", 300)
    monkeypatch.setattr(all_pairs, "_BLOCK", 100)
    assert np.mean(AllPairs(tally).predict(calls) == exact) > 0.95
    assert abs(AllPairs(tally).left_out(Runner()) - left_out).sum() < 40


def test_a_group_without_training_rows_is_never_chosen():
    calls = np.random.default_rng(0).random((30, 5)) < 0.5
    model = AllPairs(Tally.of(calls, 2 * calls[:, 0], 3))
    assert model.predict(calls).tolist() == (2 * calls[:, 0]).tolist()
