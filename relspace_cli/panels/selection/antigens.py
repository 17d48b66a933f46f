"""Principal antigens, the ideal classifier and frequency order (the paper's sections 2 and 3.1)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from relspace_cli.panels.calls import Calling, CutoffRule, learn_calls
from relspace_cli.panels.encoding.codes import Code, Tally
from relspace_cli.panels.panel import Panel

# Otsu's threshold, a count of the best, or the antigens themselves.
Choice = Literal["otsu"] | int | tuple[int, ...]


@dataclass(frozen=True, eq=False)
class AntigenScreening:
    """What one set of rows says about each antigen."""

    calling: Calling
    positives: np.ndarray  # [group, antigen]
    measured: np.ndarray  # [group, antigen]
    scores: np.ndarray  # Σ*
    threshold: float | None  # Otsu's; None if all scores are equal
    selected: np.ndarray  # best first

    @property
    def means(self) -> np.ndarray:
        """[group, antigen] shares of the measured readings that are positive."""
        return self.positives / np.where(self.measured, self.measured, np.nan)

    @property
    def overall(self) -> np.ndarray:
        return self.positives.sum(axis=0) / np.maximum(self.measured.sum(axis=0), 1)

    @property
    def ranking(self) -> np.ndarray:
        return _best_first(self.scores)


def screen(
    panel: Panel, rows: np.ndarray, groups: np.ndarray, rule: CutoffRule, choice: Choice
) -> AntigenScreening:
    """Learn calls and select antigens from `rows` alone. `groups` labels all the panel's rows."""
    calling, positives, missing = learn_calls(panel.readings, rows, groups, panel.group_count, rule)
    measured = np.bincount(groups[rows], minlength=panel.group_count)[:, None] - missing
    scores = sigma_star(positives, measured)
    threshold = otsu_threshold(scores)
    ranking = _best_first(scores)
    if isinstance(choice, tuple):
        selected = ranking[np.isin(ranking, choice)]
    elif isinstance(choice, int):
        selected = ranking[:choice]
    else:
        selected = ranking if threshold is None else ranking[scores[ranking] > threshold]
    return AntigenScreening(calling, positives, measured, scores, threshold, selected)


def _best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")


def sigma_star(positives: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The widest gap between a group's mean and everyone's (equation 1).

    It takes one division of whole numbers, so equal gaps are equal floats.
    """
    total = measured.sum(axis=0)
    gaps = np.abs(positives * total - positives.sum(axis=0) * measured)
    return (gaps / np.maximum(measured * total, 1)).max(axis=0)


def otsu_threshold(scores: np.ndarray) -> float | None:
    """The middle of the gap that leaves the least spread within the two classes (Otsu 1979)."""
    ranked = np.sort(scores)
    below = np.flatnonzero(np.diff(ranked)) + 1
    if not len(below):
        return None
    excess = np.cumsum(ranked - ranked.mean())[below - 1]
    cut = below[np.argmax(excess**2 / (below * (len(ranked) - below)))]
    return float(ranked[cut - 1] + ranked[cut]) / 2


def ideal_accuracy(calls: np.ndarray, groups: np.ndarray) -> float:
    """The accuracy of giving each response pattern its commonest group (section 2.2)."""
    return float(Tally.of(calls, groups, groups.max() + 1).counts.max(axis=0).sum() / len(groups))


def frequency_order(frequencies: np.ndarray, antigens: np.ndarray) -> Code:
    """A row of the paper's Table 3: the least frequent first, and equal ones as they came."""
    return tuple(antigens[np.argsort(frequencies[antigens], kind="stable")].tolist())


def frequency_codes(screening: AntigenScreening, antigens: np.ndarray) -> list[Code]:
    """Two codes: the order in the group that departs most from everyone's, and everyone's."""
    overall = frequency_order(screening.overall, antigens)
    return [
        max(
            (frequency_order(means, antigens) for means in screening.means),
            key=lambda order: sum(abs(i - overall.index(a)) for i, a in enumerate(order)),
        ),
        overall,
    ]
