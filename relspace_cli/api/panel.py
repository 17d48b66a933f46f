"""Classification of a panel as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Bunch, Tags
from threadpoolctl import threadpool_limits

from relspace_cli.api import inputs
from relspace_cli.api.panel_base import Codes, Cutoff, PanelEstimator, Select, named_readings
from relspace_cli.panels.applying import score_rows
from relspace_cli.panels.classification.running import learn_from_all
from relspace_cli.panels.scale import Span, require_same_scale
from relspace_cli.panels.setup import require_groups
from relspace_cli.panels.wording import name_codes
from relspace_cli.tables.new_rows import check_scale


class RelationalClassifier(ClassifierMixin, PanelEstimator):
    """Classifies a panel as `relspace relational-classify` does.

    `fit` learns the scores or cut-offs, the antigens, the codes and the probabilities, so
    cross-validation covers them all. `evaluate` gives the command's whole evidence.

    Parameters
    ----------
    method : "all-pairs", "sorted-pairs", or a baseline such as "elastic_net". "auto" is all-pairs,
        unless one of the parameters from `codes` to `c45` is set, which belong to sorted-pairs.
    select, cutoff : as in `AntigenSelector`.
    random_state, n_jobs : the seed, and the cores to use. Results do not depend on the latter.

    The others are keys of the config's `antigens` and `relational` sections. None stands for the
    default there.

    Attributes
    ----------
    method_ : the method that was used.
    antigens_, cutoffs_ : the antigens that it reads, and their cut-offs, which only calls need.
    codes_ : each code's antigens, most significant first; empty unless it reads codes.
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        select: Select = "otsu",
        cutoff: Cutoff = None,
        missing: str = "impute",
        codes: Codes = None,
        max_antigens: int | None = None,
        code_count: int | None = None,
        search: str | None = None,
        max_ties: int | None = None,
        classifier: str | None = None,
        neighbours: int | None = None,
        svm: Mapping[str, Any] | None = None,
        naive_bayes: Mapping[str, Any] | None = None,
        c45: Mapping[str, Any] | None = None,
        folds: int | None = None,
        repeats: int | str = "auto",
        permutations: int | None = None,
        specificity: float = 0.9,
        baselines: bool | Sequence[str] = True,
        smallest: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.select = select
        self.cutoff = cutoff
        self.missing = missing
        self.codes = codes
        self.max_antigens = max_antigens
        self.code_count = code_count
        self.search = search
        self.max_ties = max_ties
        self.classifier = classifier
        self.neighbours = neighbours
        self.svm = svm
        self.naive_bayes = naive_bayes
        self.c45 = c45
        self.folds = folds
        self.repeats = repeats
        self.permutations = permutations
        self.specificity = specificity
        self.baselines = baselines
        self.smallest = smallest
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, subjects: Any = None, cohorts: Any = None, clusters: Any = None
    ) -> Self:
        """Name each row's subject if some have several, or the probabilities will be too sure."""
        setup, self.classes_ = self._setup(X, y, subjects, cohorts, clusters)
        panel, recipe = setup.panel, setup.recipe
        require_groups(panel, subjects=1)
        with self._blas():
            learning, model, _ = learn_from_all(panel, recipe, inputs.runner_of(self.n_jobs))
        self._keep_calling(panel, learning.screening.calling, model.antigens)
        self.method_, self.codes_ = (
            model.method,
            name_codes(panel, model.codes, recipe.settings.codes),
        )
        self._features, self._classifier = model.inputs.features, model.classifier
        columns = zip(self.antigens_, learning.panel.readings.T[model.antigens], strict=True)
        self._spans = {name: Span.of(values) for name, values in columns if self._raw[name]}
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's group: the one whose probability most exceeds its share of the training rows.

        So a small group is found as often as a large one. A missing reading takes its antigen's
        mean score, or its commoner call.
        """
        scores = self._scores(X)
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities of `classes_`, where the groups are as common as in `fit`."""
        scores = self._scores(X)
        assert self._classifier.calibration
        return self._classifier.calibration.probabilities(scores)

    def evaluate(
        self,
        X: Any,
        y: Any,
        subjects: Any = None,
        cohorts: Any = None,
        clusters: Any = None,
        covariates: Any = None,
    ) -> Bunch:
        """Cross-validate, run the baselines and test against chance. The estimator is unchanged.

        The result has the fields of classification.json, such as `verdict`, `balanced_accuracy`,
        `auc`, `p_value` and `smallest_panel`, and `predictions`: a data frame like predictions.csv.
        """
        from relspace_cli.panels.classification.analysis import classify, predictions  # and figures

        setup, _ = clone(self)._setup(X, y, subjects, cohorts, clusters, covariates)
        sites = inputs.label_column(np.zeros(len(X)) if cohorts is None else cohorts, "cohorts", X)
        with self._blas():
            found = classify(setup, sites, inputs.runner_of(self.n_jobs))
        held_out = found.evaluation.held_out and pd.DataFrame(predictions(found, setup.table_rows))
        return Bunch(**found.document, predictions=held_out)

    def _scores(self, X: Any) -> np.ndarray:
        frame = inputs.new_frame(self, X, getattr(self, "antigens_", ()))
        readings = named_readings(frame, self.antigens_)
        check_scale(readings, self._raw)
        matrix = np.column_stack(list(readings.values()))
        require_same_scale(
            list(self._spans), list(self._spans.values()), matrix[:, list(self._raw.values())]
        )
        with self._blas():
            return score_rows(
                self._features, self._classifier, matrix, inputs.runner_of(self.n_jobs)
            )

    def _blas(self) -> Any:
        """Otherwise each task would ask BLAS for every core."""
        return threadpool_limits(1) if inputs.runner_of(self.n_jobs).jobs > 1 else nullcontext()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, if a feature is one bit
        return tags
