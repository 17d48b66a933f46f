"""`relspace validate-rules`."""

from relspace_cli.commands.cohort import Cohort
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.rule_sources import mined_rules, written_rules
from relspace_cli.reports.validation import show_validation, validation_document, validation_files
from relspace_cli.rules.validation import validate


def run(experiment: Experiment) -> None:
    settings = experiment.config.validation
    cohort = Cohort.open(experiment, settings.prespecified)
    if settings.rules:
        rules = written_rules(settings.rules, cohort.study)
    else:
        rules = mined_rules(experiment.out / "rules.json", cohort)
    tested = validate(rules, cohort.study, cohort.events, cohort.parts)

    record = cohort.record()
    document = experiment.document(validation_document(tested) | record)
    experiment.save(validation_files(tested) | {"validation.json": document})
    show_validation(tested, record["parts"])
