"""The methods paragraph of a classifier: what was done, as a paper would say it."""

from collections.abc import Iterator

from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.panels.classification.verdicts import method_name
from relspace_cli.panels.input_view import selection_text, shuffle_text
from relspace_cli.render.numbers import counted, listed, percent
from relspace_cli.results.table import Document

_INNER = {"svm": "a support vector machine", "naive-bayes": "naive Bayes", "c45": "a C4.5 tree"}
_SCORES = "the mean of each one's standardised log and the normal score of its rank"


def on_readings(document: Document) -> bool:
    """Up to release 0.2.0, every classifier read calls."""
    method = document.get("method", "sorted-pairs")
    return not document.get("upgraded") and CLASSIFIERS[method].reads == "readings"


def classifier_sentence(document: Document) -> str:
    settings, select = document["config"]["relational"], document["config"]["antigens"]["select"]
    method, searched = document.get("method"), "search" in document
    antigens = "the antigens of the given codes" if settings["codes"] else selection_text(select)
    if method not in (None, "sorted-pairs"):
        weighs = CLASSIFIERS[method].reads in ("readings", "calls")
        if weighs and select == "otsu" and not settings["codes"]:
            antigens = "all antigens"
        inputs = f"the calls of {antigens}"
        if on_readings(document):
            inputs = f"the readings of {antigens}, as {_SCORES}"
        if method != "all-pairs":
            return f"Samples were classified by {method_name(method)}, from {inputs}."
        kernels = (
            " that averages a linear kernel, a Gaussian one, and a Gaussian one weighted by each "
            "antigen's relevance, with the ridge chosen by leaving out one subject at a time"
        )
        return (
            f"Samples were classified from {inputs}, by the all-pairs relational method: a "
            f"class-balanced kernel ridge regression{kernels if on_readings(document) else ''}."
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


def evaluation_sentences(document: Document) -> Iterator[str]:
    missing = document["input"]["missing"]
    if document["telling_gaps"]:
        yield (
            "Since missing readings were associated with the groups, classifiers were given, for "
            "each, the reading of one of the 10 most similar samples of any group (hot-deck "
            "imputation)."
        )
    elif missing["readings"] and missing["policy"] == "impute" and on_readings(document):
        yield "For classifiers of readings, a missing reading took the mean score."
    if not document["folds"]:
        yield "It was not tried on held-out subjects."
        return
    data, repeats = document["config"]["data"], document["repeats"]
    units = "subjects"
    if document["matched"] or data.get("cluster"):
        units = "matched sets" if document["matched"] else f"clusters ({data['cluster']})"
    repeated = f", repeated {repeats} times with the probabilities averaged" if repeats > 1 else ""
    yield (
        f"Accuracy was estimated by {document['folds']}-fold cross-validation of whole {units}"
        f"{repeated}; antigens, cut-offs, scores and tuning were all learned within each training "
        "fold."
    )
    if document.get("upgraded"):
        yield "Intervals came from resampling subjects."
    else:
        yield (
            "Probabilities were calibrated by temperature scaling on folds of the training "
            "subjects, and a sample was assigned to the group whose probability most exceeded its "
            "share of the study. The 95% intervals of sensitivity, balanced accuracy and AUC are "
            "Wilson intervals on a cluster-robust variance, multiplied by 1.5 because folds share "
            "their training samples."
        )
    if document["permutations"]:
        early = (
            ", and stopped early by Besag and Clifford's rule" if document["stopped_early"] else ""
        )
        yield (
            "For the p-value, the whole cross-validation was repeated on "
            f"{counted(document['permutations'], 'shuffle')} of the groups "
            f"{shuffle_text(document)}{early}."
        )


def comparison_sentences(document: Document) -> Iterator[str]:
    if document["by_group"] and not document.get("upgraded"):
        specificity = percent(document["config"]["relational"]["specificity"], 0)
        yield (
            f"Sensitivity at {specificity} specificity was read from each group's held-out ROC "
            "curve against the rest."
        )
    if baselines := document["baselines"]:
        yield f"The baselines, on the same folds, were {listed(map(method_name, baselines))}."
    if "elastic_net" in baselines:
        yield "The elastic net was a least-squares regression of the groups' indicators."
    if any(site["left_out"] == "site" for site in document["sites"]):
        yield "Each site was also classified by a model learned from the other sites alone."
