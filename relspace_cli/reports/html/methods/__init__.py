"""Methods for a manuscript. Each sentence rests on a stored result."""

from collections.abc import Iterator

from relspace_cli.render.numbers import counted
from relspace_cli.reports.html.methods.panel import panel_sentences
from relspace_cli.reports.html.methods.phrases import filter_text, listed
from relspace_cli.reports.html.methods.rules import rule_sentences
from relspace_cli.reports.html.results import Documents


def paragraphs(documents: Documents, synthetic: bool) -> list[str]:
    if not documents:
        return []
    parts = (_data(documents, synthetic), rule_sentences(documents), panel_sentences(documents))
    return [text for sentences in parts if (text := " ".join(sentences))]


def _data(documents: Documents, synthetic: bool) -> Iterator[str]:
    document = next(iter(documents.values()))
    config, data = document["config"], document["config"]["data"]
    versions = listed(sorted({each["version"] for each in documents.values()}))
    yield (
        f"{'Synthetic data' if synthetic else 'Data'} ({counted(document['table_rows'], 'row')}) "
        f"were analysed with relspace {versions}, with random seed {config['seed']}."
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
