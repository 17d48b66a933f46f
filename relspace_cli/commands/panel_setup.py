"""From a panel command's config and table to its `Setup`."""

from functools import partial

from relspace_cli.commands.experiment import Experiment
from relspace_cli.errors import UserError
from relspace_cli.panels.setup import Setup, make_setup
from relspace_cli.runtime.console import note
from relspace_cli.tables.panel import clinical_groups
from relspace_cli.tables.panel_controls import Controls


def prepare(experiment: Experiment) -> Setup:
    config, study = experiment.config, experiment.study
    if config.data.weight:
        raise UserError(
            "data.weight: the panel commands weigh all samples alike. Remove the key, and list "
            "that column under data.exclude."
        )
    cutoff, folder = config.antigens.cutoff, experiment.config_path.parent
    controls = Controls(cutoff, config.data, folder) if cutoff.method == "controls" else None
    if controls and controls.in_study:
        note(f"{controls.rows.sum():,} control rows set the cut-offs, and are not analysed.")
    setup = make_setup(
        study,
        partial(clinical_groups, study.outcome.column, config.data),
        config.antigens,
        config.relational,
        config.seed,
        has_subjects=bool(config.data.subject),
        has_clusters=bool(config.data.cluster),
        controls=controls,
    )
    facts, raw = setup.facts, setup.facts["raw_antigens"]
    note(
        f"{facts['rows']:,} rows of {facts['subjects']:,} subjects, {len(facts['groups'])} groups, "
        f"{facts['antigens']:,} antigens"
        + (f" ({raw:,} with cut-offs by {facts['cutoff_method']})" if raw else "")
    )
    return setup
