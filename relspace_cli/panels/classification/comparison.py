"""The relational classifier beside other methods, with the uncertainty of each figure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.panel import BayesConfig
from relspace_cli.panels.classification.evaluation import Evaluation, Score
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.panel import cross_count
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

OURS = "relational"
BOOTSTRAPS = 2000
BAYES_BINS = (2, 4, 8, 16, 32, 64, 128)
MAX_BAYES_WORK = 4_000_000  # distinct cases times rows; the curve takes a few seconds at this


@dataclass(frozen=True, eq=False)
class Method:
    """One method's held-out result."""

    name: str
    predicted: np.ndarray
    score: Score
    resampled: np.ndarray  # its balanced accuracy as subjects are redrawn, alike for all methods

    @property
    def interval(self) -> list[float]:
        return np.quantile(self.resampled, [0.025, 0.975]).tolist()

    def lead_over(self, other: "Method", comparisons: int = 1) -> list[float]:
        """A 95% interval for the difference, wide enough for this many comparisons at once."""
        tail = 0.025 / comparisons
        return np.quantile(self.resampled - other.resampled, [tail, 1 - tail]).tolist()


@dataclass(frozen=True)
class BayesCurve:
    """The paper's Figure 9, by its own protocol."""

    accuracy: Mapping[int, float]  # by number of bins
    neighbours: int
    knn_accuracy: float


def compare(evaluation: Evaluation, runner: Runner) -> list[Method]:
    """The relational classifier, then the baselines. None without held-out folds."""
    if not (evaluation.held_out and evaluation.recipe.settings.baselines):
        return own_result(evaluation)
    from relspace_cli.panels.classifiers.baselines import run_baselines  # scikit-learn loads slowly

    baselines = run_baselines(evaluation.design, evaluation.recipe, evaluation.held_out, runner)
    return _methods(evaluation, {OURS: evaluation.held_out.predicted, **baselines})


def own_result(evaluation: Evaluation) -> list[Method]:
    return (
        _methods(evaluation, {OURS: evaluation.held_out.predicted}) if evaluation.held_out else []
    )


def _methods(evaluation: Evaluation, predictions: Mapping[str, np.ndarray]) -> list[Method]:
    panel, random = evaluation.panel, generator(evaluation.recipe.seed, "accuracy intervals")
    draws = np.empty((BOOTSTRAPS, panel.subject_count), np.float32)
    for draw in draws:
        draw[:] = evaluation.design.draws(random)

    def rows_found(predicted: np.ndarray) -> np.ndarray:
        hit, shape = predicted == panel.groups, (panel.subject_count, panel.group_count)
        counts = cross_count(panel.subjects[hit], panel.groups[hit], shape)
        return (draws @ counts.astype(np.float32)).astype(float)

    sizes = rows_found(panel.groups)
    return [
        Method(
            name,
            predicted,
            Score.of(panel.groups, predicted, panel.group_count),
            (rows_found(predicted) / np.maximum(sizes, 1)).sum(axis=1) / (sizes > 0).sum(axis=1),
        )
        for name, predicted in predictions.items()
    ]


def bayes_by_bins(evaluation: Evaluation) -> BayesCurve | None:
    """None without every baseline or a relational space, or if it would be slow."""
    space, settings = evaluation.model.classifier, evaluation.recipe.settings
    if not (settings.baselines is True and isinstance(space, SortedPairs)):
        return None
    if np.count_nonzero(space.tally.counts) * len(evaluation.panel.groups) > MAX_BAYES_WORK:
        return None

    def accuracy(**changes: object) -> float:
        changed = replace(space, settings=settings.model_copy(update=changes))
        return Score(changed.left_out(Runner())).accuracy

    values = 2 ** max(map(len, space.codes))
    curve = {
        bins: accuracy(classifier="naive-bayes", naive_bayes=BayesConfig(bins=bins))
        for bins in BAYES_BINS
        if bins <= values
    }
    return BayesCurve(curve, settings.neighbours, accuracy(classifier="knn"))
