"""The panel that was analysed, in words, for every analysis of panels."""

from collections.abc import Iterator

from relspace_cli.render.numbers import counted
from relspace_cli.results.origin import within_cohorts
from relspace_cli.results.result import Flow
from relspace_cli.results.table import Document
from relspace_cli.results.wording import label
from relspace_cli.study.levels import YES_NO


def flow(document: Document) -> Flow:
    panel = document["input"]
    dropped = panel["missing"]["rows"] if panel["missing"]["policy"] == "drop" else 0
    empty = panel["missing"].get("empty_rows", 0)
    controls = document["used_rows"] - panel["rows"] - dropped - empty
    groups = [
        (group_text(document, name), counted(rows, "row")) for name, rows in panel["groups"].items()
    ]
    return Flow(
        {
            "of negative controls": controls,
            "with no reading": empty,
            "with a missing reading": dropped,
        },
        [[("Analysed", _panel_text(panel))], groups],
    )


def input_methods(document: Document) -> Iterator[str]:
    config, panel = document["config"], document["input"]
    settings, missing = config["antigens"], panel["missing"]
    yield (
        f"The panel had {_panel_text(panel)}, in {counted(len(panel['groups']), 'group')} by the "
        f"column {config['data']['outcome']}."
    )
    if panel.get("cutoff_method", settings["cutoff"]["method"]) != settings["cutoff"]["method"]:
        yield "Scores of 1 and 2 were called positive."
    elif panel["raw_antigens"]:
        yield f"Raw readings were called positive above {_cutoff(settings['cutoff'])}."
    if empty := missing.get("empty_rows"):
        yield f"Samples with no reading were left out (n = {empty:,})."
    if missing["readings"] and missing["policy"] == "drop":
        yield f"Samples with a missing reading were left out (n = {missing['rows']:,})."
    elif missing["readings"]:
        yield (
            f"Some readings were missing (n = {missing['readings']:,}); where a call was needed, "
            "they took their antigen's commoner one."
        )


def group_text(document: Document, name: str) -> str:
    return group_label(label(document, document["config"]["data"]["outcome"]), name)


def group_label(outcome: str, name: str) -> str:
    """A name such as 1 or yes says nothing without its column."""
    if (
        name not in ("positive", "negative")
        and any(map(str.isalpha, name))
        and name.casefold() not in YES_NO
    ):
        return name
    return f"{outcome} = {name}"


def shuffle_text(document: Document) -> str:
    """How the groups were shuffled, to follow "shuffles of the groups"."""
    panel, data = document["input"], document["config"]["data"]
    clustered = panel.get("clusters", panel["subjects"]) < panel["subjects"]
    words = "between clusters and their subjects" if clustered else "between subjects"
    if panel.get("covariates"):
        words += " of like propensity score"
    return words + (
        " within matched sets" if data.get("matched") else within_cohorts(document["config"])
    )


def selection_text(select: str | int | list[str]) -> str:
    """`antigens.select`, in words."""
    if isinstance(select, list):
        return f"{counted(len(select), 'antigen')} named beforehand"
    if isinstance(select, int):
        return f"the {counted(select, 'antigen')} of highest Σ*"
    return "the antigens above Otsu's threshold on Σ*"


def _panel_text(panel: Document) -> str:
    return (
        f"{counted(panel['rows'], 'sample')} from {counted(panel['subjects'], 'subject')}, "
        f"with {counted(panel['antigens'], 'antigen')}"
    )


def _cutoff(cutoff: Document) -> str:
    logs = ", on the log scale" if cutoff["log"] else ""
    if cutoff["method"] == "mixture" and cutoff["log"] is None:
        logs = ", on the log scale unless over a tenth of an antigen's readings were negative"
    return {
        "mixture": f"the point where the upper of two fitted normals became the likelier{logs}",
        "controls": f"the mean of negative controls plus {cutoff['sd']:g} SD{logs}",
        "quantile": f"their {cutoff['quantile']:g} quantile",
        "values": "given cut-offs",
    }[cutoff["method"]]
