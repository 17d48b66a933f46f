"""`screen-variables`: from a study to a description of each variable."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError
from relspace_cli.render.numbers import counted
from relspace_cli.results.result import Result
from relspace_cli.rules.objectives import searched_as_the_paper
from relspace_cli.rules.screening.screening import Variable, screen
from relspace_cli.rules.screening.univariate import MOST_LEVELS
from relspace_cli.rules.split import Split
from relspace_cli.rules.terms import method_name
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.study.checks import refused_variables
from relspace_cli.study.columns import Column
from relspace_cli.study.leaks import find_leaks
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study


def analyse(study: Study, config: Config, runner: Runner) -> Result:
    split = Split.of(study, config)
    learning, used = split.part(Part.learning), split.study.take(split.study.used)
    if not learning.outcome.varies:
        raise UserError(
            "the outcome is the same in every learning row. Lower split.validation_fraction, or "
            "check split.learn_cohort."
        )
    refused = refused_variables(used, runner)  # finding these is part of the job here, so go on
    # A table by an identifier's values would list individuals.
    identifiers = [name for name in refused if _distinct(used.variables[name]) > MOST_LEVELS]
    learning = _without(learning, identifiers)
    if not learning.variables:
        raise UserError("no column but identifiers is left to be a variable. Check data.exclude.")
    leaks = find_leaks(_without(used, identifiers), config.data.allow, runner)
    leaking = {leak.variable for leak in leaks}
    searchable = _without(learning, {*refused, *leaking})
    signal: list[dict[str, Any]] = []
    searched, figure = 0, None
    wanted = config.screen.signal_intensity and searched_as_the_paper(learning, config.rules)
    if wanted and searchable.variables:
        from relspace_cli.rules.screening.signal import signal_graph

        signal, searched, figure = signal_graph(searchable, config, runner)
    screening = screen(learning, config.screen, config.seed, runner)
    document = {
        "verdict": _verdict(screening.variables, len(leaking)),
        "level_name": learning.outcome.level_name,
        "method": method_name(learning),
        **asdict(screening),
        "refused": refused,
        "signal_intensity": signal,
        "signal_rows": searched,
        **split.record(),
    }
    for variable in document["variables"]:
        variable["leaks"] = [asdict(leak) for leak in leaks if leak.variable == variable["name"]]
    return Result(document, {"screening-signal-intensity": figure} if figure else {})


def _verdict(variables: Sequence[Variable], leaking: int) -> str:
    beating = sum(variable.p_adjusted <= ALPHA for variable in variables)
    total = counted(len(variables), "variable")
    verdict = f"Of {total}, {beating or 'none'} beat chance one at a time."
    return f"{verdict} {leaking} may leak the outcome." if leaking else verdict


def _distinct(column: Column) -> int:
    return len(np.unique(column.values))


def _without(rows: Study, names: Collection[str]) -> Study:
    kept = {name: column for name, column in rows.variables.items() if name not in names}
    return replace(rows, variables=kept)
