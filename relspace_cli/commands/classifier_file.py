"""Reading a saved classifier. `panels/saving.py` writes it."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PrivateAttr, model_validator

from relspace_cli.commands.stored import Stored
from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.panels.calls import Calling
from relspace_cli.panels.classifiers.classifier import Classifier, classifier_named
from relspace_cli.panels.classifiers.features import Calls, Features, ReadingScores
from relspace_cli.panels.classifiers.released import fitted_from_patterns
from relspace_cli.panels.scale import ENOUGH_ROWS, Span, require_same_scale
from relspace_cli.runtime.console import warn

# What arrays raise when their parts do not fit together.
_MISFITS = (AttributeError, IndexError, KeyError, TypeError)


class StoredAntigen(BaseModel):
    name: str
    raw: bool  # it was learned from readings, not from calls
    span: Span | None = None  # of raw readings, from release 0.3.0 on
    cutoff: float | None = None  # null: no reading is positive
    missing_call: bool | None = None
    knots: list[FiniteFloat] = []  # these two stand in place of those two
    scores: list[FiniteFloat] = []


class StoredEvidence(BaseModel):
    verdict: str
    p_value: float | None


class StoredSettings(BaseModel):
    method: str
    specificity: float = Field(0.9, gt=0, lt=1)


class StoredClassifier(Stored):
    model: Literal["relational-classifier"]
    evidence: StoredEvidence
    settings: StoredSettings
    missing: Literal["impute", "drop"]
    antigens: list[StoredAntigen] = Field(min_length=1)
    groups: list[str] = Field(min_length=2)
    codes: dict[str, list[str]] = Field(default_factory=dict)
    fitted: dict[str, Any]
    classes: tuple[Any, ...] = ()  # from the estimator: the groups as the values of its y
    columns: tuple[str, ...] = ()  # and all those of its X
    _features: Features = PrivateAttr()
    _classifier: Classifier = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _from_earlier_releases(cls, saved: dict[str, Any]) -> dict[str, Any]:
        if "fitted" in saved or "patterns" not in saved:
            return saved
        try:
            return {**saved, "fitted": fitted_from_patterns(saved)}
        except _MISFITS:
            raise ValueError("its patterns, codes and settings do not fit together") from None

    @model_validator(mode="after")
    def _load(self) -> Self:
        if self.settings.method not in CLASSIFIERS:
            raise ValueError("this release has no such method")
        if self.columns and not {antigen.name for antigen in self.antigens} <= set(self.columns):
            raise ValueError("an antigen is not among its columns")
        self._features = self._read_features()
        try:
            self._classifier = classifier_named(self.settings.method).load(self.fitted)
            scores = self.classifier.scores(self.features.apply(np.zeros((1, len(self.antigens)))))
            if self.classifier.calibration:
                scores = self.classifier.calibration.probabilities(scores)
        except _MISFITS:
            raise ValueError("what it fitted does not match its antigens") from None
        if scores.shape != (1, len(self.groups)) or len(self.classes) not in (0, len(self.groups)):
            raise ValueError("it does not have a score for each group")
        return self

    def _read_features(self) -> Features:
        antigens = self.antigens
        if all(antigen.missing_call is not None for antigen in antigens):
            cutoffs = np.array([antigen.cutoff for antigen in antigens], float)
            return Calls(Calling(cutoffs, np.array([antigen.missing_call for antigen in antigens])))
        knots = np.array([antigen.knots for antigen in antigens])
        scores = np.array([antigen.scores for antigen in antigens])
        if not knots.size or knots.shape != scores.shape or (np.diff(knots) < 0).any():
            raise ValueError("an antigen has neither a cut-off nor a score for each of its knots")
        return ReadingScores(knots, scores)

    @property
    def features(self) -> Features:
        return self._features

    @property
    def classifier(self) -> Classifier:
        return self._classifier

    def check_scale(self, readings: np.ndarray) -> None:
        spans = {i: antigen.span for i, antigen in enumerate(self.antigens) if antigen.span}
        names = [self.antigens[i].name for i in spans]
        require_same_scale(names, list(spans.values()), readings[:, list(spans)])
        raw = [antigen.raw for antigen in self.antigens]
        if any(raw) and not spans and len(readings) >= ENOUGH_ROWS:  # it kept only its cut-offs
            calls = self.features.apply(readings)[:, raw][~np.isnan(readings[:, raw])]
            if calls.size and calls.all() == calls.any():
                side = "above" if calls.all() else "below"
                warn(f"Every reading is {side} its cut-off. Are they on the scale of learning?")
