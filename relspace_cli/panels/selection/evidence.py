"""Whether each antigen's difference is more than chance, and how stable its selection is."""

from collections.abc import Sequence

import numpy as np

from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.antigens import Choice, screen
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

_BATCH = 50


class _Contrast:
    """Each antigen's χ² between groups, of residuals from the cohorts' means.

    Σ* would do as the statistic, but it lets common antigens and small groups drown the others.
    Rows are weighted so that each subject's sum varies alike however many rows it has. Without
    that, a small group that was sampled often would stand out from every shuffle.
    """

    def __init__(self, design: Design, calls: np.ndarray) -> None:
        panel = design.panel
        self.group_count = panel.group_count
        self.share = 1 / design.sizes[panel.subjects]  # of its subject, for each row
        residuals = calls.astype(float)
        for cohort in range(panel.cohort_count):
            rows = panel.cohorts == cohort
            residuals[rows] -= np.average(calls[rows], axis=0, weights=self.share[rows])
        variance = np.maximum(self.share @ residuals**2 / panel.subject_count, 1e-9)
        products = np.add.reduceat(residuals, design.starts) ** 2
        products = products.sum(axis=0) - (residuals**2).sum(axis=0)
        pairs = max(design.sizes @ (design.sizes - 1), 1)
        correlation = np.clip(products / pairs / variance, 0, 1)  # of two rows of one subject
        size = design.sizes[panel.subjects, None]
        self.residuals = residuals / np.sqrt(variance * size * (1 + (size - 1) * correlation))

    def __call__(self, labellings: Sequence[np.ndarray]) -> np.ndarray:
        """[labelling, antigen]."""
        each = np.arange(self.group_count)[:, None]
        members = np.vstack([groups == each for groups in labellings]).astype(float)
        squares = (members @ self.residuals) ** 2 / (members @ self.share)[:, None]
        return squares.reshape(len(labellings), self.group_count, -1).sum(axis=1)


def antigen_p_values(
    design: Design, calls: np.ndarray, permutations: int, seed: int, runner: Runner
) -> tuple[np.ndarray, np.ndarray]:
    """Permutation p-values: each antigen's own, and against the largest of any antigen's."""
    contrast = _Contrast(design, calls)
    observed = contrast([design.panel.groups])[0] - 1e-7  # a tie counts, whatever the rounding
    shared = design, contrast, observed, seed
    matches = runner.map(_matches, shared, _batches(permutations), "Shuffled groups")
    own, largest = (np.sum(matches, axis=0) + 1) / (permutations + 1)
    return own, largest


def _matches(shared: tuple[Design, _Contrast, np.ndarray, int], batch: range) -> np.ndarray:
    design, contrast, observed, seed = shared
    random = generator(seed, "antigen shuffles", batch.start)
    null = contrast([design.shuffled(random) for _ in batch])
    return np.sum([null >= observed, null.max(axis=1, keepdims=True) >= observed], axis=1)


def selection_rates(
    design: Design, rule: CutoffRule, choice: Choice, resamples: int, seed: int, runner: Runner
) -> np.ndarray:
    """How often each antigen is selected when subjects are redrawn and cut-offs found again."""
    shared = design, rule, choice, seed
    counts = runner.map(_selections, shared, _batches(resamples), "Resampled subjects")
    return np.sum(counts, axis=0) / resamples


def _selections(shared: tuple[Design, CutoffRule, Choice, int], batch: range) -> np.ndarray:
    design, rule, choice, seed = shared
    panel, random = design.panel, generator(seed, "antigen resamples", batch.start)
    counts = np.zeros(len(panel.antigens), np.int64)
    for _ in batch:
        rows = np.repeat(panel.rows, design.draws(random)[panel.subjects])
        counts[screen(panel, rows, panel.groups, rule, choice).selected] += 1
    return counts


def _batches(count: int) -> list[range]:
    return [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]
