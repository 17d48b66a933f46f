"""How the description of the study and its rules is presented."""

from collections.abc import Iterator
from functools import partial

from relspace_cli.render.blocks import Block, Illustration
from relspace_cli.render.numbers import listed, ratio_text
from relspace_cli.render.pictures import Drawing
from relspace_cli.results.table import Document, Record
from relspace_cli.results.wording import label
from relspace_cli.rules.validation.wording import rows_noun

MOST_COHORTS = 40
FIGURES = {
    "rule-card-<id>": "The crude outcome along each condition's variable, with 95% intervals, in "
    "the rows that tested the rule. The condition's range is shaded.",
    "forest-<id>": "The rule's effect in each cohort (the 40 largest).",
    "survival-<id>": "Kaplan–Meier curves inside the rule and outside it.",
    "rule-overlap": "How the first 8 validated rules overlap. Each line has the rows that meet "
    "the marked rules and no other, and their crude outcome with its 95% interval.",
    "risk-calibration": "What happened, with 95% intervals, in bands of the prediction.",
    "risk-roc": "Sensitivity against specificity, at each threshold of the predicted risk.",
}
_ROWS = {
    "held_out": "in held-out {rows}",
    "cross_validation": "by cross-validation of the whole search",
}


def drawings(validation: Document) -> dict[str, Drawing]:
    description = validation["description"]
    if not (validation["config"]["validate"]["detailed"] and description.get("profiles")):
        return {}
    from relspace_cli.rules.description import figures

    found: dict[str, Drawing] = {}
    detailed = validation["config"]["validate"]["detailed"]
    for rank, rule in enumerate(validation["rules"]):
        name = rule["id"]
        if profiles := description["profiles"].get(name):
            found[f"rule-card-{name}"] = partial(figures.rule_card, name, profiles, validation)
            if rule["curves"]:
                found[f"survival-{name}"] = partial(
                    figures.survival, name, rule["curves"], validation
                )
            if rank < detailed and (lines := _forest_lines(rule, validation)):
                found[f"forest-{name}"] = partial(figures.forest, name, lines, validation)
    if len(description["overlap"]) > 1:
        found["rule-overlap"] = partial(figures.overlap, description["overlap"], validation)
    if performance := description["performance"]:
        found["risk-calibration"] = partial(figures.calibration, performance, validation)
        if performance["roc"]:
            found["risk-roc"] = partial(figures.roc, performance)
    return found


def _forest_lines(rule: Record, validation: Document) -> list[tuple[str, bool, Record]]:
    within = validation["evidence"]["rules"].get(rule["id"], {}).get("within")
    if len(rule["cohorts"]) < 2 and not within:
        return []
    lines = []
    for tests, suffix in ((rule, ""), (within, ", filtered")):
        if tests:
            cohorts = tests["cohorts"]
            largest = sorted(cohorts, key=lambda name: -cohorts[name]["rows"])[:MOST_COHORTS]
            lines += [(name + suffix, False, cohorts[name]) for name in sorted(largest)]
            pooled = {"Validation": tests["validation"], "Replication": tests["replication"]}
            sizes = {test["rows"] for test in cohorts.values()}  # a part may be just one cohort
            lines += [
                (x + suffix, True, y) for x, y in pooled.items() if y and y["rows"] not in sizes
            ]
    return lines


def performance_text(validation: Document) -> str:
    """A sentence on the risk model's AUC, if it has one."""
    performance = validation["description"].get("performance")
    if not performance or performance["auc"] is None:
        return ""
    return (
        f"{_model(validation)} has an AUC of "
        f"{ratio_text(performance['auc'], performance['auc_ci'])}, {_rows(validation)}."
    )


def _model(validation: Document) -> str:
    data = validation["config"]["data"]
    others = [label(validation, name) for name in (data["cohort"], *data["adjust"]) if name]
    return f"The risk model of {listed(['the mined rules', *others])}"


def _rows(validation: Document) -> str:
    method = validation["description"]["performance"]["method"]
    return _ROWS[method].format(rows=rows_noun(validation))


def together(validation: Document) -> Iterator[Block]:
    if performance := validation["description"].get("performance"):
        yield (
            performance_text(validation) or f"{_model(validation)} was checked {_rows(validation)}."
        )
    yield Illustration("rule-overlap")
    if performance:
        yield from map(Illustration, ("risk-calibration", "risk-roc"))


def methods(validation: Document) -> Iterator[str]:
    if performance := validation["description"].get("performance"):
        measures = (
            "Calibration and the area under the ROC curve" if performance["roc"] else "Calibration"
        )
        yield f"{measures} of the rules' risk model were assessed {_rows(validation)}."
