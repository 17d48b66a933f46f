"""`relspace mine-rules`."""

from relspace_cli.commands.cohort import Cohort
from relspace_cli.commands.experiment import Experiment
from relspace_cli.reports.mining import mining_document, mining_files, show_mining
from relspace_cli.reports.proofs import show_proofs
from relspace_cli.rules.mining import mine
from relspace_cli.tables.events import check_variables
from relspace_cli.tables.split import Part


def run(experiment: Experiment) -> None:
    config, cohort = experiment.config, Cohort.open(experiment)
    used = cohort.study.used
    check_variables(cohort.study.take(used), cohort.events[used])
    mining = mine(*cohort.part(Part.learning), config.rules, config.seed, experiment.runner)

    record = cohort.record()
    document = experiment.document(
        mining_document(mining, cohort.study.variables, config.rules) | record
    )
    if experiment.runner.signal:
        experiment.save({"rules.partial.json": document})
        return
    files = mining_files(mining, cohort.parts)
    experiment.save(files | {"rules.partial.json": None, "rules.json": document})
    show_mining(mining, record["parts"])
    show_proofs(mining, config.rules)
