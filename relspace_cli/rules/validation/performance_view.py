"""How the performance of rules in a new table is presented."""

from collections.abc import Iterator

from relspace_cli.config.report import ReportConfig
from relspace_cli.errors import quote
from relspace_cli.render.blocks import Block
from relspace_cli.render.numbers import amount_text, counted, listed, percent, ratio_text
from relspace_cli.results.table import Document, Record, Table, number, share, text, with_interval
from relspace_cli.rules.columns import EFFECT, SIZE, UNKNOWN
from relspace_cli.rules.validation.tables import FINDINGS, level_record, verdict_record


def _records(performance: Document) -> Iterator[Record]:
    for name, test in performance["rules"].items():
        yield {**verdict_record(test), **level_record(test, "level"), "id": name}
    if performance["model"]:
        yield {"id": "model", **performance["model"]}


PERFORMANCE = Table(
    "performance-<table>.csv",
    "How the rules fare, if the new table has the outcome and is not the one that chose them.",
    {
        "id": text(
            "One of the first 20 rules, `any_rule`, or the risk `model` on all rows.", "rule"
        ),
        **SIZE,
        **UNKNOWN,
        **with_interval("level", number("The risk, rate or mean of those rows.")),
        "level_outside": number("The same in the rows known to be outside."),
        **EFFECT,
        **{name: FINDINGS.columns[name] for name in ("sensitivity", "specificity", "untestable")},
        "level_predicted": number("The model's mean prediction, to set beside `level`."),
        **with_interval("auc", share("The area under the model's ROC curve, without weights.")),
    },
    _records,
)


def performance_blocks(performance: Document) -> Iterator[Block]:
    name = performance["level_name"]
    written = percent if name == "risk" else amount_text
    rows = counted(performance["rows"], "row")
    yield f"Against {quote(performance['outcome'])}, in the {rows} that have it:"
    yield PERFORMANCE.show(
        {**performance, "config": {"report": ReportConfig().model_dump()}},
        "id size level level_outside effect sensitivity",
        keep=lambda row: row["id"] != "model",
        headings={
            "level": name,
            "level_outside": "outside",
            "effect": performance["measure"],
            "sensitivity": "caught",
        },
        names={"id": lambda x: x.removesuffix("_rule"), "level": written, "level_outside": written},
    )
    if covariates := performance["adjusted_for"]:
        yield f"Each {performance['measure']} is adjusted for {listed(covariates)}."
    if model := performance["model"]:
        yield (
            f"The model predicts a {name} of {written(model['level_predicted'])} overall, and "
            f"{written(model['level'])} was observed."
        )
        if "auc" in model:
            yield f"Its AUC is {ratio_text(model['auc'], model['auc_ci'])}."
    yield "These figures hold only if none of these subjects was learned from."
