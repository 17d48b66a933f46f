"""Antigen selection, encoding and relational classification as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from relspace_cli.api import inputs
from relspace_cli.config.panel import AntigensConfig, CutoffConfig, RelationalConfig
from relspace_cli.errors import UserError
from relspace_cli.panels.applying import classify
from relspace_cli.panels.calls import BINARY_CUTOFF, Calling, is_binary
from relspace_cli.panels.encoding.codes import encode
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Recipe, fit
from relspace_cli.panels.selection.antigens import frequency_codes, screen
from relspace_cli.panels.settings import make_recipe
from relspace_cli.panels.wording import name_codes
from relspace_cli.runtime.console import warn
from relspace_cli.study.study import Study
from relspace_cli.tables.new_rows import check_scale
from relspace_cli.tables.panel import MAX_GROUPS, antigen_readings

Select = str | int | Sequence[str]
Cutoff = Mapping[str, Any] | None
Codes = Mapping[str, Sequence[str]] | None


class _PanelEstimator(BaseEstimator):
    """Its parameters are keys of the config's `antigens` and `relational` sections."""

    def _prepare(self, X: Any, y: Any) -> tuple[Panel, Recipe, np.ndarray]:
        """The panel, what is settled before it is seen, and the classes."""
        given = {key: value for key, value in self.get_params().items() if value is not None}
        antigens = inputs.section(AntigensConfig, given)
        relational = inputs.section(RelationalConfig, given)
        if antigens.cutoff.method == "controls":
            raise UserError("cutoff: controls are read from files. Give their cut-offs as values.")
        frame = inputs.learning_frame(self, X)
        classes, groups = inputs.class_codes(self, y, frame)
        if len(classes) > MAX_GROUPS:
            raise UserError(f"y has {len(classes):,} groups, and the limit is {MAX_GROUPS}.")
        # In the order of their names, as in the commands, which settles ties the same way.
        readings = _readings(frame, sorted(frame.columns))
        matrix = np.column_stack(list(readings.values()))
        panel = Panel.arrange(tuple(readings), tuple(map(str, classes)), matrix, groups)
        if "cutoff" not in given and _scored(matrix):
            warn("Every antigen is scored 0, 1 or 2, so 1 and 2 are positive. If not, set cutoff.")
            cutoff = CutoffConfig(method="values", values=BINARY_CUTOFF)
            antigens = antigens.model_copy(update={"cutoff": cutoff})
        seed = inputs.seed_of(given.get("random_state", 0))
        return panel, make_recipe(panel, antigens, relational, seed)[1], classes

    def _keep_calling(self, panel: Panel, calling: Calling, antigens: np.ndarray) -> None:
        self.antigens_ = [panel.antigens[i] for i in antigens]
        self.cutoffs_ = dict(zip(self.antigens_, calling.cutoffs[antigens].tolist(), strict=True))
        self._calling = Calling(calling.cutoffs[antigens], calling.fill[antigens])
        self._raw = dict(zip(self.antigens_, ~is_binary(panel.readings[:, antigens]), strict=True))

    def _calls(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        readings = _readings(inputs.new_frame(self, X, self.antigens_), self.antigens_)
        check_scale(readings, self._raw)
        return self._calling.calls(np.column_stack(list(readings.values())))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def _scored(readings: np.ndarray) -> bool:
    """A mixture needs more values than these, and a stray code would not be in every column."""
    return bool(np.isin(readings, (0, 1, 2)).all() and (readings == 2).any(axis=0).all())


def _readings(frame: pd.DataFrame, names: Sequence[str]) -> dict[str, np.ndarray]:
    study = Study.of({name: inputs.as_column(frame[name]) for name in names})
    return antigen_readings(study, study.used, ())


class AntigenSelector(SelectorMixin, _PanelEstimator):
    """Keeps the antigens that tell the groups apart, as `relspace select-antigens` does.

    Parameters
    ----------
    select : "otsu", a count, or a list of names.
    cutoff : how raw readings become calls, as in the config; by default {"method": "mixture"}.

    Attributes
    ----------
    antigens_ : the selected antigens, best first.
    cutoffs_ : their cut-offs, by name.
    scores_ : each column's score, in the order of X.
    threshold_ : Otsu's threshold on the scores; None if they are all equal.
    """

    def __init__(self, *, select: Select = "otsu", cutoff: Cutoff = None) -> None:
        self.select = select
        self.cutoff = cutoff

    def fit(self, X: Any, y: Any) -> Self:
        panel, recipe, _ = self._prepare(X, y)
        screening = screen(panel, panel.rows, panel.groups, recipe.rule, recipe.choice)
        self._keep_calling(panel, screening.calling, screening.selected)
        scores = dict(zip(panel.antigens, screening.scores, strict=True))
        self.scores_ = np.array([scores[name] for name in inputs.feature_names(self)])
        self.threshold_ = screening.threshold
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The readings of the selected antigens, in the order that they had in `fit`."""
        names = self.get_feature_names_out()
        return np.column_stack(list(_readings(inputs.new_frame(self, X, names), names).values()))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(inputs.feature_names(self), self.antigens_)


class CodeEncoder(TransformerMixin, _PanelEstimator):
    """Turns each row's responses into binary codes, as `relspace encode` does.

    Parameters
    ----------
    codes : each code's antigens, most significant first. By default, two frequency orders of
        the best `max_antigens` of the antigens that `select` gives.
    select, cutoff : as in `AntigenSelector`.

    Attributes
    ----------
    codes_ : each code's antigens.
    antigens_, cutoffs_ : the antigens that the codes use, and their cut-offs.
    """

    def __init__(
        self,
        *,
        codes: Codes = None,
        select: Select = "otsu",
        max_antigens: int = 7,
        cutoff: Cutoff = None,
    ) -> None:
        self.codes = codes
        self.select = select
        self.max_antigens = max_antigens
        self.cutoff = cutoff

    def fit(self, X: Any, y: Any) -> Self:
        panel, recipe, _ = self._prepare(X, y)
        screening = screen(panel, panel.rows, panel.groups, recipe.rule, recipe.choice)
        antigens = recipe.principal(screening)
        self._keep_calling(panel, screening.calling, antigens)
        codes = recipe.codes or frequency_codes(screening, antigens)
        self.codes_ = name_codes(panel, codes, recipe.settings.codes)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column of whole numbers for each code."""
        calls = self._calls(X)
        return encode(calls, [tuple(map(self.antigens_.index, x)) for x in self.codes_.values()])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.codes_), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


class RelationalClassifier(ClassifierMixin, _PanelEstimator):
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
