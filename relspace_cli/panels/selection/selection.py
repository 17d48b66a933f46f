"""The whole of the paper's section 2 for one panel, with the checks that it lacks."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.config.panel import AntigensConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.antigens import Choice, Screening, ideal_accuracy, screen
from relspace_cli.panels.selection.binomial import Binomial
from relspace_cli.panels.selection.evidence import antigen_p_values, selection_rates
from relspace_cli.runtime.tasks import Runner


@dataclass(frozen=True, eq=False)
class Selection:
    panel: Panel
    screening: Screening
    calls: np.ndarray
    binomials: list[list[Binomial]]  # [group][antigen]
    p_values: np.ndarray  # NaN where it was switched off, as in the next two
    p_adjusted: np.ndarray
    rates: np.ndarray

    def significance(self, group: int, antigen: int) -> float:
        """The highest level whose binomial interval leaves out the group's count."""
        positives = self.screening.positives[group, antigen]
        return float(self.binomials[group][antigen].significance[positives])

    @property
    def ideal_accuracy(self) -> dict[str, float]:
        chosen = self.calls[:, self.screening.selected]
        groups = self.panel.groups
        return {
            "all": ideal_accuracy(self.calls, groups),
            "selected": ideal_accuracy(chosen, groups),
        }


def select_antigens(
    panel: Panel,
    rule: CutoffRule,
    choice: Choice,
    settings: AntigensConfig,
    seed: int,
    runner: Runner,
) -> Selection:
    design, screening = Design(panel), screen(panel, panel.rows, panel.groups, rule, choice)
    calls = screening.calling.calls(panel.readings)
    own = adjusted = rates = np.full(len(panel.antigens), np.nan)
    if settings.permutations:
        own, adjusted = antigen_p_values(design, calls, settings.permutations, seed, runner)
    if settings.resamples:
        rates = selection_rates(design, rule, choice, settings.resamples, seed, runner)
    binomials = [[Binomial(size, p) for p in screening.overall] for size in screening.sizes]
    return Selection(panel, screening, calls, binomials, own, adjusted, rates)
