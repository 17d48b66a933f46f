"""`relspace relational-classify`."""

from relspace_cli.analyses import CLASSIFICATION
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import controls_of
from relspace_cli.results.result import Result


def run(experiment: Experiment) -> Result:
    return experiment.analyse(CLASSIFICATION, controls=controls_of(experiment))
