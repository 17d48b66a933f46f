"""How stable the selection of the principal antigens is."""

import numpy as np

from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.resampling import PanelDesign, batches
from relspace_cli.panels.selection.antigens import Choice, screen
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner


def selection_rates(
    design: PanelDesign, rule: CutoffRule, choice: Choice, resamples: int, seed: int, runner: Runner
) -> np.ndarray:
    """How often each antigen is selected when subjects are redrawn and cut-offs found again."""
    shared = design, rule, choice, seed
    counts = runner.map(_selections, shared, batches(resamples), "Resampled subjects")
    return np.sum(counts, axis=0) / resamples


def _selections(shared: tuple[PanelDesign, CutoffRule, Choice, int], batch: range) -> np.ndarray:
    design, rule, choice, seed = shared
    panel, random = design.panel, generator(seed, "antigen resamples", batch.start)
    counts = np.zeros(len(panel.antigens), np.int64)
    for _ in batch:
        rows = np.repeat(panel.rows, design.draws(random)[panel.subjects])
        counts[screen(panel, rows, panel.groups, rule, choice).selected] += 1
    return counts
