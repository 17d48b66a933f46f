"""Antigen selection and encoding as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from relspace_cli.api import inputs
from relspace_cli.api.panel_base import (
    Codes,
    Cutoff,
    PanelEstimator,
    Select,
    named_cutoffs,
    named_readings,
)
from relspace_cli.config.panel import AntigensConfig
from relspace_cli.panels.calls import is_binary
from relspace_cli.panels.encoding.codes import encode
from relspace_cli.panels.selection.antigens import frequency_codes, screen
from relspace_cli.panels.selection.document import document
from relspace_cli.panels.selection.selection import select_antigens
from relspace_cli.panels.selection.tables import ANTIGENS, EFFECTS
from relspace_cli.panels.wording import name_codes
from relspace_cli.tables.new_rows import check_scale


class AntigenSelector(SelectorMixin, PanelEstimator):
    """Keeps the antigens that tell the groups apart, as `relspace select-antigens` does.

    Parameters
    ----------
    select : "otsu", a count, or a list of names.
    cutoff : how raw readings become calls, as in the config; by default {"method": "mixture"}.
    permutations, resamples, scale, missing : as in the config's `antigens` section. The first two
        are 0 here, so that a pipeline does not test every antigen in every fold.
    random_state, n_jobs : the seed, and the cores to use. Results do not depend on the latter.

    Attributes
    ----------
    antigens_ : the selected antigens, best first.
    cutoffs_ : their cut-offs, by name.
    scores_ : each column's Σ*, in the order of X.
    threshold_ : Otsu's threshold on the scores; None if they are all equal.
    verdict_, significant_ : as in antigens.json. These and the next two need `permutations` or
        `resamples`.
    results_, effects_ : antigens.csv and antigen-effects.csv, as data frames.
    """

    def __init__(
        self,
        *,
        select: Select = "otsu",
        cutoff: Cutoff = None,
        permutations: int = 0,
        resamples: int = 0,
        scale: str = "auto",
        missing: str = "impute",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.select = select
        self.cutoff = cutoff
        self.permutations = permutations
        self.resamples = resamples
        self.scale = scale
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        subjects: Any = None,
        cohorts: Any = None,
        clusters: Any = None,
        covariates: Any = None,
    ) -> Self:
        """The last four are the columns of `data.subject`, `cohort`, `cluster` and `adjust`.

        Without them, the tests take every row for a different person from one site.
        """
        setup, _ = self._setup(X, y, subjects, cohorts, clusters, covariates)
        panel = setup.panel
        screening = screen(panel, panel.rows, panel.groups, setup.recipe.rule, setup.select)
        self.cutoffs_ = named_cutoffs(panel, screening.calling, screening.selected)
        self.antigens_ = list(self.cutoffs_)
        scores = dict(zip(panel.antigens, screening.scores, strict=True))
        self.scores_ = np.array([scores.get(name, 0) for name in inputs.feature_names(self)])
        self.threshold_ = screening.threshold
        if self.permutations or self.resamples:
            keys = ("permutations", "resamples", "scale")
            settings = inputs.section(AntigensConfig, {key: getattr(self, key) for key in keys})
            selection = select_antigens(setup, settings, inputs.runner_of(self.n_jobs))
            found = document(selection, self.permutations)
            self.verdict_, self.significant_ = found["verdict"], found["significant"]
            self.results_ = pd.DataFrame(ANTIGENS.rows(found))
            self.effects_ = pd.DataFrame(EFFECTS.rows(found))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The readings of the selected antigens, in the order that they had in `fit`."""
        names = self.get_feature_names_out()
        return np.column_stack(
            list(named_readings(inputs.new_frame(self, X, names), names).values())
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(inputs.feature_names(self), self.antigens_)


class CodeEncoder(TransformerMixin, PanelEstimator):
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
        setup, _ = self._setup(X, y)
        panel, recipe = setup.panel, setup.recipe
        screening = screen(panel, panel.rows, panel.groups, recipe.rule, recipe.choice)
        antigens = recipe.principal(screening)
        self.cutoffs_ = named_cutoffs(panel, screening.calling, antigens)
        self.antigens_, self._calling = list(self.cutoffs_), screening.calling.of(antigens)
        self._raw = dict(zip(self.antigens_, ~is_binary(panel.readings[:, antigens]), strict=True))
        codes = recipe.codes or frequency_codes(screening, antigens)
        self.codes_ = name_codes(panel, codes, recipe.settings.codes)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column of whole numbers for each code."""
        check_is_fitted(self)
        readings = named_readings(inputs.new_frame(self, X, self.antigens_), self.antigens_)
        check_scale(readings, self._raw)
        calls = self._calling.calls(np.column_stack(list(readings.values())))
        return encode(calls, [tuple(map(self.antigens_.index, x)) for x in self.codes_.values()])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.codes_), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
