"""The paragraph on a serology panel."""

from collections.abc import Iterator

from relspace_cli.render.numbers import counted
from relspace_cli.reports.html.flow import panel_text
from relspace_cli.reports.html.methods.phrases import within_cohorts
from relspace_cli.reports.html.results import Document, Documents

_INNER = {"svm": "a support vector machine", "naive-bayes": "naive Bayes", "c45": "a C4.5 tree"}


def panel_sentences(documents: Documents) -> Iterator[str]:
    panels = [document for document in documents.values() if "input" in document]
    if not panels:
        return
    config, panel = panels[0]["config"], panels[0]["input"]
    settings, missing = config["antigens"], panel["missing"]
    yield (
        f"The panel had {panel_text(panel)}, in {counted(len(panel['groups']), 'group')} by the "
        f"column {config['data']['outcome']}."
    )
    if panel["raw_antigens"]:
        yield f"Raw readings were called positive above {_cutoff(settings['cutoff'])}."
    if missing["readings"] and missing["policy"] == "drop":
        yield f"Samples with a missing reading were left out (n = {missing['rows']:,})."
    elif missing["readings"]:
        yield f"Missing readings (n = {missing['readings']:,}) took their antigen's commoner call."
    if "antigens" in documents:
        yield (
            "Antigens were scored by Σ*, the widest gap between a group's share of positive "
            f"samples and that of all samples. We selected {_selection(settings['select'])}."
        )
        if shuffles := settings["permutations"]:
            yield (
                f"Each antigen was tested against {counted(shuffles, 'shuffle')} of the groups "
                f"between subjects{within_cohorts(config)}, adjusting by the largest statistic."
            )
    if "codes" in documents:
        yield f"Calls were encoded as {counted(len(documents['codes']['codes']), 'binary code')}."
    for name in ("classification", "code-search"):
        if name in documents:
            yield _classifier(documents[name], searched=name == "code-search")
            yield from _held_out(documents[name])


def _cutoff(cutoff: Document) -> str:
    logs = ", on the log scale" * bool(cutoff["log"])
    if cutoff["method"] == "mixture" and cutoff["log"] is None:
        logs = ", on the log scale unless over a tenth of an antigen's readings were negative"
    return {
        "mixture": f"the point where the upper of two fitted normals became the likelier{logs}",
        "controls": f"the mean of negative controls plus {cutoff['sd']:g} SD{logs}",
        "quantile": f"their {cutoff['quantile']:g} quantile",
        "values": "given cut-offs",
    }[cutoff["method"]]


def _selection(select: str | int | list[str]) -> str:
    if isinstance(select, list):
        return f"{counted(len(select), 'antigen')} named beforehand"
    if isinstance(select, int):
        return f"the {counted(select, 'antigen')} of highest Σ*"
    return "the antigens above Otsu's threshold on Σ*"


def _classifier(result: Document, searched: bool) -> str:
    settings, select = result["config"]["relational"], result["config"]["antigens"]["select"]
    antigens = "the antigens of the given codes" if settings["codes"] else _selection(select)
    if settings["method"] == "all-pairs" and not searched:
        antigens = "all antigens" if select == "otsu" and not settings["codes"] else antigens
        return (
            "Samples were classified by the all-pairs relational method, a class-balanced kernel "
            f"ridge regression, on the calls of {antigens}."
        )
    nearest = f"{settings['neighbours']}-nearest neighbours"
    found = (
        f"{counted(settings['code_count'], 'binary code')} found by {settings['search']} search "
        f"among at most {settings['max_antigens']} of {antigens}"
    )
    if searched:
        return f"A separate search scored sorted pairs with {nearest}, on {found}."
    codes = counted(len(settings["codes"]), "given binary code") if settings["codes"] else found
    return (
        f"Samples were classified in relational space by sorted pairs, on {codes}; each joined the "
        f"group whose coherence under {_INNER.get(settings['classifier'], nearest)} rose most."
    )


def _held_out(result: Document) -> Iterator[str]:
    if not result["folds"]:
        yield "It was not tried on held-out subjects."
        return
    yield (
        f"Its balanced accuracy was estimated in {result['folds']} folds of subjects, with "
        "everything that was learned from the data being learned within each training fold; "
        "intervals came from resampling subjects."
    )
    if result["permutations"]:
        early = ", and stopped early by Besag and Clifford's rule" * result["stopped_early"]
        shuffles = counted(result["permutations"], "shuffle")
        yield (
            f"For the p-value, the whole pipeline was repeated on {shuffles} of the groups between "
            f"subjects{within_cohorts(result['config'])}{early}."
        )
    if result.get("baselines"):
        yield f"We ran {counted(len(result['baselines']), 'baseline')} on the same folds."
