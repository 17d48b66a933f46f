"""How the result of `mine-rules` is presented."""

from collections.abc import Iterator

from relspace_cli.render.blocks import Block, Finding, Illustration
from relspace_cli.render.numbers import counted
from relspace_cli.results.result import Documents, Summary, View
from relspace_cli.results.table import Document
from relspace_cli.rules.columns import SIGNAL_FIGURE
from relspace_cli.rules.mining.methods import methods
from relspace_cli.rules.mining.tables import (
    BOUNDS,
    CERTIFICATES,
    FRONTIER,
    LIFT_FRONTIER,
    RULES,
    TABLES,
)
from relspace_cli.rules.split_view import flow, part_text

MOST_SHOWN = 20


def _figures(mined: Document) -> str:
    last = "score" if _by_likelihood(mined) else "z"
    return f"size positives subjects unknown purity lift {last} p_search"


def _by_likelihood(mined: Document) -> bool:
    return bool(mined["config"]["rules"]["objective"] == "likelihood")


def summary(mined: Document) -> Summary:
    cautions = []
    if not mined["complete"]:
        cautions.append("The time limit ended the run early; this is the best so far.")
    if mined["rules"]:
        cautions.append(
            "There is no finding yet. These rows chose the rules, so the figures flatter them. "
            + _next_step(mined)
        )
    return Summary(mined["verdict"], cautions=cautions, more=[*_rules(mined), *_search(mined)])


def _next_step(mined: Document) -> str:
    if mined["config"]["validate"]["rules"]:
        return "validate-rules tests those of the config in their place."
    parts = mined["parts"]
    held_out = parts["validation"]["rows"] or parts["replication"]["rows"]
    if held_out or mined["method"] == "resampling":
        return "Run validate-rules."
    return "No rows are held out to test them on."


def _rules(mined: Document) -> Iterator[Block]:
    rules = shown = mined["rules"]
    if not rules:
        return
    if len(rules) > MOST_SHOWN:
        shown = [rules[0], *(rule for rule in rules[1:] if rule["minimized"])][:MOST_SHOWN]
    yield from (Finding(rule["id"], rule["text"]) for rule in shown)
    yield RULES.show(
        mined,
        f"id {_figures(mined)}",
        keep=lambda rule: rule in shown,
        shuffles=mined["config"]["rules"]["permutations"],
    )
    if len(shown) < len(rules):
        yield f"rules.csv lists {counted(len(rules) - len(shown), 'more rule')}."
    if not _by_likelihood(mined) and mined["coverage"] is not None:
        minimized = counted(sum(rule["minimized"] for rule in rules), "rule")
        yield f"The minimized set of {minimized} covers {mined['coverage']:.0%} of the events."
    yield BOUNDS.show(mined, title="How sure the bounds are")


def _search(mined: Document) -> Iterator[Block]:
    settings, learning = mined["config"]["rules"], mined["parts"]["learning"]
    yield f"Learned on {part_text(learning)}."
    if mined["seeds"] is not None and mined["seeds"] < learning["events"]:
        yield f"A sample of {mined['seeds']:,} events seeded the search."
    floor = f" and a lift of {mined['min_lift']:g}" if mined["min_lift"] > 1 else ""
    yield (
        f"Sought by {settings['objective']}: rules of up to "
        f"{counted(settings['max_variables'], 'condition')}, with at least "
        f"{counted(mined['min_size'], 'row')}{floor}."
    )
    yield mined.get("proof")
    if "proof" in mined and len(mined["rules"]) > 1:
        if not _by_likelihood(mined):
            yield "Each later rule was sought among the rows that the earlier ones leave uncovered."
        yield CERTIFICATES.show(mined, "id rows size best optimal gap", "Proofs")
    yield FRONTIER.show(mined, title="Other sizes")


def details(mined: Document) -> Iterator[Block]:
    yield (
        "These figures are from the learning rows, which chose the rules. They are no estimates, "
        "so do not report them as findings."
    )
    yield mined["verdict"]
    yield RULES.show(
        mined,
        f"id text {_figures(mined)}",
        "Rules found",
        shuffles=mined["config"]["rules"]["permutations"],
    )
    yield Illustration("signal-intensity")
    yield from _search(mined)
    yield LIFT_FRONTIER.show(mined, title="Smaller groups at higher risk, with rules.min_lift")
    yield Illustration("frontier")


def _upgrade(mined: Document) -> Document:
    """The fields of the likelihood objective are empty in a result of release 0.2.0."""
    empty: Document = {
        "null_scores": None,
        "risk_model": None,
        "lift_frontier": [],
        "dependent": [],
    }
    rules = [{"score": None, "added_score": None, "bounds": [], **rule} for rule in mined["rules"]]
    return {**empty, "method": "held_out", **mined, "rules": rules}


def _is_untested(documents: Documents) -> bool:
    validation = documents.get("validation")
    return validation is None or bool(validation["config"]["validate"]["rules"])


VIEW = View(
    "The search for rules",
    summary,
    details,
    methods,
    flow,
    TABLES,
    figures={
        "signal-intensity": SIGNAL_FIGURE,
        "frontier": "How much lift a larger rule gives up, on the learning rows.",
    },
    files={
        "rules.json": "The rules, their `conditions` and `coverage`, the limits used, the "
        "`risk_model`, the shuffles' `null_scores`, the `method` of validation and any "
        "`certificate`. `complete` is false if the search was stopped early.",
        "rules.sql": "The rules as SQL.",
        "rules.R": "The rules as an R function.",
        "rules.py": "The rules as a pandas function.",
    },
    leads=_is_untested,
    upgrade=_upgrade,
)
