"""`relspace screen-variables`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from relspace_cli.commands.cohort import Split
from relspace_cli.commands.experiment import Experiment
from relspace_cli.errors import UserError
from relspace_cli.rules.mining.mining import prepare
from relspace_cli.rules.sampling import capped
from relspace_cli.rules.screening.screening import screen
from relspace_cli.rules.screening.univariate import MOST_LEVELS
from relspace_cli.rules.screening.view import (
    screening_document,
    screening_tables,
    show_screening,
)
from relspace_cli.rules.search.chance import SIGNAL_SHUFFLES, SignalPoint, Trial, check_chance
from relspace_cli.rules.search.settings import check_both_classes
from relspace_cli.runtime.console import warn
from relspace_cli.runtime.tasks import Interrupted
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.study.checks import check_variables
from relspace_cli.study.columns import Column
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study


def run(experiment: Experiment) -> None:
    config, cohort = experiment.config, Split.open(experiment)
    learning = cohort.part(Part.learning)
    check_both_classes(learning.events)
    refused = _refused(learning)
    # A table by an identifier's values would list individuals.
    identifiers = [name for name in refused if _distinct(learning.variables[name]) > MOST_LEVELS]
    learning = _without(learning, identifiers)
    if not learning.variables:
        raise UserError("no column but identifiers is left to be a variable. Check data.exclude.")
    signal, searched, figure = _signal(experiment, _without(learning, refused))
    screening = screen(learning, config.screen, config.seed, experiment.runner)

    record = cohort.record()
    document = screening_document(screening, signal, refused) | {"signal_rows": searched}
    files = screening_tables(document) | {"screening-signal-intensity.png": figure}
    experiment.save(files | {"screening.json": experiment.document(document | record)})
    show_screening(screening, refused, record["parts"]["learning"])


def _refused(learning: Study) -> dict[str, str]:
    """What `mine-rules` would stop at. Finding these is part of the job here, so go on."""
    reasons = {}
    for name, column in learning.variables.items():
        try:
            check_variables(replace(learning, variables={name: column}))
        except UserError as error:
            reasons[name] = str(error)
    return reasons


def _distinct(column: Column) -> int:
    return len(np.unique(column.values))


def _without(rows: Study, names: Collection[str]) -> Study:
    kept = {name: column for name, column in rows.variables.items() if name not in names}
    return replace(rows, variables=kept)


def _signal(experiment: Experiment, learning: Study) -> tuple[list[SignalPoint], int, bytes | None]:
    """The points of the graph, the number of rows searched, and the figure."""
    config = experiment.config
    if not (config.screen.signal_intensity and learning.variables):
        return [], 0, None
    from relspace_cli.rules.mining.figures import signal_intensity

    rows, settings = capped(learning, config.rules, config.seed)
    if len(rows) < len(learning):
        warn(f"The signal intensity graph uses a sample of subjects, with {len(rows):,} rows.")
    try:
        layout, search = prepare(rows, settings, config.seed)
    except UserError as error:
        warn(f"There is no signal intensity graph, because no search can run: {error}")
        return [], 0, None
    shuffler = OutcomeShuffler(rows.sample.subjects, rows.sample.cohorts)
    trial = Trial(layout, rows.events, shuffler, search.objective, config.seed)
    chance = check_chance(trial, SIGNAL_SHUFFLES, experiment.runner, lambda: False)
    if not chance.complete:
        raise Interrupted
    return chance.signal, len(rows), signal_intensity(chance.signal, search.objective)
