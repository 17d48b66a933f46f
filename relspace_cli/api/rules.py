"""Rule mining as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from relspace_cli.api import inputs
from relspace_cli.api.studies import Described, describe_study, number_column, unused_name
from relspace_cli.config.outcomes import OUTCOME_TYPES
from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, listing, quote, suggestion
from relspace_cli.results.files import as_stored
from relspace_cli.results.provenance import provenance
from relspace_cli.results.result import Result
from relspace_cli.rules.applying import apply_rules
from relspace_cli.rules.likelihood.settings import AUTO_SIZE_FLOOR as LIKELIHOOD_FLOOR
from relspace_cli.rules.mining.analysis import mining_document
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.results import MinedRule, Mining, risk_model
from relspace_cli.rules.search.settings import AUTO_SIZE_FLOOR as PAPER_FLOOR
from relspace_cli.rules.split import Split
from relspace_cli.runtime.console import warn
from relspace_cli.stats import ALPHA
from relspace_cli.study.checks import check_variables
from relspace_cli.study.columns import Column
from relspace_cli.study.leaks import find_leaks, refusal
from relspace_cli.study.levels import YES_NO, level_name
from relspace_cli.study.lift import level
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study
from relspace_cli.tables.new_rows import like_learned

MOST_MODELLED = 20  # rules in the risk model; the paper's objectives can give hundreds


def _is_classifier(miner: "RuleMiner") -> bool:
    return miner.outcome_type == "binary"


class RuleMiner(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Finds readable rules that mark rows at high risk, as `relspace mine-rules` does.

    It learns from every row that it is given. `validate` then judges the rules.

    Parameters
    ----------
    outcome_type : `binary`; `count` or `survival`, with `time` given to `fit`; or `continuous`.
        For survival, y says whether the event happened.
    direction : `high` or `low`: which way a rule should move the outcome.
    positive : the class that is the event. By default 1, True or yes, and otherwise the rarer.
    categorical : names of columns whose numbers are codes for levels.
    allow : names of columns that look like a leak of the outcome and are not. A leak is refused,
        but in an array, whose columns have no names, it only gets a warning.
    alpha : predictions use the rules whose `p_search` is at most this.
    random_state, n_jobs : the seed, and the cores to use. Results do not depend on the latter.

    The others are the keys of the config's `rules` section, with the same defaults.

    Attributes
    ----------
    rules_ : every rule, best first, with its figures on the learning rows.
    findings_ : those that beat chance; all of them if `permutations` is 0.
    risk_model_ : the findings together, with the cohorts and covariates. Under the likelihood
        objective, its coefficients are shrunk for the search's optimism.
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
        outcome_type: str = "binary",
        direction: str = "high",
        positive: Any = None,
        categorical: Sequence[str] = (),
        allow: Sequence[str] = (),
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
        self.outcome_type = outcome_type
        self.direction = direction
        self.positive = positive
        self.categorical = categorical
        self.allow = allow
        self.alpha = alpha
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
        periods: Any = None,
        time: Any = None,
        weights: Any = None,
        matched: Any = None,
    ) -> Self:
        """The further arguments have a value for each row, and are the columns of the config's
        `data` section. Without `subjects`, every row is taken for a different person.

        `covariates` are `data.adjust`: names of columns of X, or a table. Without `periods`, a
        column of dates or years gives them when subjects repeat.
        """
        settings = self._settings()
        frame = inputs.learning_frame(self, X)
        design = {"subjects": subjects, "cohorts": cohorts, "clusters": clusters}
        design |= {"covariates": covariates, "periods": periods, "time": time}
        design |= {"weights": weights, "matched": matched}
        described = self._described(frame, self._outcome(y, frame, reset=True), design)
        config = Config.model_validate(
            {
                "data": described.data,
                "rules": settings,
                "split": {"validation_fraction": 0},
                "seed": inputs.seed_of(self.random_state),
            }
        )
        split = Split.of(described.study, config)
        study = split.part(Part.learning)
        self._check(study, config.data.allow)
        mining = self._mine(study, config)

        self.rules_: list[MinedRule] = mining.rules
        self.findings_ = [rule for rule in self.rules_ if (rule.p_search or 0) <= self.alpha]
        modelled = [x for x in self.findings_ if x.minimized][:MOST_MODELLED]
        self.risk_model_ = risk_model(modelled, study)
        self._overall = level(study) if self.risk_model_.predicted == "risk" else 1.0
        nobody = np.arange(0)
        used = {part.variable for mined in self.rules_ for part in mined.rule.conditions}
        self._learned = {name: study.variables[name].take(nobody) for name in sorted(used)}
        self._covariates = {name: x.take(nobody) for name, x in study.covariates.items()}
        document = mining_document(mining, study, settings) | split.record()
        self._mined = as_stored(Result(document), provenance(described.study, config, None, None))
        return self

    def validate(self, X: Any, y: Any, **design: Any) -> pd.DataFrame:
        """Test the rules as `validate-rules` does, and return its table of findings.

        On the very data of `fit`, the tests allow for the search and the effects are corrected for
        optimism (`method` is `resampling`). Any other data must be of other subjects (`held_out`).
        `design` holds the further arguments of `fit`.
        """
        # Imported late: it brings in statsmodels, which adds warning filters to the process.
        from relspace_cli.api.rule_validation import (
            findings_frame,
            validated_elsewhere,
            validated_within,
        )

        frame = inputs.new_frame(self, X, self._learned)
        described = self._described(frame, self._outcome(y, frame, reset=False), design)
        if described.study.sha256() == self._mined["data_sha256"]:
            runner = inputs.runner_of(self.n_jobs)
            return findings_frame(validated_within(described, self._mined, runner))
        rules = {x.id: x.rule for x in self.rules_ if x.minimized or x is self.rules_[0]}
        variables = _like(frame, self._learned)
        return findings_frame(validated_elsewhere(described, variables, rules))

    def transform(self, X: Any) -> np.ndarray:
        """A column for each of `rules_`: 1 for the rows that meet it, and 0 for the others."""
        check_is_fitted(self)
        return self._inside(X, self.rules_).T.astype(float)

    @available_if(_is_classifier)
    def predict_proba(self, X: Any, cohorts: Any = None) -> np.ndarray:
        """From the risk model. A cohort that is not given, and a covariate that X lacks, count as
        average. A row that meets a rule may well have a risk below a half."""
        check_is_fitted(self)
        if self.risk_model_.predicted != "risk":
            raise UserError("matched sets give no risk. Use decision_function for the odds ratio.")
        risk = self._expected(X, cohorts)
        both = np.column_stack([1 - risk, risk])
        return both if self.positive_ == self.classes_[1] else both[:, ::-1]

    @available_if(_is_classifier)
    def decision_function(self, X: Any) -> np.ndarray:
        """A row's lift by the risk model if it meets a finding, or -1 if it meets none.

        For matched sets it is the odds ratio. For direction `low` it is minus the inverse, or 1.
        The sign is turned if the event is the first of `classes_`.
        """
        check_is_fitted(self)
        meets, lift = self._inside(X, self.findings_).any(axis=0), self._expected(X) / self._overall
        if self.direction == "high":
            scores = np.where(meets, lift, -1.0)
        else:
            scores = np.where(meets, -1 / lift, 1.0)
        return scores if self.positive_ == self.classes_[1] else -scores

    def predict(self, X: Any, cohorts: Any = None) -> np.ndarray:
        """The event's class for rows that meet a finding. That is high risk, not certainty.

        For other outcomes, the model's rate, hazard ratio or mean, as in `predict_proba`.
        """
        check_is_fitted(self)
        if not _is_classifier(self):
            return self._expected(X, cohorts)
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    @available_if(lambda miner: miner.outcome_type in ("binary", "continuous"))
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for a measurement."""
        if _is_classifier(self):
            return super().score(X, y, sample_weight)
        return r2_score(y, self.predict(X), sample_weight=sample_weight)

    def to_frame(self) -> pd.DataFrame:
        """The rules as a table, with the columns of rules.csv."""
        check_is_fitted(self)
        names = [x.name for x in fields(MinedRule) if x.name not in ("bounds", "shrinkage")]
        rows = [{**vars(mined), "rule": str(mined.rule)} for mined in self.rules_]
        return pd.DataFrame(rows, columns=names).rename(columns={"rule": "text"})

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

    def _outcome(self, y: Any, frame: pd.DataFrame, reset: bool) -> Column:
        name, kind = unused_name("y", frame), OUTCOME_TYPES.get(self.outcome_type)
        if y is None:
            raise UserError("RuleMiner requires y to be passed, but the target y is None.")
        if kind and kind.numeric:
            if len(frame) == 1:
                raise UserError("y has only 1 sample. Give more rows.")
            return number_column(y, name, frame)
        if self.outcome_type == "survival" and self.positive is None and np.all(np.asarray(y) == 1):
            return Column(name, "nominal", np.ones(len(frame)), ("0", "1"))  # nobody is censored
        classes, codes = inputs.class_codes(self, y, frame)
        if reset:
            self.classes_ = classes
            self.positive_ = classes[self._event(codes)]
        elif strangers := [x for x in classes if x not in self.classes_]:
            raise UserError(f"y holds {listing(strangers)}, which it did not in learning.")
        return Column(name, "nominal", (classes[codes] == self.positive_) * 1.0, ("0", "1"))

    def _described(
        self, frame: pd.DataFrame, outcome: Column, design: Mapping[str, Any]
    ) -> Described:
        coded = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        allowed = [self.allow] if isinstance(self.allow, str) else self.allow
        for key, names in (("categorical", coded), ("allow", allowed)):
            for name in names:
                if name not in frame.columns:
                    raise UserError(
                        f"{key}: X has no column {quote(name)}. {suggestion(name, frame.columns)}"
                    )
        kinds = {name: "nominal" if name in coded else None for name in sorted(frame.columns)}
        settings = {"outcome_type": self.outcome_type, "direction": self.direction}
        variables = inputs.as_columns(frame, kinds)
        return describe_study(frame, variables, outcome, settings | {"allow": allowed}, design)

    def _check(self, study: Study, allow: Sequence[str]) -> None:
        check_variables(study)
        if leaks := find_leaks(study, allow):
            message = refusal(leaks, study, "Drop it from X, or name it in allow")
            if hasattr(self, "feature_names_in_"):
                raise UserError(message)
            warn(message)

    def _mine(self, study: Study, config: Config) -> Mining:
        floor = LIKELIHOOD_FLOOR if self.objective == "likelihood" else PAPER_FLOOR
        if self.min_size == "auto" and len(study) <= floor:
            warn(f"A rule needs {floor} rows, so {len(study)} give none. Set min_size.")
            return Mining([], float(study.events.mean()), floor, min_lift=1.0, complete=True)
        return mine(study, config.rules, config.seed, inputs.runner_of(self.n_jobs), graph=False)

    def _inside(self, X: Any, rules: Sequence[MinedRule]) -> np.ndarray:
        frame = inputs.new_frame(self, X, self._learned)
        variables = _like(frame, self._learned)
        return apply_rules([mined.rule for mined in rules], variables, len(frame)).inside

    def _expected(self, X: Any, cohorts: Any = None) -> np.ndarray:
        frame = inputs.new_frame(self, X, self._learned)
        present = {name: x for name, x in self._covariates.items() if name in frame.columns}
        cohort = None if cohorts is None else inputs.label_column(cohorts, "cohorts", frame)
        rules = {mined.id: mined.rule for mined in self.rules_}
        columns = _like(frame, self._learned | present)
        return self.risk_model_.predict(rules, columns, len(frame), cohort)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        if not _is_classifier(self):
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags(poor_score=True)  # a few rules are no fine fit
        return tags


def _like(frame: pd.DataFrame, learned: Mapping[str, Column]) -> dict[str, Column]:
    """Some columns of a frame, read as they were in learning."""
    new = inputs.as_columns(frame, {name: column.kind for name, column in learned.items()})
    return {name: like_learned(new[name], column) for name, column in learned.items()}
