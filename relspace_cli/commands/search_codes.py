"""`relspace search-codes`."""

from dataclasses import replace

from relspace_cli.commands.classifier_file import classifier_document
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import prepare
from relspace_cli.commands.panel_trial import run_trial
from relspace_cli.panels.classification import trial_view as trials
from relspace_cli.panels.classification.comparison import own_result
from relspace_cli.panels.code_search import view as search
from relspace_cli.runtime.console import note


def run(experiment: Experiment) -> None:
    setup = prepare(experiment)
    if setup.recipe.codes:
        note("Searching the antigens of relational.codes for new orders.")
    papers = {"method": "sorted-pairs", "classifier": "knn", "codes": {}}
    settings = setup.recipe.settings.model_copy(update=papers)
    recipe = replace(setup.recipe, codes=(), settings=settings)
    trial = run_trial(setup.panel, recipe, experiment.runner)
    summary = search.summary(trial, own_result(trial))
    classifier = classifier_document(trial, experiment.config.antigens.missing, summary)
    experiment.save(
        {
            "code-search.csv": search.table(summary),
            **trials.files(trial, "code-search"),
            "code-search-classifier.json": experiment.document(classifier),
            "code-search.json": experiment.document({**summary, "input": setup.facts}),
        }
    )
    search.show(summary)
