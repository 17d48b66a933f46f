"""A classifier's evidence in sentences."""

from collections.abc import Iterator, Sequence

from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.errors import listing
from relspace_cli.panels.selection.headlines import separation_sentences
from relspace_cli.render.numbers import listed, p_clause, percent
from relspace_cli.results.table import Document
from relspace_cli.stats import ALPHA

SETTLED = 0.98  # a balanced accuracy at which the covariates all but define the groups
TELLING = 0.65  # and one at which missing readings alone belong in the verdict
_OTHERS = {
    "majority": "the largest group",
    "cohort": "cohort alone",
    "covariates": "covariates alone",
    "antigens_and_covariates": "antigens with covariates",
    "missingness": "missing readings alone",
}
_STANDINGS = {
    "better": "does better than",
    "same": "cannot be told apart from",
    "worse": "does worse than",
}


def method_name(key: str) -> str:
    return CLASSIFIERS[key].title if key in CLASSIFIERS else _OTHERS.get(key, key.replace("_", " "))


def share_text(value: float, interval: Sequence[float] | None) -> str:
    ends = f" ({100 * interval[0]:.0f} to {100 * interval[1]:.0f})" if interval else ""
    return percent(value, 0) + ends


def auc_text(value: float, interval: Sequence[float]) -> str:
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"


def verdict(document: Document, permutations: int) -> str:
    """`permutations` is the number that was asked for."""
    return " ".join([_finding(document, permutations), *_giveaways(document)])


def _finding(document: Document, permutations: int) -> str:
    if "search" in document:
        subject = f"The {document['search']} search"
    else:
        subject = f"The {method_name(document['method'])} classifier"
    if not document["folds"]:
        return f"{subject} was not tried on held-out subjects, so it may have found only noise."
    figure = f"held-out balanced accuracy {percent(document['balanced_accuracy'])}"
    if 1 / (permutations + 1) > ALPHA:
        finding = f"was not tested against chance ({figure}; a test takes 19 or more permutations)"
    else:
        p, covariates = document["p_value"], document["input"]["covariates"]
        outcome = "beats" if p <= ALPHA else "does not beat"
        given = f" given {listed(covariates)}" if covariates else ""
        within = " within cohorts" if document["input"]["cohorts"] > 1 else ""
        shuffled = f"shuffled{within} {percent(document['chance_balanced_accuracy'])}"
        test = p_clause(p, None if document["stopped_early"] else document["permutations"])
        finding = f"{outcome} chance{given} ({figure}, {shuffled}, {test})"
    if not (best := document.get("best_baseline")):
        return f"{subject} {finding}."
    rival = f"{method_name(best)} ({percent(document['baselines'][best]['balanced_accuracy'])})"
    standing = _STANDINGS[document["standing"]]
    return f"{subject} {finding}, and {standing} the best baseline, {rival}."


def _giveaways(document: Document) -> Iterator[str]:
    yield from separation_sentences(document["separations"])
    if document["cohort_settles_group"]:
        yield "Each cohort holds one group only, so groups cannot be told from cohorts."
    covariates = document.get("baselines", {}).get("covariates")
    if covariates and covariates["balanced_accuracy"] >= SETTLED:
        yield f"The groups are all but determined by {listed(document['input']['covariates'])}."
    gaps = document.get("baselines", {}).get("missingness")
    if gaps and gaps["balanced_accuracy"] >= TELLING:
        yield f"Whether {listing(document['telling_gaps'], 3)} was measured depends on the group."


def notes(document: Document) -> list[str]:
    found = []
    if gaps := document["telling_gaps"]:
        found.append(
            f"Readings of {listing(gaps, 3)} are missing more often in some groups. So that no "
            "classifier could use that, missing ones were drawn from similar samples of any group."
        )
    if document["antigens_were_named"] and document["folds"]:
        found.append(
            "The config names the antigens. The held-out figures and p-value hold only if "
            "they were chosen without seeing these subjects' groups."
        )
    if (protocol := document["paper_protocol_accuracy"]) is not None:
        found.append(
            f"By the paper's protocol, the plain accuracy of sorted-pairs is {percent(protocol)}. "
            "That comes from the rows that chose the model, so it is no estimate."
        )
    if document["stopped_early"]:
        as_good = sum(shuffle["as_good"] for shuffle in document["shuffles"])
        found.append(
            f"Shuffling stopped after {document['permutations']} rounds, when {as_good} had done "
            "as well as the real groups."
        )
    return found


def baseline_verdict(document: Document) -> str:
    name = document["saved_baseline"]
    figure = percent(document["baselines"][name]["balanced_accuracy"])
    return (
        f"Of the baselines, {method_name(name)} had the best held-out balanced accuracy "
        f"({figure}). Being picked flatters that figure, and it was not tested against chance: "
        f"set relational.method to {name} for that."
    )
