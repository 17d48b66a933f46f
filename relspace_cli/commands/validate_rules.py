"""`relspace validate-rules`."""

from relspace_cli.commands.cohort import Cohort
from relspace_cli.commands.experiment import Experiment
from relspace_cli.commands.rule_sources import mined_rules, written_rules
from relspace_cli.reports.optimality import optimality_document, optimality_files, show_optimality
from relspace_cli.reports.validation import show_validation, validation_document, validation_files
from relspace_cli.rules.optimality import Optimality, check_optimality
from relspace_cli.rules.rule import Rule
from relspace_cli.rules.validation import validate
from relspace_cli.tables.split import Part


def run(experiment: Experiment) -> None:
    settings = experiment.config.validation
    cohort = Cohort.open(experiment, settings.prespecified)
    if settings.rules:
        rules = written_rules(settings.rules, cohort.study)
    else:
        rules = mined_rules(experiment.out / "rules.json", cohort)
    tested = validate(rules, cohort.study, cohort.events, cohort.parts)

    optimality = _other_ranges(experiment, cohort, rules)

    record = cohort.record()
    result = validation_document(tested) | optimality_document(optimality) | record
    files = validation_files(tested) | optimality_files(optimality)
    experiment.save(files | {"validation.json": experiment.document(result)})
    show_validation(tested, record["parts"])
    show_optimality(optimality)


def _other_ranges(
    experiment: Experiment, cohort: Cohort, rules: dict[str, Rule]
) -> dict[str, Optimality]:
    """Ranges are compared on the learning rows, so that the held-out ones choose nothing."""
    config = experiment.config
    study, events = cohort.part(
        Part.validation if config.validation.prespecified else Part.learning
    )
    checked = {
        name: check_optimality(rules[name], study.variables, events, config.seed, experiment.runner)
        for name in list(rules)[: config.validation.optimality]
    }
    return {name: result for name, result in checked.items() if result}
