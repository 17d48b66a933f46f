"""The paper's signal intensity graph. Import this module late: it loads numba and matplotlib."""

from dataclasses import asdict
from functools import partial
from typing import Any

from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError
from relspace_cli.results.result import Drawing
from relspace_cli.rules.mining.figures import signal_intensity
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.sampling import capped
from relspace_cli.rules.search.chance import SIGNAL_SHUFFLES, Shuffling, check_chance
from relspace_cli.runtime.console import warn
from relspace_cli.runtime.tasks import Interrupted, Runner
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.study.study import Study


def signal_graph(
    learning: Study, config: Config, runner: Runner
) -> tuple[list[dict[str, Any]], int, Drawing | None]:
    """The points of the graph, the number of rows searched, and the figure."""
    rows, settings = capped(learning, config.rules, config.seed)
    if len(rows) < len(learning):
        warn(f"The signal intensity graph uses a sample of subjects, with {len(rows):,} rows.")
    try:
        layout, search = prepare(rows, settings, config.seed)
    except UserError as error:
        warn(f"There is no signal intensity graph, because no search can run: {error}")
        return [], 0, None
    shuffler = OutcomeShuffler(rows.sample.subjects, rows.sample.cohorts)
    shuffling = Shuffling(layout, rows.events, shuffler, search.objective, config.seed)
    chance = check_chance(shuffling, SIGNAL_SHUFFLES, runner, lambda: False)
    if not chance.complete:
        raise Interrupted
    points = [asdict(point) for point in chance.signal]
    return points, len(rows), partial(signal_intensity, chance.signal, search.objective)
