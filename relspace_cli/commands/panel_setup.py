"""What the panel commands read besides the study's table."""

from relspace_cli.commands.experiment import Experiment
from relspace_cli.tables.panel_controls import Controls


def controls_of(experiment: Experiment) -> Controls | None:
    config, folder = experiment.config, experiment.config_path.parent
    cutoff = config.antigens.cutoff
    return Controls(cutoff, config.data, folder) if cutoff.method == "controls" else None
