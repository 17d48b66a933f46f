"""How the rules were sought, for a manuscript. Each sentence rests on the stored result."""

from collections.abc import Iterator

from relspace_cli.config.outcomes import OUTCOME_TYPES
from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.origin import within_cohorts
from relspace_cli.results.table import Document
from relspace_cli.rules.split_view import split_methods


def methods(mined: Document) -> Iterator[str]:
    yield from split_methods(mined)
    settings = mined["config"]["rules"]
    by_likelihood = settings["objective"] == "likelihood"
    yield from _likelihood_search(mined) if by_likelihood else _papers_search(mined)
    yield f"A rule {listed(_limits(settings))}."
    if not mined["complete"]:
        yield f"A time limit of {settings['time_limit']:g} s ended the run early."
    if mined["rules"] and (proof := mined.get("certificate")):
        proved = "was proved" if proof["optimal"] else "was not proved"
        yield f"The first rule {proved} to be the best possible on those rows."
    if mined["null_scores"]:
        yield from _likelihood_test(mined)
    if (mined["risk_model"] or {}).get("shrinkage"):
        yield (
            "In the risk model, each rule's coefficient was multiplied by van Houwelingen and le "
            "Cessie's heuristic shrinkage factor, with half the rule's penalty as its degrees of "
            "freedom, and any intercepts were estimated again."
        )
    if mined["chance"] and (shuffles := len(mined["chance"]["null_z"])):
        yield (
            "To allow for the search, each rule was compared with the best found in each of "
            f"{counted(shuffles, 'shuffle')} of the outcome between subjects"
            f"{within_cohorts(mined['config'])}."
        )


def _likelihood_search(mined: Document) -> Iterator[str]:
    settings, data = mined["config"]["rules"], mined["config"]["data"]
    exact = settings["search"] == "exact"
    floor = f" and a lift of {mined['min_lift']:g}" if mined["min_lift"] > 1 else ""
    yield (
        f"Rules of up to {counted(settings['max_variables'], 'condition')} and at least "
        f"{counted(mined['min_size'], 'row')}{floor} were sought on the learning rows by "
        f"{'branch and bound' if exact else 'coordinate ascent from many starts'}, after HyperCube "
        "(Loucoubar et al. 2011, PLoS ONE 6:e24085)."
    )
    model = OUTCOME_TYPES[data["outcome_type"]].working_model
    if data["matched"]:
        model = "a conditional logistic model"
    known = [*filter(None, [data["matched"] or data["cohort"]]), *data["adjust"], "the other rules"]
    yield (
        "A rule was scored by its likelihood ratio against the other rows in which its variables "
        f"were measured, beyond what {model} of {listed(known)} expected"
        + (f", weighted by {data['weight']}." if data["weight"] else ".")
    )
    scaled = ""
    if mined["dependent"]:
        scaled = f", times the design effect of {listed(mined['dependent'])}"
    yield (
        "Each condition paid a penalty of twice the logarithm of the number of conditions that it "
        f"was chosen from{scaled}."
    )
    most = counted(settings["max_rules"] or 10, "rule")
    added = f"Up to {most} were added for as long as they paid"
    if not exact:
        added += (
            ", each was then revised given the others, and bounds were moved to the roundest value "
            "that fitted about as well"
        )
    yield f"{added}."


def _likelihood_test(mined: Document) -> Iterator[str]:
    data, shuffles = mined["config"]["data"], len(mined["null_scores"]["rules"])
    within = " within matched sets" if data["matched"] else within_cohorts(mined["config"])
    kept = (
        f", which kept the dependence within {listed(mined['dependent'])}"
        if mined["dependent"]
        else ""
    )
    yield (
        "A rule was kept only if it beat, at the 5% level, the best rule that the search found in "
        f"each of {counted(shuffles, 'shuffle')} of the residuals{within}{kept}."
    )


def _papers_search(mined: Document) -> Iterator[str]:
    settings = mined["config"]["rules"]
    search = "a genetic search after HyperCube (Loucoubar et al. 2011, PLoS ONE 6:e24085)"
    if settings["search"] == "exact":
        search = f"branch and bound, starting from {search}"
    yield (
        f"Rules of up to {counted(settings['max_variables'], 'condition')} were sought on the "
        f"learning rows by {search}, maximising {settings['objective']} among rules with at least "
        f"{counted(mined['min_size'], 'row')} and a lift of at least {mined['min_lift']:g}."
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
