"""From the `rules` section and the learning rows to the likelihood objective."""

import math

from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError
from relspace_cli.rules.likelihood.objective import Likelihood, Limits
from relspace_cli.rules.likelihood.space import Space
from relspace_cli.rules.search.settings import check_limits, searchable_axes, size_in_rows
from relspace_cli.study.study import Study

# The penalties keep noise out, so these only keep a rule large enough to be described.
AUTO_SIZE_SHARE, AUTO_SIZE_FLOOR = 0.002, 10
FEWEST_REPEATED_SUBJECTS = 5


def first_objective(learning: Study, settings: RulesConfig) -> Likelihood:
    """The objective before any rule: beyond the strata and the covariates."""
    return Likelihood.of(*limited_space(learning, settings), learning.baseline.residuals)


def limited_space(learning: Study, settings: RulesConfig) -> tuple[Space, Limits]:
    if not learning.outcome.varies:
        raise UserError(
            f"the outcome has only one class in the {len(learning):,} learning rows. "
            "Lower split.validation_fraction, or choose another split.learn_cohort."
        )
    space = Space(learning, searchable_axes(learning.variables, settings), settings.max_levels)
    rows, subjects = len(learning), space.subject_count
    if settings.min_size == "auto":
        min_size = max(AUTO_SIZE_FLOOR, math.ceil(AUTO_SIZE_SHARE * rows))
    else:
        min_size = size_in_rows(settings.min_size, rows)
    check_limits(settings, min_size, rows, subjects, list(space.variables))
    limits = Limits(
        min_size=min_size,
        max_variables=settings.max_variables,
        min_subjects=max(settings.min_subjects, FEWEST_REPEATED_SUBJECTS if subjects < rows else 1),
        min_risk=_min_risk(learning, settings),
        required=tuple(sorted({space.variables[name] for name in settings.require})),
    )
    return space, limits


def has_lift(study: Study) -> bool:
    """Whether rules are to raise the risk of an event."""
    return study.outcome.level_name == "risk" and study.outcome.direction == "high"


def _min_risk(learning: Study, settings: RulesConfig) -> float:
    if settings.min_lift in ("auto", 1):
        return 0.0
    if not has_lift(learning):
        raise UserError("rules.min_lift needs a binary outcome and direction high. Remove it.")
    return float(settings.min_lift) * float(learning.events.mean()) * (1 - 1e-13)
