"""Outcomes with no link to the variables, but with the study's own dependence."""

import numpy as np

from relspace_cli.stats.patterns import distinct

BLOCK = 6  # subjects of similar length who swap outcomes with each other


class OutcomeShuffler:
    """Swaps whole outcome sequences between subjects of the same cohorts and similar length.

    People differ in risk, and those who stay longer may differ from the rest, so rows cannot be
    shuffled one by one. A borrowed sequence starts at a random row and wraps round to fit. That
    keeps its serial dependence, but frees it from variables that follow time. With one row a
    subject, this is a plain permutation within cohorts.
    """

    def __init__(self, subjects: np.ndarray, cohorts: np.ndarray, *order: np.ndarray) -> None:
        """A sequence is in the table's order, once that has been sorted by the keys in `order`."""
        subject = distinct(subjects)[1]
        # A stay is one subject's rows in one cohort.
        self._rows = np.lexsort((*order, cohorts, subject))
        keys = np.column_stack([subject, cohorts])[self._rows]
        begins = np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)]
        self._stay_start = np.flatnonzero(begins)
        self._stay_length = np.diff(np.r_[self._stay_start, len(keys)])
        self._owner, stay_cohort = keys[begins].T
        self._first_stay = np.searchsorted(self._owner, np.arange(subject.max() + 1))
        self._length = np.bincount(subject)

        visited = np.zeros((len(self._length), cohorts.max() + 1), dtype=bool)
        visited[self._owner, stay_cohort] = True
        self._stratum = np.unique(np.packbits(visited, axis=1), axis=0, return_inverse=True)[1]
        self._block = self._blocks()
        self._by_block = np.argsort(self._block, kind="stable")
        self._nth_stay = np.arange(len(self._owner)) - self._first_stay[self._owner]
        self._in_order = bool((np.diff(self._rows) > 0).all())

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
        return outcome.take(self.donors(rng))

    def donors(self, rng: np.random.Generator) -> np.ndarray:
        """The row whose outcome each row takes."""
        donor = np.empty(len(self._block), dtype=int)
        donor[self._by_block] = np.argsort(self._block + rng.random(len(donor)))
        source = self._first_stay[donor[self._owner]] + self._nth_stay
        start, length = self._stay_start[source], self._stay_length[source]
        shift = rng.integers(length) - self._stay_start

        def by_row(of_stay: np.ndarray) -> np.ndarray:
            return np.repeat(of_stay.astype(np.int32), self._stay_length)  # which divide faster

        places = np.arange(len(self._rows), dtype=np.int32) + by_row(shift)
        borrowed = (by_row(start) + places % by_row(length)).astype(np.int64)
        if self._in_order:
            return borrowed
        donors = np.empty_like(borrowed)
        donors[self._rows] = self._rows.take(borrowed)
        return donors
