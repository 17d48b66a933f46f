"""How the result of `mine-rules` is presented."""

from collections.abc import Iterator

from relspace_cli.render.blocks import Block, Finding, Illustration
from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.origin import within_cohorts
from relspace_cli.results.result import Documents, Summary, View
from relspace_cli.results.table import Document
from relspace_cli.rules.columns import SIGNAL_FIGURE
from relspace_cli.rules.mining.tables import CERTIFICATES, FRONTIER, RULES, TABLES
from relspace_cli.rules.split_view import flow, part_text, split_methods

MOST_SHOWN = 20
_FIGURES = "size positives subjects unknown purity lift z p_search"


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
    if mined["parts"]["validation"]["rows"] or mined["parts"]["replication"]["rows"]:
        return "Run validate-rules."
    return "No rows are held out to test them on."


def _rules(mined: Document) -> Iterator[Block]:
    rules = shown = mined["rules"]
    if not rules:
        return
    if len(rules) > MOST_SHOWN:
        shown = [rules[0], *(rule for rule in rules[1:] if rule["minimized"])][:MOST_SHOWN]
    yield from (Finding(rule["id"], rule["text"]) for rule in shown)
    yield RULES.show(mined, f"id {_FIGURES}", keep=lambda rule: rule in shown)
    if len(shown) < len(rules):
        yield f"rules.csv lists {counted(len(rules) - len(shown), 'more rule')}."
    minimized = counted(sum(rule["minimized"] for rule in rules), "rule")
    yield f"The minimized set of {minimized} covers {mined['coverage']:.0%} of the events."


def _search(mined: Document) -> Iterator[Block]:
    settings, learning = mined["config"]["rules"], mined["parts"]["learning"]
    yield f"Learned on {part_text(learning)}."
    if mined["seeds"] < learning["events"]:
        yield f"A sample of {mined['seeds']:,} events seeded the search."
    yield (
        f"Best {settings['objective']} with min_size {mined['min_size']}, "
        f"min_lift {mined['min_lift']:g} and max_variables {settings['max_variables']}."
    )
    yield mined.get("proof")
    if "proof" in mined and len(mined["rules"]) > 1:
        yield "Each later rule was sought among the rows that the earlier ones leave uncovered."
        yield CERTIFICATES.show(mined, "id rows size best optimal gap", "Proofs")
    yield FRONTIER.show(mined, title="Other sizes")


def details(mined: Document) -> Iterator[Block]:
    yield (
        "These figures are from the learning rows, which chose the rules. They are no estimates, "
        "so do not report them as findings."
    )
    yield mined["verdict"]
    yield RULES.show(mined, f"id text {_FIGURES}", "Rules found")
    yield Illustration("signal-intensity")
    yield from _search(mined)
    yield Illustration("frontier")


def methods(mined: Document) -> Iterator[str]:
    yield from split_methods(mined)
    settings = mined["config"]["rules"]
    search = "a genetic search after HyperCube (Loucoubar et al. 2011, PLoS ONE 6:e24085)"
    if settings["search"] == "exact":
        search = f"branch and bound, starting from {search}"
    yield (
        f"Rules of up to {counted(settings['max_variables'], 'condition')} were sought on the "
        f"learning rows by {search}, maximising {settings['objective']} among rules with at least "
        f"{counted(mined['min_size'], 'row')} and a lift of at least {mined['min_lift']:g}."
    )
    yield f"A rule {listed(_limits(settings))}."
    if not mined["complete"]:
        yield f"A time limit of {settings['time_limit']:g} s ended the run early."
    if mined["rules"] and (proof := mined.get("certificate")):
        proved = "was proved" if proof["optimal"] else "was not proved"
        yield f"The first rule {proved} to be the best possible on those rows."
    if mined["chance"] and (shuffles := len(mined["chance"]["null_z"])):
        yield (
            "To allow for the search, each rule was compared with the best found in each of "
            f"{counted(shuffles, 'shuffle')} of the outcome between subjects"
            f"{within_cohorts(mined['config'])}."
        )


def _limits(settings: Document) -> Iterator[str]:
    yield f"joined at most {counted(settings['max_levels'], 'level')} in a condition"
    if settings["bins"] != "all":
        yield f"cut numbers at the edges of {settings['bins']} bins"
    if settings["missingness"]:
        yield "could ask whether a value was missing"
    if settings["min_subjects"] > 1:
        yield f"held at least {settings['min_subjects']:,} subjects"
    yield from (f"had a condition on {name}" for name in settings["require"])
    yield from (f"bounded {name} on one side ({x})" for name, x in settings["one_sided"].items())
    yield from (f"bounded {name} in steps of {step:g}" for name, step in settings["steps"].items())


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
        "rules.json": "The rules, their `conditions` and `coverage`, the limits used, and any "
        "`certificate`. `complete` is false if the search was stopped early.",
        "rules.sql": "The rules as SQL.",
        "rules.R": "The rules as an R function.",
        "rules.py": "The rules as a pandas function.",
    },
    leads=_is_untested,
)
