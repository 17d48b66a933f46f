"""Each antigen's test and effects, beside the whole of the paper's section 2."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relspace_cli.config.panel import AntigensConfig
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.selection.antigens import AntigenScreening, screen
from relspace_cli.panels.selection.binomial import Binomial
from relspace_cli.panels.selection.effects import Effects, antigen_effects
from relspace_cli.panels.selection.optimism import clearest_share
from relspace_cli.panels.selection.rank_test import RankTest, rank_test
from relspace_cli.panels.selection.scales import natural_logs
from relspace_cli.panels.selection.stability import selection_rates
from relspace_cli.panels.setup import Setup, require_groups
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA


@dataclass(frozen=True, eq=False)
class Selection:
    panel: Panel
    matched: bool
    test: RankTest
    effects: Effects
    simultaneous: Effects  # with intervals that hold for all antigens and groups at once
    kept: float  # the share of the clearest antigen's effects that its being chosen leaves
    screening: AntigenScreening
    rates: np.ndarray  # of selection; NaN without resamples

    @cached_property
    def clearest_first(self) -> np.ndarray:
        return np.argsort(-self.test.statistics, kind="stable")

    @cached_property
    def significant(self) -> np.ndarray:
        return self.clearest_first[self.test.p_adjusted[self.clearest_first] <= ALPHA]

    @cached_property
    def contrasts(self) -> np.ndarray:
        """For each antigen, the group that stands out most from the others; of two, the cases."""
        if self.panel.group_count == 2:
            return np.full(len(self.panel.antigens), self.panel.positive)
        return np.abs(self.test.z).round(9).argmax(axis=0)

    @cached_property
    def calls(self) -> np.ndarray:
        """[row, antigen]: 0, 1, or NaN where the reading is missing."""
        readings = self.panel.readings
        return np.where(np.isnan(readings), np.nan, self.screening.calling.calls(readings))

    @cached_property
    def binomials(self) -> list[list[Binomial]]:
        """[group][antigen]."""
        shares = self.screening.overall
        return [list(map(Binomial, sizes, shares)) for sizes in self.screening.measured]

    def significance(self, group: int, antigen: int) -> float:
        """The highest level whose binomial interval leaves out the group's count."""
        positives = self.screening.positives[group, antigen]
        return float(self.binomials[group][antigen].significance[positives])


def select_antigens(setup: Setup, settings: AntigensConfig, runner: Runner) -> Selection:
    panel, rule, seed = setup.panel, setup.recipe.rule, setup.recipe.seed
    require_groups(panel, subjects=1)
    design = PanelDesign(panel)
    test = rank_test(design, settings.permutations, seed, runner)
    contrasts = len(panel.antigens) * (1 if panel.group_count == 2 else panel.group_count)
    logs = natural_logs(panel.readings, settings.scale)
    effects, simultaneous = antigen_effects(design, logs, (ALPHA, ALPHA / contrasts))
    kept = clearest_share(design, test, effects.auc, seed, runner)
    rates = np.full(len(panel.antigens), np.nan)
    if settings.resamples:
        rates = selection_rates(design, rule, setup.select, settings.resamples, seed, runner)
    screening = screen(panel, panel.rows, panel.groups, rule, setup.select)
    return Selection(panel, design.matched, test, effects, simultaneous, kept, screening, rates)
