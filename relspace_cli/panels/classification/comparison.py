"""The classifier beside others on the same folds, and beside what needs no antibodies at all."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.config.panel import BayesConfig
from relspace_cli.panels.classification.evaluation import HeldOut, Splits
from relspace_cli.panels.classification.missingness import Missingness
from relspace_cli.panels.classification.performance import (
    Score,
    auc,
    balanced_accuracy,
    held_out_units,
)
from relspace_cli.panels.classifiers.calibration import softmax
from relspace_cli.panels.classifiers.classifier import Majority, classifier_named
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.panel import cross_count
from relspace_cli.panels.pipeline import Learning, Recipe
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.performance import Estimate

BAYES_BINS = (2, 4, 8, 16, 32, 64, 128)
MAX_BAYES_WORK = 4_000_000  # distinct cases times rows; the curve takes a few seconds at this


@dataclass(frozen=True, eq=False)
class Method:
    """One method's held-out result."""

    name: str
    predicted: np.ndarray
    score: Score
    balanced: Estimate
    auc: Estimate

    @classmethod
    def of(
        cls, name: str, predicted: np.ndarray, ranking: np.ndarray, design: PanelDesign
    ) -> "Method":
        groups, units = design.panel.groups, held_out_units(design)
        score = Score.of(groups, predicted, design.panel.group_count)
        balanced = balanced_accuracy(groups, predicted, units)
        return cls(name, predicted, score, balanced, auc(groups, ranking, units))


@dataclass(frozen=True)
class BayesCurve:
    """The paper's Figure 9, by its own protocol."""

    accuracy: Mapping[int, float]  # by number of bins
    neighbours: int
    knn_accuracy: float


@dataclass(frozen=True, eq=False)
class _Comparison:
    splits: Splits
    held_out: HeldOut
    missingness: Missingness | None


def wanted_baselines(recipe: Recipe) -> list[str]:
    """The classifiers among them, in the catalogue's order."""
    method, wanted = recipe.settings.method, recipe.settings.baselines
    usual = ("always", "paper") if method == "sorted-pairs" else ("always",)
    return [
        name
        for name, entry in CLASSIFIERS.items()
        if name != method
        and (entry.compared in usual if wanted is True else name in (wanted or ()))
    ]


def run_baselines(
    design: PanelDesign,
    recipe: Recipe,
    held_out: HeldOut,
    classifiers: Sequence[str],
    missingness: Missingness | None,
    runner: Runner,
) -> list[Method]:
    splits = Splits(design, recipe, held_out.folds, runner)
    names = [*_without_antibodies(design, missingness), *classifiers]
    # The slow ones come last in the catalogue. Starting with them leaves no core idle at the end.
    tasks = list(itertools.product(names[::-1], splits.numbers))
    with warnings.catch_warnings():  # few distinct patterns in many groups are still groups
        warnings.filterwarnings("ignore", "The number of unique classes")
        results = runner.map(_fold, _Comparison(splits, held_out, missingness), tasks, "Baselines")
    methods, scores = [], dict(zip(tasks, results, strict=True))
    for name in names:
        mean = splits.gathered([softmax(scores[name, x]) for x in splits.numbers]).mean(axis=0)
        methods.append(Method.of(name, mean.argmax(axis=1), mean, design))
    return methods


def _without_antibodies(design: PanelDesign, missingness: Missingness | None) -> list[str]:
    """The baselines that read something else, or something more."""
    names = ["majority"]
    if design.panel.cohort_count > 1 and not design.matched:
        names.append("cohort")
    if design.panel.covariates.size:
        names += ["covariates", "antigens_and_covariates"]
    return [*names, "missingness"] if missingness else names


def _fold(comparison: _Comparison, task: tuple[str, int]) -> np.ndarray:
    """One baseline's scores for the rows that one split holds out."""
    name, split = task
    learning, new = comparison.splits.learning(split), comparison.splits.new_rows(split)
    panel = learning.panel
    learning.use(
        CLASSIFIERS[learning.recipe.settings.method].reads, comparison.held_out.learned[split]
    )
    if name in CLASSIFIERS:
        return learning.scores(learning.fit(name), new)
    if name == "majority":
        return Majority.fit(learning.training(name, panel.groups)).scores(panel.groups[new])
    if name == "cohort":
        return _cohort_alone(learning)[panel.cohorts[new]]
    if name == "missingness":
        assert comparison.missingness
        terms = 2.0 * comparison.missingness.absent
    else:
        terms = _covariate_terms(learning, with_antigens=name == "antigens_and_covariates")
    logistic = classifier_named("logistic_regression").fit(learning.training(name, terms))
    return logistic.scores(terms[new])


def _cohort_alone(learning: Learning) -> np.ndarray:
    """[cohort, group]: the log share of each group's training rows that is in the cohort."""
    panel, rows = learning.panel, learning.rows
    shape = panel.cohort_count, panel.group_count
    counts = cross_count(panel.cohorts[rows], learning.groups[rows], shape)
    return np.log(counts / np.maximum(counts.sum(axis=0), 1) + 1e-9)


def _covariate_terms(learning: Learning, with_antigens: bool) -> np.ndarray:
    """[row, term], standardised on the training rows."""
    covariates = learning.panel.covariates
    known = covariates[learning.rows]
    spread = known.std(axis=0)
    terms = (covariates - known.mean(axis=0)) / np.where(spread > 1e-9, spread, 1)
    if not with_antigens:
        return terms
    readings = learning.features("readings")
    # As much variance as all the antigens together, or their penalty would swamp them.
    return np.hstack([readings, np.sqrt(max(readings.shape[1] / terms.shape[1], 1)) * terms])


def bayes_by_bins(space: SortedPairs) -> BayesCurve | None:
    """None if it would be slow."""
    if np.count_nonzero(space.counts) * space.counts.sum() > MAX_BAYES_WORK:
        return None

    def accuracy(**changes: object) -> float:
        changed = replace(space, settings=space.settings.model_copy(update=changes))
        return Score(changed.left_out(Runner())).accuracy

    values = 2 ** max(map(len, space.codes))
    curve = {
        bins: accuracy(classifier="naive-bayes", naive_bayes=BayesConfig(bins=bins))
        for bins in BAYES_BINS
        if bins <= values
    }
    return BayesCurve(curve, space.settings.neighbours, accuracy(classifier="knn"))
