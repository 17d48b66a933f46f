"""What is said of `search-codes`."""

from collections.abc import Iterator

from relspace_cli.panels.classification.methods import classifier_sentence, evaluation_sentences
from relspace_cli.panels.classification.tables import CODE, PAPER_PROTOCOL, folds_table, null_table
from relspace_cli.panels.classification.view import NULL_FIGURE, code_lines, upgrade
from relspace_cli.panels.input_view import flow, input_methods
from relspace_cli.render.blocks import Block, Illustration, Section
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document, Record, Table, flag, number, without


def _spaces(document: Document) -> Iterator[Record]:
    for step in document["trace"]:
        for rank, space in enumerate(step["spaces"]):
            yield without(step, "spaces") | {"chosen": step["chosen"] and rank == 0, **space}


STEPS = Table(
    "code-search.csv",
    "The search on all rows, with a row for each tied space that a step kept.",
    {
        "antigens": number("The length of the codes at this step."),
        "spaces_scored": number("The spaces that the step tried.", "spaces"),
        "paper_protocol_accuracy": PAPER_PROTOCOL,
        "tied": number("The spaces that had the step's best score."),
        "chosen": flag("This space is the result."),
        "<code>": CODE,
    },
    _spaces,
)
FOLDS, NULL = folds_table("code-search"), null_table("code-search")


def summary(document: Document) -> Summary:
    firsts = [{**step, "spaces": step["spaces"][:1]} for step in document["trace"]]
    columns = "antigens spaces_scored paper_protocol_accuracy tied <code>"
    more: list[Block] = [
        STEPS.show({**document, "trace": firsts}, columns, "Each step's first space")
    ]
    if any(step["tied"] > document["max_ties"] for step in document["trace"]):
        kept = document["max_ties"]
        more.append(f"At most {kept} tied spaces a step were kept (relational.max_ties).")
    return Summary(document["verdict"], ["Chosen:", *code_lines(document)], document["notes"], more)


def details(document: Document) -> Iterator[Block]:
    folds = FOLDS.show(document, "fold rows accuracy code_<name>", "Folds")
    blocks = [Illustration("code-search-null"), STEPS.show(document, title="Steps"), folds]
    yield Section("The search for codes", blocks, folded=True)


def methods(document: Document) -> Iterator[str]:
    yield from input_methods(document)
    yield classifier_sentence(document)
    yield from evaluation_sentences(document)


VIEW = View(
    "Code search",
    summary,
    details,
    methods,
    flow,
    [STEPS, FOLDS, NULL],
    figures={"code-search-null": NULL_FIGURE},
    files={
        "code-search.json": "The `verdict`, the `codes` found on all rows, `spaces_scored`, the "
        "`trace`, and the whole search's held-out accuracies and `p_value`.",
        "code-search-classifier.json": "The classifier learned from all rows, for `predict`.",
    },
    leads=lambda documents: "classification" not in documents,
    upgrade=upgrade,
)
