"""`relspace select-antigens`."""

from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import prepare
from relspace_cli.panels.selection import figures as antigen_figures
from relspace_cli.panels.selection import view as antigens
from relspace_cli.panels.selection.selection import select_antigens
from relspace_cli.panels.setup import require_groups


def run(experiment: Experiment) -> None:
    setup, config = prepare(experiment), experiment.config
    require_groups(setup.panel, subjects=1)
    selection = select_antigens(
        setup.panel,
        setup.recipe.rule,
        setup.select,
        config.antigens,
        config.seed,
        experiment.runner,
    )
    summary = antigens.summary(selection, config.antigens.permutations)
    experiment.save(
        {
            **antigens.tables(selection),
            **antigen_figures.figures(selection),
            "antigens.json": experiment.document({**summary, "input": setup.facts}),
        }
    )
    antigens.show(selection, summary)
