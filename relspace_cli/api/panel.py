"""Classification of a panel as a scikit-learn estimator."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from relspace_cli import __version__
from relspace_cli.api import inputs
from relspace_cli.api.panel_base import (
    Codes,
    Cutoff,
    PanelEstimator,
    Select,
    named_cutoffs,
    named_readings,
)
from relspace_cli.commands.classifier_file import StoredClassifier
from relspace_cli.commands.stored import as_result, read_json
from relspace_cli.errors import UserError
from relspace_cli.panels.applying import score_rows
from relspace_cli.panels.classification.running import learn_from_all
from relspace_cli.panels.saving import classifier_document
from relspace_cli.panels.setup import require_groups
from relspace_cli.results.folder import FORMAT, json_bytes, publish
from relspace_cli.tables.new_rows import check_scale

FILE = "classifier.json"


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
        setup, classes = self._setup(X, y, subjects, cohorts, clusters)
        panel, recipe = setup.panel, setup.recipe
        require_groups(panel, subjects=1)
        with self._blas():
            learning, model, _ = learn_from_all(panel, recipe, inputs.runner_of(self.n_jobs))
        unjudged = {"verdict": "It was fitted in Python, and has no held-out figures."}
        outcome = getattr(y, "name", None)
        data = {
            "path": "X",
            "outcome": outcome if isinstance(outcome, str) else "y",
            "subject": None,
        }
        document = {
            "format": FORMAT,
            **classifier_document(model, learning.panel, recipe, self.missing, unjudged),
            "classes": classes.tolist(),
            "columns": inputs.feature_names(self),
            "version": __version__,
            "data_sha256": hashlib.sha256(panel.readings.tobytes()).hexdigest(),
            "config": {"data": data},
        }
        self._adopt(document, StoredClassifier.model_validate(document))
        self.classes_ = classes  # with the type of y
        self.cutoffs_ = named_cutoffs(panel, learning.screening.calling, model.antigens)
        return self

    def save(self, folder: str | Path) -> None:
        """Write classifier.json there, for `load` and for `relspace predict`."""
        check_is_fitted(self)
        publish(Path(folder), {FILE: json_bytes(self._document)})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """The fitted classifier in a file of the commands or of `save`, or in its folder.

        Of the parameters, only `method` and `missing` are restored.
        """
        path = Path(path, FILE) if Path(path).is_dir() else Path(path)
        document = read_json(path)
        saved = as_result(document, StoredClassifier, "relational-classify", path)
        estimator = cls(method=saved.settings.method, missing=saved.missing)
        estimator._adopt(document, saved)
        estimator.cutoffs_ = {x.name: x.cutoff for x in saved.antigens if x.cutoff is not None}
        columns = list(saved.columns or estimator.antigens_)
        estimator.n_features_in_ = len(columns)
        if columns != inputs.feature_names(estimator):  # or it was fitted to an array
            estimator.feature_names_in_ = np.array(columns, object)
        return estimator

    def _adopt(self, document: dict[str, Any], saved: StoredClassifier) -> None:
        self._document, self._saved = document, saved
        self.classes_ = np.array(saved.classes or saved.groups)
        self.method_, self.codes_ = saved.settings.method, saved.codes
        self.antigens_ = [antigen.name for antigen in saved.antigens]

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
        if not (calibration := self._saved.classifier.calibration):
            raise UserError("this classifier was saved without probabilities. Learn it again.")
        return calibration.probabilities(scores)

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
        saved, matrix = self._saved, np.column_stack(list(readings.values()))
        check_scale(readings, {antigen.name: antigen.raw for antigen in saved.antigens})
        saved.check_scale(matrix)
        with self._blas():
            return score_rows(
                saved.features, saved.classifier, matrix, inputs.runner_of(self.n_jobs)
            )

    def _blas(self) -> Any:
        """Otherwise each task would ask BLAS for every core."""
        return threadpool_limits(1) if inputs.runner_of(self.n_jobs).jobs > 1 else nullcontext()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, if a feature is one bit
        return tags
