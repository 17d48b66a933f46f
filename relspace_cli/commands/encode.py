"""`relspace encode`."""

from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import prepare
from relspace_cli.panels.encoding import view as report
from relspace_cli.panels.encoding.codes import encode, pairings
from relspace_cli.panels.selection.antigens import frequency_codes, screen
from relspace_cli.panels.wording import name_codes
from relspace_cli.runtime.seeds import generator


def run(experiment: Experiment) -> None:
    setup = prepare(experiment)
    panel, recipe = setup.panel, setup.recipe
    screening = screen(panel, panel.rows, panel.groups, recipe.rule, recipe.choice)
    codes = recipe.codes or frequency_codes(screening, recipe.principal(screening))
    values = encode(screening.calling.calls(panel.readings), codes)
    encoding = report.Encoding(
        panel,
        setup.table_rows,
        name_codes(panel, codes, recipe.settings.codes),
        values,
        pairings(values, panel.groups, generator(recipe.seed, "random pairing")),
    )
    result = {"codes": encoding.codes, "derived": not recipe.codes, "input": setup.facts}
    experiment.save(
        {
            **report.files(encoding, len(experiment.study)),
            "codes.json": experiment.document(result),
        }
    )
    report.show(encoding, derived=not recipe.codes)
