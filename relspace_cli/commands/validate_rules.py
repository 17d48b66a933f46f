"""`relspace validate-rules`."""

from relspace_cli.analyses import VALIDATION
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.rule_sources import read_mined
from relspace_cli.results.result import Result


def run(experiment: Experiment) -> Result:
    if experiment.config.validation.rules:
        return experiment.analyse(VALIDATION)
    mined = read_mined(experiment.out / "rules.json", experiment.data_sha256)
    return experiment.analyse(VALIDATION, mined=mined)
