"""Relational classification as a scikit-learn estimator."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from threadpoolctl import threadpool_limits

from relspace_cli.api import inputs
from relspace_cli.api.panel_base import Codes, Cutoff, PanelEstimator, Select
from relspace_cli.panels.applying import classify
from relspace_cli.panels.pipeline import fit
from relspace_cli.panels.wording import name_codes


class RelationalClassifier(ClassifierMixin, PanelEstimator):
    """Classifies in relational space, as `relspace relational-classify` does.

    `fit` learns the cut-offs, the antigens and the codes, so cross-validation covers them all.

    Parameters
    ----------
    select, cutoff : as in `AntigenSelector`.
    random_state, n_jobs : the seed, and the cores to use. Results do not depend on the latter.

    The others are the keys of the config's `relational` section, with the same defaults.

    Attributes
    ----------
    antigens_, cutoffs_ : the antigens that the classifier reads, and their cut-offs.
    codes_ : each code's antigens, most significant first; empty for all-pairs.
    """

    def __init__(
        self,
        *,
        method: str = "sorted-pairs",
        codes: Codes = None,
        select: Select = "otsu",
        max_antigens: int = 7,
        cutoff: Cutoff = None,
        code_count: int = 2,
        search: str = "greedy",
        max_ties: int = 8,
        classifier: str = "knn",
        neighbours: int = 3,
        svm: Mapping[str, Any] | None = None,
        naive_bayes: Mapping[str, Any] | None = None,
        c45: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.codes = codes
        self.select = select
        self.max_antigens = max_antigens
        self.cutoff = cutoff
        self.code_count = code_count
        self.search = search
        self.max_ties = max_ties
        self.classifier = classifier
        self.neighbours = neighbours
        self.svm = svm
        self.naive_bayes = naive_bayes
        self.c45 = c45
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        panel, recipe, self.classes_ = self._prepare(X, y)
        model = fit(panel, panel.rows, panel.groups, recipe, inputs.runner_of(self.n_jobs))
        self._keep_calling(panel, model.screening.calling, model.antigens)
        self.codes_ = name_codes(panel, model.codes, recipe.settings.codes)
        self._classifier = model.classifier
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's group. A missing reading takes its antigen's commoner call."""
        calls, runner = self._calls(X), inputs.runner_of(self.n_jobs)
        # Otherwise each task of all-pairs would ask BLAS for every core.
        with threadpool_limits(1) if runner.jobs > 1 else nullcontext():
            return self.classes_[classify(self._classifier, calls, runner)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs: a feature is one bit
        return tags
