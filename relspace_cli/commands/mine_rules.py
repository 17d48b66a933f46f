"""`relspace mine-rules`."""

from relspace_cli.commands.cohort import Split
from relspace_cli.commands.experiment import Experiment
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.proofs_view import show_proofs
from relspace_cli.rules.mining.view import mining_document, mining_files, show_mining
from relspace_cli.runtime.tasks import Interrupted
from relspace_cli.study.checks import check_variables
from relspace_cli.study.leaks import refuse_leaks
from relspace_cli.study.split import Part


def run(experiment: Experiment) -> None:
    config, cohort = experiment.config, Split.open(experiment)
    study = cohort.study
    check_variables(study.take(study.used))
    refuse_leaks(study.take(study.used), config.data.allow)
    mining = mine(cohort.part(Part.learning), config.rules, config.seed, experiment.runner)

    record = cohort.record()
    result = mining_document(mining, study.variables, config.rules) | record
    if experiment.runner.signal:
        raise Interrupted(**result)
    exports = export_files({rule.id: rule.rule for rule in mining.rules}, study.variables)
    files = mining_files(mining, cohort.parts) | exports
    experiment.save(files | {"rules.json": experiment.document(result)})
    show_mining(mining, record["parts"])
    show_proofs(mining, config.rules)
