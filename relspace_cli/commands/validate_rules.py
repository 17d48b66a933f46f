"""`relspace validate-rules`."""

from relspace_cli.analyses import VALIDATION
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.rule_sources import read_mined
from relspace_cli.results.result import Result
from relspace_cli.tables.reading import beside, read_table


def run(experiment: Experiment) -> Result:
    settings, mined, other = experiment.config.validation, None, None
    if not settings.rules:
        mined = read_mined(experiment.rules_path, experiment.data_sha256)
    if settings.data:
        other = read_table(beside(experiment.config_path.parent, settings.data))
    return experiment.analyse(VALIDATION, mined=mined, other=other)
