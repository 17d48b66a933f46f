"""`relspace relational-classify`."""

from relspace_cli.commands.classifier_file import classifier_document
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import prepare
from relspace_cli.panels.classification import evaluation_view, figures
from relspace_cli.panels.classification import view as classification
from relspace_cli.panels.classification.comparison import bayes_by_bins, compare
from relspace_cli.panels.classification.running import evaluate
from relspace_cli.panels.setup import require_groups


def run(experiment: Experiment) -> None:
    setup = prepare(experiment)
    require_groups(setup.panel, subjects=2 if setup.recipe.settings.folds else 1)
    evaluation = evaluate(setup.panel, setup.recipe, experiment.runner)
    methods = compare(evaluation, experiment.runner)
    bayes = bayes_by_bins(evaluation)
    subjects = experiment.study.aside.get(experiment.config.data.subject or "")
    summary = classification.summary(evaluation, methods)
    classifier = classifier_document(evaluation, experiment.config.antigens.missing, summary)
    experiment.save(
        {
            **classification.tables(evaluation, methods, bayes, setup.table_rows, subjects),
            **evaluation_view.files(evaluation, "classification"),
            "confusion.png": figures.confusions(evaluation, methods),
            "naive-bayes-bins.png": figures.bayes_curve(bayes) if bayes else None,
            "classifier.json": experiment.document(classifier),
            "classification.json": experiment.document({**summary, "input": setup.facts}),
        }
    )
    classification.show(evaluation, methods, summary)
