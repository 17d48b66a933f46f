"""A column's numbers as places among its distinct values, which take an eighth of the memory."""

from typing import Any, NamedTuple, Self

import numpy as np

MOST_CODED = 255  # distinct values, so that a place and "missing" fit in a byte


class Tally(NamedTuple):
    values: np.ndarray  # those that some row holds, from low to high
    counts: np.ndarray  # the rows that hold each
    places: np.ndarray  # of each row in `values`; missing ones come after the last


class Coded(NamedTuple):
    distinct: np.ndarray  # from low to high, and then NaN
    places: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        distinct, places = np.unique(np.append(values, np.nan), return_inverse=True)
        return cls(distinct, places[:-1].astype(np.min_scalar_type(len(distinct) - 1)))

    def take(self, rows: np.ndarray | slice) -> "Coded":
        return Coded(self.distinct, self.places[rows])

    def tally(self) -> Tally:
        counts = np.bincount(self.places, minlength=len(self.distinct))[:-1]
        if counts.all():
            return Tally(self.distinct[:-1], counts, self.places)
        held = counts > 0
        renumbered = np.append(0, np.cumsum(held)).astype(self.places.dtype)
        return Tally(self.distinct[:-1][held], counts[held], renumbered.take(self.places))


def for_rows(values: np.ndarray, index: np.ndarray) -> np.ndarray | Coded:
    """`values[index]`, coded if there are few values."""
    return Coded.of(values).take(index) if len(values) <= MOST_CODED else values.take(index)


class Numbers:
    """A dataclass's field that is given numbers, plain or coded, and always reads as plain ones.

    What it was given stays in the attribute `stored`.
    """

    def __get__(self, owner: Any, _class: type | None = None) -> np.ndarray:
        stored = owner.stored  # on the class this fails, which means that there is no default
        return stored.distinct.take(stored.places) if isinstance(stored, Coded) else stored

    def __set__(self, owner: Any, numbers: np.ndarray | Coded) -> None:
        vars(owner)["stored"] = numbers
