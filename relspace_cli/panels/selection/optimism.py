"""The winner's curse: the clearest of many antigens owes part of its lead to chance.

Its size is found by a bootstrap of the ranking. Shuffled groups give the noise, with the
correlations between the antigens.
"""

import numpy as np
from scipy.special import ndtri

from relspace_cli.panels.resampling import PanelDesign, batches
from relspace_cli.panels.selection.rank_test import RankStatistic, RankTest
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA

SHUFFLES = 100  # each is used twice, once with its sign turned
ROUNDS = 2  # the first takes the observed differences for true, and so corrects too little


def clearest_share(
    design: PanelDesign, test: RankTest, auc: np.ndarray, seed: int, runner: Runner
) -> float:
    """The share of the clearest antigen's effects that chance does not explain.

    `auc` is that of `Effects`.
    """
    panel, antigen = design.panel, test.statistics.argmax()
    if len(panel.antigens) == 1 and panel.group_count == 2:  # nothing was chosen
        return 1.0
    noise = np.vstack(runner.map(_batch, (design, test.statistic, seed), batches(SHUFFLES)))
    group = np.abs(test.z[:, antigen]).round(9).argmax()
    noise *= _standard_error(test.z[group, antigen], *auc[:, group, antigen])
    weights = np.sqrt(1 - panel.members.mean(axis=0))[:, None]  # a length is then the root of χ²
    return float(kept_shares(weights * test.z, weights * noise)[antigen])


def _batch(shared: tuple[PanelDesign, RankStatistic, int], batch: range) -> np.ndarray:
    design, statistic, seed = shared
    random = generator(seed, "optimism of the clearest antigen", batch.start)
    return statistic.z([design.shuffled(random) for _ in batch])


def _standard_error(z: float, auc: float, low: float, high: float) -> float:
    """Of a z score, by its AUC's interval. It is 1 in shuffles, and less as the groups part."""
    error, lead = abs(z) * (high - low) / (2 * ndtri(1 - ALPHA / 2)), abs(auc - 0.5)
    return float(error / lead) if error < lead else 1.0


def kept_shares(observed: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The share of each antigen's difference that is not owed to its place in the ranking.

    `observed` is [group, antigen], and ranks by its length. `noise` is [draw, group, antigen].
    """
    noise = noise - noise.mean(axis=0)
    noise = np.vstack([noise, -noise])
    lengths = np.maximum(np.linalg.norm(observed, axis=0), 1e-12)
    places = np.argsort(np.argsort(-lengths.round(9), kind="stable"))
    kept = np.ones(len(lengths))
    for _ in range(ROUNDS):
        redrawn = kept * observed + noise
        new_lengths = np.maximum(np.linalg.norm(redrawn, axis=1), 1e-12)
        luck = (noise * redrawn).sum(axis=1) / new_lengths  # the noise along each one's direction
        by_place = np.take_along_axis(luck, np.argsort(-new_lengths, axis=1), 1).mean(axis=0)
        kept = (1 - by_place[places] / lengths).clip(0, 1)
    return kept
