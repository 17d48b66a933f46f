"""The paragraph on screening, mining and validation."""

from collections.abc import Iterator

from relspace_cli.config.conditions import Condition
from relspace_cli.render.numbers import counted
from relspace_cli.reports.html.methods.phrases import filter_text, listed, within_cohorts
from relspace_cli.reports.html.results import Document, Documents
from relspace_cli.reports.html.verdicts import tests_mined_rules
from relspace_cli.stats import ALPHA


def rule_sentences(documents: Documents) -> Iterator[str]:
    mined, validation, screening = map(documents.get, ("rules", "validation", "screening"))
    if not (any_result := mined or screening or validation):
        return
    config = any_result["config"]
    outcome, positive = config["data"]["outcome"], config["data"]["positive"]
    if positive:
        event = positive if isinstance(positive, dict) else {"levels": positive}
        yield f"The event was {Condition(variable=outcome, **event)}."
    else:
        yield f"The event was recorded in the column {outcome}."
    if any_result["parts"]["learning"]["rows"]:
        yield _split(any_result["parts"], config)
    if screening:
        yield (
            f"On the learning rows, {counted(len(screening['variables']), 'variable')} were "
            "screened one at a time against "
            f"{screening['config']['screen']['permutations']:,} shuffles of the outcome, with "
            "Westfall and Young's adjustment."
        )
    if mined:
        yield from _search(mined)
    tested = validation and validation["evidence"]["part"]
    if validation and tested:
        yield from _validation(validation, bool(mined))
        yield from _evidence(validation)
    if mined and not (tested and tests_mined_rules(validation)):
        yield "No mined rule was tested on held-out subjects."


def _counts(part: Document) -> str:
    subjects = f" from {counted(part['subjects'], 'subject')}" * (part["subjects"] < part["rows"])
    return f"{counted(part['rows'], 'row')}{subjects}, with {counted(part['events'], 'event')}"


def _split(parts: Document, config: Document) -> str:
    learning = f"a learning set ({_counts(parts['learning'])})"
    chosen = config["split"]["learn_cohort"]
    subjects = f"The subjects of {listed(chosen)}" if chosen else "Subjects"
    if parts["validation"]["rows"]:
        sentence = (
            f"{subjects} were split at random{within_cohorts(config)} into {learning} and a "
            f"validation set ({_counts(parts['validation'])})."
        )
    else:
        sentence = f"{subjects} formed {learning}, with no validation set."
    if parts["replication"]["rows"]:
        sentence += f" Other cohorts were kept for replication ({_counts(parts['replication'])})."
    return sentence


def _search(mined: Document) -> Iterator[str]:
    settings = mined["config"]["rules"]
    search = "a genetic search after HyperCube (Loucoubar et al. 2011, PLoS ONE 6:e24085)"
    if settings["search"] == "exact":
        search = f"branch and bound, starting from {search}"
    yield (
        f"Rules of up to {counted(settings['max_variables'], 'condition')} were sought on the "
        f"learning rows by {search}, maximising {settings['objective']} among rules with at least "
        f"{counted(mined['min_size'], 'row')} and a lift of at least {mined['min_lift']:g}."
    )
    limits = [
        f"joined at most {counted(settings['max_levels'], 'level')} in a condition",
        *[f"cut numbers at the edges of {settings['bins']} bins"] * (settings["bins"] != "all"),
        *["could ask whether a value was missing"] * settings["missingness"],
        *[f"held at least {settings['min_subjects']:,} subjects"] * (settings["min_subjects"] > 1),
        *(f"had a condition on {name}" for name in settings["require"]),
        *(f"bounded {name} on one side ({x})" for name, x in settings["one_sided"].items()),
        *(f"bounded {name} in steps of {step:g}" for name, step in settings["steps"].items()),
    ]
    yield f"A rule {listed(limits)}."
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


def _validation(validation: Document, described: bool) -> Iterator[str]:
    config, parts = validation["config"], validation["parts"]
    unseen = [part for part in ("validation", "replication") if parts[part]["rows"]]
    count, rows = counted(len(validation["rules"]), "rule"), f"the {listed(unseen)} rows"
    if config["validate"]["prespecified"]:
        rows = f"all rows ({_counts(parts['validation'])})"
        yield f"We tested {count}, declared as fixed before the data were seen, on {rows}."
    elif config["validate"]["rules"]:
        yield f"We tested {count}, written by hand, on {rows}."
    else:
        source = "" if described else " of an earlier search that is not described here"
        yield f"We tested the best rule and the minimized set{source} ({count}) on {rows}."
    repeated = any(parts[part]["subjects"] < parts[part]["rows"] for part in unseen)
    jackknife = ", or a delete-one-subject jackknife test where that gave a larger p" * repeated
    yield (
        "Risk inside each rule was compared with that outside by a one-sided exact test"
        f"{within_cohorts(config)}{jackknife}, with Holm's adjustment across rules and a level "
        f"of {ALPHA}."
    )
    yield (
        "Each condition was tested likewise against the rows that failed it alone, with Holm's "
        "adjustment across all conditions."
    )
    if config["data"]["cohort"]:
        yield "Relative risks were pooled over cohorts by Mantel and Haenszel's method."
    yield f"Intervals are at 95%{', and allow for the repeated rows of subjects' * repeated}."


def _evidence(validation: Document) -> Iterator[str]:
    config, evidence = validation["config"], validation["evidence"]
    settings, rules = config["validate"], evidence["rules"].values()
    if models := [rule["regression"] for rule in rules if rule["regression"]]:
        gee = ", by generalised estimating equations" * (models[0]["method"] == "GEE")
        yield f"Conditions and their interactions were entered in logistic models{gee}."
    if any(rule["adjustment"] for rule in rules):
        yield f"Odds ratios were adjusted for {listed(settings['confounders'])}."
    if any(rule["heterogeneity"]["q"] is not None for rule in rules):
        yield "Heterogeneity between cohorts was tested with Cochran's Q."
    if settings["within"]:
        yield f"The tests were repeated in rows where {filter_text(settings['within'], config)}."
    if any(place["refit"] for rule in rules for place in rule["places"]):
        yield f"As an exploratory analysis, the range of {settings['refit']} was fitted anew."
    if evidence["rivals"]:
        yield (
            "Rival groups from logistic models, a CART tree and variants of the rules were chosen "
            "on the learning rows and scored on held-out ones."
        )
    if evidence["stability"]:
        yield (
            f"Stability was assessed by searching {evidence['stability']['resamples']:,} random "
            "halves of the learning subjects."
        )
