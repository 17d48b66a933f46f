"""What every result says of where it came from, and how that is put into words."""

from collections.abc import Iterable, Iterator

from relspace_cli.config.conditions import Condition
from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.result import Flow
from relspace_cli.results.table import Document

FIELDS = {
    "format": "The version of the file's layout: 1.",
    "version": "The version of relspace.",
    "synthetic": "A `.truth.json` beside the table marks it as simulated.",
    "table_rows": "The table's data rows.",
    "used_rows": "Those that pass `data.where` and have an outcome, a subject and a cohort.",
    "left_out": "The rows that lack one of those three, by column.",
    "data_sha256": "A hash of the values read, whatever the file's format.",
    "used_sha256": "A hash of which rows were used.",
    "covariates_sha256": "A hash of the excluded columns that `validate` names, if any.",
    "controls_sha256": "A hash of the file of negative controls, if there is one.",
    "labels": "What figures and the report call each column, where that is not its name.",
    "config": "The config, with every default filled in.",
}
REFERENCES = (
    "Loucoubar C, et al. An exhaustive, non-Euclidean, non-parametric data mining tool for "
    "unraveling the complexity of biological systems: novel insights into malaria. PLoS ONE "
    "2011;6:e24085.",
    "Relational space classification for malaria diagnosis. doi:10.1007/s10044-011-0224-z.",
)

Stage = tuple[tuple[str, str], ...]


def flow_stages(document: Document, flow: Flow) -> tuple[Stage, ...]:
    """From the table to the parts that were analysed, accounting for every row."""
    total, lacking = document["table_rows"], document["left_out"]
    reasons = {"outside the filter": total - document["used_rows"] - sum(lacking.values())}
    reasons |= {f"without a value for {column}": rows for column, rows in lacking.items()}
    reasons |= flow.left_out
    stages: list[Stage] = [(("The table", counted(total, "row")),)]
    if unused := [f"{counted(rows, 'row')} {why}" for why, rows in reasons.items() if rows]:
        stages.append((("Left out", "; ".join(unused)),))
    return (*stages, *map(tuple, flow.stages))


def data_methods(documents: Iterable[Document], synthetic: bool) -> Iterator[str]:
    document, *others = documents
    config, data = document["config"], document["config"]["data"]
    versions = listed(sorted({each["version"] for each in (document, *others)}))
    yield (
        f"{'Synthetic data' if synthetic else 'Data'} ({counted(document['table_rows'], 'row')}) "
        f"were analysed with relspace {versions}, with random seed {config['seed']}. It builds "
        "on the rule mining of Loucoubar et al. (2011) and on relational-space "
        "classification (doi:10.1007/s10044-011-0224-z)."
    )
    if data["subject"]:
        yield f"Subjects were identified by the column {data['subject']}."
    else:
        yield "Each row was taken to be a different subject."
    if data["cohort"]:
        yield f"Cohorts were defined by the column {data['cohort']}."
    for name, merged in data["groups"].items():
        yield f"The outcomes {listed(merged)} were merged as {name}."
    if data["where"]:
        yield f"Only rows in which {filter_text(data['where'], config)} were used."
    for column, rows in document["left_out"].items():
        yield f"Rows without a value for {column} were left out (n = {rows:,})."
    if data["exclude"]:
        yield f"The excluded columns were {listed(data['exclude'])}."


def filter_text(conditions: Iterable[Document], config: Document) -> str:
    """It names no subject."""
    return " and ".join(
        "the subject was among those chosen"
        if entry["variable"] == config["data"]["subject"]
        else str(Condition(**entry))
        for entry in conditions
    )


def within_cohorts(config: Document) -> str:
    return " within cohorts" if config["data"]["cohort"] else ""
