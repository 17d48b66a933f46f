"""`relspace search-codes`."""

from dataclasses import replace

from relspace_cli.commands.classifier_file import classifier_document
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import prepare
from relspace_cli.panels.classification import evaluation_view
from relspace_cli.panels.classification.comparison import own_result
from relspace_cli.panels.classification.running import evaluate
from relspace_cli.panels.code_search import view as search
from relspace_cli.panels.setup import require_groups
from relspace_cli.runtime.console import note


def run(experiment: Experiment) -> None:
    setup = prepare(experiment)
    require_groups(setup.panel, subjects=2 if setup.recipe.settings.folds else 1)
    if setup.recipe.codes:
        note("Searching the antigens of relational.codes for new orders.")
    papers = {"method": "sorted-pairs", "classifier": "knn", "codes": {}}
    settings = setup.recipe.settings.model_copy(update=papers)
    recipe = replace(setup.recipe, codes=(), settings=settings)
    evaluation = evaluate(setup.panel, recipe, experiment.runner)
    summary = search.summary(evaluation, own_result(evaluation))
    classifier = classifier_document(evaluation, experiment.config.antigens.missing, summary)
    experiment.save(
        {
            "code-search.csv": search.table(summary),
            **evaluation_view.files(evaluation, "code-search"),
            "code-search-classifier.json": experiment.document(classifier),
            "code-search.json": experiment.document({**summary, "input": setup.facts}),
        }
    )
    search.show(summary)
