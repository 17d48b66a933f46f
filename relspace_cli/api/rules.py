"""Rule mining as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from relspace_cli.api import inputs
from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.rules.applying import apply_rules
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.results import MinedRule
from relspace_cli.rules.search.settings import AUTO_SIZE_FLOOR
from relspace_cli.runtime.console import warn
from relspace_cli.stats import ALPHA
from relspace_cli.study.checks import check_variables
from relspace_cli.study.copies import check_copies
from relspace_cli.study.levels import YES_NO, level_name
from relspace_cli.study.outcomes.binary import Binary
from relspace_cli.study.study import Study
from relspace_cli.tables.new_rows import like_learned


class RuleMiner(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Finds readable rules that mark rows at high risk, as `relspace mine-rules` does.

    It learns from every row that it is given, so judge it on other subjects.

    Parameters
    ----------
    positive : the class that is the event. By default 1, True or yes, and otherwise the rarer.
    categorical : names of columns whose numbers are codes for levels.
    alpha : `predict` uses the rules whose `p_search` is at most this.
    random_state, n_jobs : the seed, and the cores to use. Results do not depend on the latter.

    The others are the keys of the config's `rules` section, with the same defaults.

    Attributes
    ----------
    rules_ : every rule, best first, with its figures on the learning rows.
    findings_ : those that beat chance; all of them if `permutations` is 0.
    positive_ : the class that was taken for the event.
    """

    def __init__(
        self,
        *,
        search: str = "hypercube",
        objective: str = "likelihood",
        min_size: str | float = "auto",
        min_lift: str | float = "auto",
        min_subjects: int = 1,
        max_variables: int = 4,
        max_levels: int = 3,
        missingness: bool = False,
        require: Sequence[str] = (),
        one_sided: Mapping[str, str] | None = None,
        steps: Mapping[str, float] | None = None,
        bins: str | int = "all",
        max_rules: int | None = None,
        min_added_z: float | None = 4.0,
        time_limit: float | None = None,
        permutations: int = 199,
        positive: Any = None,
        categorical: Sequence[str] = (),
        alpha: float = ALPHA,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.search = search
        self.objective = objective
        self.min_size = min_size
        self.min_lift = min_lift
        self.min_subjects = min_subjects
        self.max_variables = max_variables
        self.max_levels = max_levels
        self.missingness = missingness
        self.require = require
        self.one_sided = one_sided
        self.steps = steps
        self.bins = bins
        self.max_rules = max_rules
        self.min_added_z = min_added_z
        self.time_limit = time_limit
        self.permutations = permutations
        self.positive = positive
        self.categorical = categorical
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, subjects: Any = None, cohorts: Any = None) -> Self:
        """Give `subjects` if people have several rows, and `cohorts` if there are sites.

        Without them, the check against chance takes every row for a different person.
        """
        settings = self._settings()
        frame = inputs.learning_frame(self, X)
        self.classes_, codes = inputs.class_codes(self, y, frame)
        self.positive_ = self.classes_[event := self._event(codes)]
        events = codes == event
        study = self._study(frame, events, subjects, cohorts)
        check_variables(study)
        check_copies(study)

        self.rules_: list[MinedRule] = []
        if self.min_size == "auto" and len(frame) <= AUTO_SIZE_FLOOR:
            warn(f"A rule needs {AUTO_SIZE_FLOOR} rows, so {len(frame)} give none. Set min_size.")
        else:
            seed, runner = inputs.seed_of(self.random_state), inputs.runner_of(self.n_jobs)
            self.rules_ = mine(study, settings, seed, runner, graph=False).rules
        self.findings_ = [rule for rule in self.rules_ if (rule.p_search or 0) <= self.alpha]
        used = {part.variable for mined in self.rules_ for part in mined.rule.conditions}
        self._learned = {name: study.variables[name].take(np.arange(0)) for name in sorted(used)}
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column for each of `rules_`: 1 for the rows that meet it, and 0 for the others."""
        check_is_fitted(self)
        return self._inside(X, self.rules_).T.astype(float)

    def decision_function(self, X: Any) -> np.ndarray:
        """The highest lift among the findings that a row meets, or -1 if it meets none.

        The sign is turned if the event is the first of `classes_`.
        """
        check_is_fitted(self)
        lifts = np.array([rule.lift for rule in self.findings_])[:, None]
        best = np.where(self._inside(X, self.findings_), lifts, -1.0).max(axis=0, initial=-1.0)
        return best if self.positive_ == self.classes_[1] else -best

    def predict(self, X: Any) -> np.ndarray:
        """The event's class for rows that meet a finding. That is high risk, not certainty."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def to_frame(self) -> pd.DataFrame:
        """The rules as a table, with the columns of rules.csv."""
        check_is_fitted(self)
        rows = [{**vars(mined), "rule": str(mined.rule)} for mined in self.rules_]
        table = pd.DataFrame(rows, columns=list(MinedRule.__annotations__))
        return table.rename(columns={"rule": "text"})

    def export(self, language: str) -> str:
        """The rules as code, in `sql`, `R` or `py`."""
        check_is_fitted(self)
        files = export_files({mined.id: mined.rule for mined in self.rules_}, self._learned)
        if f"rules.{language}" not in files:
            raise UserError(f"language: {quote(language)} is not allowed. Write sql, R or py.")
        return files[f"rules.{language}"].decode()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([str(mined.rule) for mined in self.rules_], dtype=object)

    def _settings(self) -> RulesConfig:
        if not 0 < self.alpha <= 1:
            raise UserError(f"alpha: {self.alpha} is not allowed. It should be above 0, up to 1.")
        mappings = {"one_sided": self.one_sided or {}, "steps": self.steps or {}}
        return inputs.section(RulesConfig, {**self.get_params(), **mappings, "frontier": "none"})

    def _event(self, codes: np.ndarray) -> int:
        """The position of the event in `classes_`."""
        classes = self.classes_.tolist()
        if len(classes) > 2:
            raise UserError(
                f"Only binary classification is supported, and y holds {listing(classes)}. "
                "Pass y == one of them."
            )
        if self.positive is not None:
            if self.positive not in classes:
                raise UserError(
                    f"positive: y holds {listing(classes)}, not {quote(self.positive)}."
                )
            return classes.index(self.positive)
        words = [YES_NO.get(level_name(str(name)).casefold()) for name in classes]
        return words.index("yes") if set(words) == {"yes", "no"} else int(codes.mean() <= 0.5)

    def _study(self, frame: pd.DataFrame, events: np.ndarray, subjects: Any, cohorts: Any) -> Study:
        coded = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        for name in coded:
            if name not in frame.columns:
                raise UserError(
                    f"categorical: X has no column {quote(name)}. {suggestion(name, frame.columns)}"
                )
        kinds = {name: "nominal" if name in coded else None for name in sorted(frame.columns)}
        variables = inputs.as_columns(frame, kinds)
        study = Study.of(variables, Binary.of(events))
        design = study.design
        if subjects is not None:
            codes = inputs.label_column(subjects, "subjects", frame).codes
            design = replace(design, subjects=codes, clusters=codes)
        if cohorts is not None:
            design = replace(design, cohort=inputs.label_column(cohorts, "cohorts", frame))
        return replace(study, design=design)

    def _inside(self, X: Any, rules: Sequence[MinedRule]) -> np.ndarray:
        frame = inputs.new_frame(self, X, self._learned)
        new = inputs.as_columns(frame, {name: x.kind for name, x in self._learned.items()})
        variables = {name: like_learned(new[name], x) for name, x in self._learned.items()}
        return apply_rules([mined.rule for mined in rules], variables, len(frame)).inside

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags
