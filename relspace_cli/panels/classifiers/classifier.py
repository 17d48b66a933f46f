"""What every classifier is given, and what it can do.

A new one is a frozen dataclass of what it fitted, with `_fit` and `_scores`, and a line in
`config/classifiers.py`. Cross-validation, probabilities, saving and the reports follow from that.
"""

import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.classifiers.calibration import Calibration
from relspace_cli.panels.encoding.codes import Code


def _array(kind: type, values: Any) -> np.ndarray:
    try:
        array: np.ndarray = np.array(values, kind)
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array


# Arrays that are saved as lists.
_as_lists = PlainSerializer(np.ndarray.tolist)
Numbers = Annotated[np.ndarray, PlainValidator(partial(_array, np.float64)), _as_lists]
Integers = Annotated[np.ndarray, PlainValidator(partial(_array, np.int64)), _as_lists]


@dataclass(frozen=True, eq=False)
class Training:
    """The rows to learn from."""

    features: np.ndarray  # [row, feature]
    groups: np.ndarray
    group_count: int
    units: np.ndarray  # rows of one unit, such as a subject, are only ever held out together
    settings: RelationalConfig
    seed: int
    random: np.random.Generator  # this classifier's own
    codes: tuple[Code, ...] = ()  # in the features' columns, for classifiers that read codes
    repeats: int = 1  # how many such fits will be averaged for each held-out row

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.groups, minlength=self.group_count)

    @property
    def members(self) -> np.ndarray:
        """[row, group]: 1 in the row's group."""
        return np.eye(self.group_count)[self.groups]

    @property
    def weights(self) -> np.ndarray:
        """Each row's, so that all groups weigh the same. Their mean is 1."""
        sizes = self.sizes
        return len(self.groups) / (np.count_nonzero(sizes) * sizes[self.groups])

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, features=self.features[rows], groups=self.groups[rows], units=self.units[rows]
        )

    def sample(self, limit: int) -> Self:
        """At most `limit` rows, taken from the largest groups last."""
        if len(self.groups) <= limit:
            return self
        keys = self.random.random(len(self.groups)) * self.sizes[self.groups]
        return self.take(np.sort(np.argsort(keys)[:limit]))

    def draw_seed(self) -> int:
        return int(self.random.integers(2**31))


def inner_folds(
    groups: np.ndarray, units: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Each training row's fold. Units are dealt out by the group of their first row."""
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    folds = np.empty_like(first)
    folds[np.lexsort((random.random(len(first)), groups[first]))] = np.arange(len(first)) % count
    return folds[unit]


@dataclass(frozen=True, eq=False, kw_only=True)
class Classifier(ABC):
    """Scores are highest for the group to answer when all groups count the same."""

    present: tuple[bool, ...] = ()  # the groups that had training rows; empty if all had
    calibration: Calibration | None = None

    @classmethod
    @abstractmethod
    def _fit(cls, training: Training) -> Self:
        """There are two or more groups, and each has a row."""

    @abstractmethod
    def _scores(self, features: np.ndarray) -> np.ndarray:
        """[row, group], roughly on the scale of log odds."""

    @classmethod
    def fit(cls, training: Training) -> "Classifier":
        present = training.sizes > 0
        if present.all():
            return cls._fit(training)
        groups = (np.cumsum(present) - 1)[training.groups]
        seen = replace(training, groups=groups, group_count=int(present.sum()))
        fitted = cls._fit(seen) if seen.group_count > 1 else Majority._fit(seen)
        return replace(fitted, present=tuple(present.tolist()))

    def scores(self, features: np.ndarray) -> np.ndarray:
        if not self.present:
            return self._scores(features)
        scores = np.full((len(features), len(self.present)), -np.inf)
        scores[:, np.array(self.present)] = self._scores(features)
        return scores

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.scores(features).argmax(axis=1)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        assert self.calibration
        return self.calibration.probabilities(self.scores(features))

    def save(self) -> dict[str, Any]:
        """All that it fitted, in plain values."""
        return TypeAdapter(type(self)).dump_python(self)

    @classmethod
    def load(cls, saved: Any) -> Self:
        return TypeAdapter(cls).validate_python(saved)


@dataclass(frozen=True, eq=False)
class Majority(Classifier):
    """Everyone goes to the largest group."""

    votes: Numbers

    @classmethod
    def _fit(cls, training: Training) -> Self:
        return cls(np.eye(training.group_count)[training.sizes.argmax()])

    def _scores(self, features: np.ndarray) -> np.ndarray:
        return np.tile(self.votes, (len(features), 1))


def classifier_named(method: str) -> type[Classifier]:
    """Its module is imported only now, since scikit-learn loads slowly."""
    return pkgutil.resolve_name(f"{__package__}.{CLASSIFIERS[method].source}")
