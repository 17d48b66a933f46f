"""`relspace search-codes`."""

from relspace_cli.analyses import CODE_SEARCH
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import controls_of
from relspace_cli.results.result import Result


def run(experiment: Experiment) -> Result:
    return experiment.analyse(CODE_SEARCH, controls=controls_of(experiment))
