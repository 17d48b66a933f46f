"""Outcomes with no link to the variables, but with the study's own dependence."""

import numpy as np

BLOCK = 6  # subjects of similar length who swap outcomes with each other


class OutcomeShuffler:
    """Swaps whole outcome sequences between subjects of the same cohorts and similar length.

    People differ in risk, and those who stay longer may differ from the rest, so rows cannot be
    shuffled one by one. A borrowed sequence starts at a random row and wraps round to fit. That
    keeps its serial dependence, but frees it from variables that follow time. With one row a
    subject, this is a plain permutation within cohorts.
    """

    def __init__(self, subjects: np.ndarray, cohorts: np.ndarray) -> None:
        subject = np.unique(subjects, return_inverse=True)[1]
        # A stay is one subject's rows in one cohort.
        self._rows = np.lexsort((cohorts, subject))
        keys = np.column_stack([subject, cohorts])[self._rows]
        begins = np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)]
        self._stay_start = np.flatnonzero(begins)
        self._stay_length = np.diff(np.r_[self._stay_start, len(keys)])
        self._stay_of_row = np.cumsum(begins) - 1
        self._owner, stay_cohort = keys[begins].T
        self._first_stay = np.searchsorted(self._owner, np.arange(subject.max() + 1))
        self._length = np.bincount(subject)

        visited = np.zeros((len(self._length), cohorts.max() + 1), dtype=bool)
        visited[self._owner, stay_cohort] = True
        self._stratum = np.unique(np.packbits(visited, axis=1), axis=0, return_inverse=True)[1]
        self._block = self._blocks()

    def _blocks(self) -> np.ndarray:
        """Runs of at least BLOCK subjects by length. Equal lengths are never parted."""
        kinds, kind, counts = np.unique(
            np.column_stack([self._stratum, self._length]),
            axis=0,
            return_inverse=True,
            return_counts=True,
        )
        remaining = np.bincount(self._stratum)
        blocks, block, filled, last = [], 0, 0, 0
        for stratum, count in zip(kinds[:, 0], counts, strict=True):
            if stratum != last or min(filled, remaining[stratum]) >= BLOCK:
                block, filled, last = block + 1, 0, stratum
            blocks.append(block)
            filled += count
            remaining[stratum] -= count
        return np.array(blocks)[kind]

    def shuffle(self, outcome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        donor = np.empty(len(self._block), dtype=int)
        donor[np.argsort(self._block, kind="stable")] = np.argsort(
            self._block + rng.random(len(donor))
        )
        nth_stay = np.arange(len(self._owner)) - self._first_stay[self._owner]
        source = self._first_stay[donor[self._owner]] + nth_stay
        start, length = self._stay_start[source], self._stay_length[source]
        shift = rng.integers(length) - self._stay_start
        stay = self._stay_of_row
        borrowed = start[stay] + (np.arange(len(stay)) + shift[stay]) % length[stay]
        shuffled = np.empty_like(outcome)
        shuffled[self._rows] = outcome[self._rows[borrowed]]
        return shuffled
