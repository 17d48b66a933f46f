from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from relspace_cli.config.panel import SmallestConfig
from relspace_cli.panels.classification.evaluation import Splits
from relspace_cli.panels.classifiers.features import ReadingScores
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.smallest.choosing import smallest_panel
from relspace_cli.panels.smallest.forward import ForwardPath, shrinkage
from relspace_cli.runtime.tasks import Runner
from tests.relational.panels import read_rows, recipe_for, write_study


def naive_path(features, groups, steps):
    """Every candidate's discriminant from scratch."""
    parts = [features[groups == group] for group in range(3)]
    means = np.array([part.mean(axis=0) for part in parts])
    covariance = np.mean([np.cov(part.T, ddof=0) for part in parts], axis=0)
    covariance += (
        shrinkage(*features.shape) * covariance.diagonal().mean() * np.eye(len(covariance))
    )

    def error(columns):
        gaps = (means - np.roll(means, 1, axis=0))[:, columns]
        squares = (gaps @ np.linalg.inv(covariance[np.ix_(columns, columns)]) * gaps).sum(axis=1)
        return stats.norm.cdf(-np.sqrt(squares) / 2).sum()

    order = []
    for _ in range(steps):
        left = [column for column in range(features.shape[1]) if column not in order]
        order.append(min(left, key=lambda column: error([*order, column])))
        weights = np.linalg.solve(covariance[np.ix_(order, order)], means[:, order].T)
        yield order, features[:, order] @ weights - (means[:, order].T * weights).sum(axis=0) / 2


@pytest.mark.parametrize("seed", range(3))
def test_the_path_agrees_with_refitting_every_candidate(seed):
    random = np.random.default_rng(seed)
    groups = random.choice(3, 90, p=[0.2, 0.3, 0.5])
    features = random.normal(size=(90, 9)) @ random.normal(size=(9, 9))
    features += random.normal(size=(3, 9))[groups]
    path = ForwardPath.fit(features, groups, 3, 6)
    for order, scores in naive_path(features, groups, 6):
        assert path.order[: len(order)].tolist() == order
        assert path.scores(features)[len(order) - 1] == pytest.approx(scores)
        weights, intercept = path.linear(len(order))
        assert features[:, order] @ weights + intercept == pytest.approx(scores)


def test_log_scores_are_standardised_logs_and_cope_with_odd_columns():
    amounts = np.random.default_rng(0).lognormal(size=60)
    odd = [amounts > 1, np.log(amounts), np.full(60, 3), np.full(60, np.nan), np.zeros(60)]
    readings = np.column_stack([amounts, *odd])
    features = ReadingScores.of_logs(readings).apply(readings)
    expected = stats.zscore(np.column_stack([np.log(amounts), amounts > 1, np.log(amounts)]))
    assert features[:, :3] == pytest.approx(expected, abs=1e-3)
    assert not features[:, 3:].any()


def readings_with_copies(rows, seed=0):
    """Antigens 0 to 4 repeat one strong response, 5 has a weaker one, and the rest none."""
    random, groups = np.random.default_rng(seed), np.arange(rows) % 2
    logs = random.normal(size=(rows, 12))
    logs[:, :5] = logs[:, :5] / 10 + random.normal(1.5 * groups)[:, None]
    logs[:, 5] += 1.2 * groups
    return np.exp(logs + 6), groups


def choose(readings, groups, wreck=False, **settings):
    names = tuple(f"ag{i}" for i in range(readings.shape[1]))
    panel = Panel.arrange(names, ("A", "B"), readings, groups)
    folds = PanelDesign(panel).folds(panel.groups, 5, np.random.default_rng(0))[None]
    if wreck:
        panel = replace(panel, groups=np.where(folds[0] == 0, 1 - panel.groups, panel.groups))
    splits = Splits(PanelDesign(panel), recipe_for(panel), folds, Runner())
    return smallest_panel(splits, SmallestConfig(**settings))


def test_copies_of_an_antigen_add_nothing():
    smallest = choose(*readings_with_copies(800))
    first, second = smallest.model.antigens
    assert first < 5 and second == 5
    best = stats.norm.cdf(np.hypot(1.5, 1.2) / 2)
    assert smallest.nested.balanced_accuracy.value == pytest.approx(best, abs=0.03)
    assert len(choose(*readings_with_copies(200), size=4).model.antigens) == 4


def test_a_fold_chooses_without_its_own_rows():
    readings, groups = readings_with_copies(100)
    real, wrecked = (choose(readings, groups, wreck, tolerance=0).chosen for wreck in (False, True))
    assert real[0].tolist() == wrecked[0].tolist()
    assert [x.tolist() for x in real[1:]] != [x.tolist() for x in wrecked[1:]]


def test_on_noise_the_reported_figure_is_chance_where_the_curves_best_is_not():
    random, reported, best = np.random.default_rng(0), [], []
    for _ in range(30):
        smallest = choose(random.lognormal(size=(40, 60)), np.arange(40) % 2, max_antigens=10)
        reported.append(smallest.nested.balanced_accuracy.value)
        best.append(max(point.balanced_accuracy.value for point in smallest.curve))
    assert np.mean(reported) == pytest.approx(0.5, abs=0.035)
    assert np.mean(best) > np.mean(reported) + 0.05


def test_the_smallest_panel_is_saved_and_needs_only_its_own_antigens(project):
    def table(seed):
        readings, groups = readings_with_copies(300, seed)
        frame = pd.DataFrame(readings.round(2)).add_prefix("ag")
        return frame.assign(subject=range(300), group=np.array(["A", "B"])[groups])

    settings = {"folds": 3, "repeats": 1, "permutations": 19, "baselines": False}
    config = write_study(project, table(0).to_csv(index=False), relational=settings)
    said = project.run("relational-classify", config).stdout
    smallest = project.result("classification.json")["smallest_panel"]
    assert "ag5" in smallest["antigens"] and len(smallest["antigens"]) <= 3
    assert "Smallest panel" in said
    assert len(read_rows(project, "smallest-panel.csv")) == 12

    new = table(1)
    new[smallest["antigens"]].to_csv(project.folder / "new.csv", index=False)
    project.run("predict", "results/study/smallest-panel.json", "new.csv", "--out", "said")
    (answers,) = (project.folder / "said").glob("*predict*.csv")
    accuracy = (pd.read_csv(answers).predicted == new.group).mean()
    assert accuracy == pytest.approx(smallest["balanced_accuracy"], abs=0.07)
