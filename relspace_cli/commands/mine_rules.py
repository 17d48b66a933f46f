"""`relspace mine-rules`."""

from relspace_cli.analyses import MINING
from relspace_cli.commands.experiment import Experiment
from relspace_cli.results.result import Result


def run(experiment: Experiment) -> Result:
    return experiment.analyse(MINING)
