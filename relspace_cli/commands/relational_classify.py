"""`relspace relational-classify`."""

from relspace_cli.commands.classifier_file import classifier_document
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.panel_setup import prepare
from relspace_cli.commands.panel_trial import run_trial
from relspace_cli.panels.classification import figures as trial_figures
from relspace_cli.panels.classification import trial_view as trials
from relspace_cli.panels.classification import view as classification
from relspace_cli.panels.classification.comparison import bayes_by_bins, compare


def run(experiment: Experiment) -> None:
    setup = prepare(experiment)
    trial = run_trial(setup.panel, setup.recipe, experiment.runner)
    methods = compare(trial, experiment.runner)
    bayes = bayes_by_bins(trial)
    subjects = experiment.study.aside.get(experiment.config.data.subject or "")
    summary = classification.summary(trial, methods)
    classifier = classifier_document(trial, experiment.config.antigens.missing, summary)
    experiment.save(
        {
            **classification.tables(trial, methods, bayes, setup.table_rows, subjects),
            **trials.files(trial, "classification"),
            "confusion.png": trial_figures.confusions(trial, methods),
            "naive-bayes-bins.png": trial_figures.bayes_curve(bayes) if bayes else None,
            "classifier.json": experiment.document(classifier),
            "classification.json": experiment.document({**summary, "input": setup.facts}),
        }
    )
    classification.show(trial, methods, summary)
