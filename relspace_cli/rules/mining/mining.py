"""Mining rules on the learning rows, by the objective that the config names."""

from relspace_cli.config.rules import RulesConfig
from relspace_cli.errors import UserError
from relspace_cli.rules.mining.paper import mine_as_the_paper
from relspace_cli.rules.mining.penalised import mine_by_likelihood
from relspace_cli.rules.mining.residual_z import mine_by_residual_z
from relspace_cli.rules.mining.results import Mining
from relspace_cli.rules.objectives import searched_as_the_paper
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.study import Study


def mine(
    learning: Study, settings: RulesConfig, seed: int, runner: Runner, graph: bool = True
) -> Mining:
    """`graph` asks for the paper's signal intensity graph, a third of its check against chance."""
    if settings.objective == "likelihood":
        return mine_by_likelihood(learning, settings, seed, runner)
    if searched_as_the_paper(learning, settings):
        return mine_as_the_paper(learning, settings, seed, runner, graph)
    if settings.objective == "lift":
        raise UserError(
            "rules.objective: lift is for high risks of a yes/no outcome, with no weights or "
            "matched sets. Choose likelihood or z."
        )
    return mine_by_residual_z(learning, settings, seed, runner)
