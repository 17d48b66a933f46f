"""What is said of the smallest panel, as part of the view of `relational-classify`."""

from collections.abc import Iterator
from functools import partial

from relspace_cli.panels.classification.verdicts import share_text
from relspace_cli.panels.input_view import group_text
from relspace_cli.render.blocks import Block, Illustration, Section
from relspace_cli.render.numbers import counted, listed, ratio_text
from relspace_cli.results.result import Drawing
from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    flag,
    number,
    ratio,
    share,
    text,
    with_interval,
)
from relspace_cli.results.wording import label
from relspace_cli.stats import ALPHA

MODEL_FILE = "smallest-panel.json"
MOST_NAMED = 6
STABLE = 0.5  # an antigen that fewer folds choose has stand-ins

CURVE = Table(
    "smallest-panel.csv",
    "Held-out accuracy against the number of antigens, which each fold chooses for itself. The "
    "best row was picked by looking, so report `smallest_panel`'s own figures in its place.",
    {
        "size": number("The number of antigens.", "antigens"),
        "added": text("The antigen that this step adds when all rows choose."),
        **with_interval("balanced_accuracy", share("The mean share of each group that is found.")),
        **with_interval("auc", ratio("The area under the ROC curve.", "AUC")),
    },
    lambda document: (document.get("smallest_panel") or {}).get("curve", []),
)
CHOSEN = Table(
    "smallest-panel-antigens.csv",
    "How often each antigen is chosen. One that is left out may differ as much between the groups "
    "as one that is in, but tell the same story.",
    {
        "antigen": text("The antigen."),
        "in_panel": flag("It is in the smallest panel, as all rows choose it."),
        "selection_rate": share("The share of the folds whose own panel holds it.", "chosen in"),
    },
    lambda document: (document.get("smallest_panel") or {}).get("chosen", []),
)
TABLES = (CURVE, CHOSEN)
FIGURES = {
    "smallest-panel": "Held-out accuracy against the number of antigens, with its 95% interval, "
    "and how often each antigen is chosen. Grey ones are not in the panel."
}
FILES = {MODEL_FILE: "The classifier on the smallest panel, for `predict`."}


def _worth_saying(document: Document) -> Record | None:
    """There is no accuracy to keep if the whole panel does no better than chance."""
    return None if (document["p_value"] or 0) > ALPHA else document.get("smallest_panel")


def sentence(document: Document) -> str:
    if not (panel := _worth_saying(document)):
        return ""
    names = [label(document, name) for name in panel["antigens"]]
    size = counted(len(names), "antigen")
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    accuracy = share_text(panel["balanced_accuracy"], panel["balanced_accuracy_ci"])
    lead, low, high = (f"{100 * x:+.1f}" for x in (panel["lead"], *panel["lead_ci"]))
    return (
        f"Smallest panel: {size}, {listed(names)}. Chosen afresh in each fold, such a panel has a "
        f"balanced accuracy of {accuracy} and an AUC of "
        f"{ratio_text(panel['auc'], panel['auc_ci'])}: {lead} points ({low} to {high}) against "
        f"the whole panel. It is saved as {MODEL_FILE}."
    )


def cautions(document: Document) -> Iterator[str]:
    if not (panel := _worth_saying(document)):
        return
    settings = document["config"]["antigens"]["smallest"]
    if panel["lead_ci"][1] < 0 and panel["lead"] < -settings["tolerance"]:
        yield "The smallest panel does not keep the accuracy of the whole one."
    seldom = [
        x["antigen"] for x in panel["chosen"] if x["in_panel"] and x["selection_rate"] < STABLE
    ]
    if seldom:
        yield (
            f"Most folds did without {len(seldom)} of the smallest panel's antigens, so others "
            "may serve as well."
        )


def details(document: Document) -> Iterator[Block]:
    if not (panel := _worth_saying(document)):
        return
    found = (
        f"{share_text(x['sensitivity'], x['sensitivity_ci'])} of {group_text(document, name)}"
        for name, x in panel["groups"].items()
    )
    sizes, named = panel["fold_sizes"], partial(label, document)
    blocks: list[Block] = [
        f"It finds {listed(found)}. The folds chose from {sizes['least']} to {sizes['most']} "
        f"antigens (median {sizes['median']}).",
        Illustration("smallest-panel"),
    ]
    yield Section("The smallest panel", blocks)
    tables = [
        CURVE.show(document, title="Accuracy by size", names={"added": named}),
        CHOSEN.show(document, title="How often each is chosen", names={"antigen": named}),
    ]
    yield Section("The smallest panel, step by step", tables, folded=True)


def drawings(document: Document) -> dict[str, Drawing]:
    from relspace_cli.panels.smallest.figures import size_curve  # matplotlib loads slowly

    return (
        {"smallest-panel": partial(size_curve, document)} if document.get("smallest_panel") else {}
    )


def methods(document: Document) -> Iterator[str]:
    if not (panel := document.get("smallest_panel")):
        return
    settings = document["config"]["antigens"]["smallest"]
    yield (
        "A smaller panel was built by forward selection for a linear discriminant with a shrunken "
        "covariance and equal priors, on standardised log readings winsorised at 1%, with the mean "
        "for a missing one."
    )
    if settings["size"] == "auto":
        yield (
            f"Its size was the smallest, of up to {len(panel['curve'])}, whose cross-validated "
            f"balanced accuracy was within {100 * settings['tolerance']:g} points of the best. Its "
            "accuracy was estimated by nested cross-validation, with the antigens and their number "
            "chosen in each training fold."
        )
    else:
        yield "Its size was set beforehand, and its antigens were chosen in each training fold."
