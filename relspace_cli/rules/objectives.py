"""Which search an objective gets. Asking loads no compiled code."""

from relspace_cli.config.rules import RulesConfig
from relspace_cli.study.study import Study


def searched_as_the_paper(study: Study, settings: RulesConfig) -> bool:
    """Its search is for high risks of a yes/no outcome, with no weights."""
    outcome = study.outcome
    plain = (
        outcome.kind == "binary" and outcome.direction == "high" and study.design.weights is None
    )
    return plain and settings.objective != "likelihood"
