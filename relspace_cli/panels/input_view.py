"""The panel that was analysed, in words, for every analysis of panels."""

from collections.abc import Iterator

from relspace_cli.render.numbers import counted
from relspace_cli.results.result import Flow
from relspace_cli.results.table import Document


def flow(document: Document) -> Flow:
    panel = document["input"]
    dropped = panel["missing"]["rows"] if panel["missing"]["policy"] == "drop" else 0
    controls = document["used_rows"] - panel["rows"] - dropped
    groups = [(name, counted(rows, "row")) for name, rows in panel["groups"].items()]
    return Flow(
        {"of negative controls": controls, "with a missing reading": dropped},
        [[("Analysed", _panel_text(panel))], groups],
    )


def input_methods(document: Document) -> Iterator[str]:
    config, panel = document["config"], document["input"]
    settings, missing = config["antigens"], panel["missing"]
    yield (
        f"The panel had {_panel_text(panel)}, in {counted(len(panel['groups']), 'group')} by the "
        f"column {config['data']['outcome']}."
    )
    if panel["raw_antigens"]:
        yield f"Raw readings were called positive above {_cutoff(settings['cutoff'])}."
    if missing["readings"] and missing["policy"] == "drop":
        yield f"Samples with a missing reading were left out (n = {missing['rows']:,})."
    elif missing["readings"]:
        yield f"Missing readings (n = {missing['readings']:,}) took their antigen's commoner call."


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
