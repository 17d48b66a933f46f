"""How the rules were tested, for a manuscript. Each sentence rests on the stored result."""

from collections.abc import Iterator

from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.origin import filter_text, within_cohorts
from relspace_cli.results.table import Document, Record
from relspace_cli.results.wording import label
from relspace_cli.rules.split_view import outcome_kind, part_text
from relspace_cli.rules.validation.tables import HETEROGENEITY, PARTS
from relspace_cli.stats import ALPHA


def verdict_methods(validation: Document) -> Iterator[str]:
    config = validation["config"]
    yield from _what_was_tested(validation)
    if validation["design"] is None:
        yield from _of_release_0_2(validation)
    else:
        yield from _effects(validation)
        yield from _variances(validation)
        yield from _tests(validation)
    if HETEROGENEITY.rows(validation):
        yield (
            "Differences between cohorts were tested with Cochran's Q. The test within each cohort "
            f"was {'Holm-corrected' if validation['design'] is None else 'not corrected'}."
        )
    if within := config["validate"]["within"]:
        yield f"The tests were repeated in rows where {filter_text(within, config)}."


def _what_was_tested(validation: Document) -> Iterator[str]:
    settings, parts = validation["config"]["validate"], validation["parts"]
    count = counted(len(validation["rules"]), "rule")
    rules = f"{count}, written by hand," if settings["rules"] else f"the mined rules ({count})"
    used = [part for part in PARTS if parts[part]["rows"]]
    if validation["method"] == "resampling":
        used.insert(0, "learning")
    if settings["prespecified"]:
        rows = f"all rows ({part_text(parts['validation'])})"
        yield f"We tested {count}, declared as fixed before the data were seen, on {rows}."
    elif used:
        yield f"We tested {rules} on the {listed(used)} rows."
    if second := validation["second_study"]:
        yield (
            f"The rules were applied unchanged to a second study ({second['name']}, "
            f"{counted(second['rows'], 'row')}), and tested there as a replication."
        )


def _effects(validation: Document) -> Iterator[str]:
    outcome, design = validation["outcome"], validation["design"]
    data = validation["config"]["data"]
    steps = []
    if data["matched"] or data["cohort"]:
        steps.append(f"stratified by {'matched set' if data['matched'] else 'cohort'}")
    if data["weight"]:
        steps.append(f"weighted by {label(validation, data['weight'])}")
    if names := validation["adjusted_for"]:
        steps.append(f"adjusted for {listed(label(validation, name) for name in names)}")
    model = f"{outcome['model']}, {listed(steps)}" if steps else outcome["model"]
    yield f"Each rule's {outcome['measure']} was estimated by {model}."
    if splines := design["splines"]:
        yield (
            "Linear splines, with knots at the quintiles and at the 5th and 95th percentiles, were "
            f"used for {listed(label(validation, name) for name in splines)}."
        )
    if lacking := design["lacking_covariates"]:
        yield f"Rows that lacked a covariate were left out of these models (n = {lacking:,})."
    if any(
        test["effect"]["rows"] + lacking < test["rows"] + test["unknown"]
        for test in _overall(validation)
    ):
        yield (
            "A rule's effect was estimated among the rows in which all its variables were "
            "measured. Crude figures compare it with every row known to be outside it."
        )
    if outcome["measure"] == "hazard ratio":
        yield "Survival curves are Kaplan and Meier's, with no adjustment."


def _variances(validation: Document) -> Iterator[str]:
    design, data = validation["design"], validation["config"]["data"]
    shared = []
    if design["subjects_repeat"]:
        shared.append("the repeated rows of subjects")
    if design["clusters"]:
        name = label(validation, data["cluster"] or data["matched"])
        shared.append(f"{counted(design['clusters'], 'cluster')} ({name})")
    if design["periods"]:
        names = listed(label(validation, name) for name in design["period_names"])
        chosen = ", chosen automatically" if data["period"] == "auto" else ""
        shared.append(f"{counted(design['periods'], 'shared period')} ({names}{chosen})")
    if shared:
        yield f"Intervals are at 95%, and they and the tests allow for {listed(shared)}."
    else:
        yield "Intervals are at 95%."
    if shared or data["weight"] or outcome_kind(validation).numeric:
        yield (
            "Each variance was the larger of a bias-reduced sandwich estimate (CR2) and a "
            "model-based one, with Satterthwaite's degrees of freedom."
        )
    if within := sorted({name for x in _overall(validation) for name in x["effect"]["within"]}):
        yield (
            f"Where fewer than five {' or '.join(within)} were on one side of a rule, rows were "
            f"compared within {listed(within)}."
        )


def _tests(validation: Document) -> Iterator[str]:
    outcome, design = validation["outcome"], validation["design"]
    data = validation["config"]["data"]
    shared = design["subjects_repeat"] or design["clusters"] or design["periods"]
    plain = not (shared or data["weight"] or validation["adjusted_for"])
    if outcome["level_name"] == "mean":
        test = "t tests"
    else:
        yield "Intervals of ratios invert a likelihood-ratio test on effective counts of events."
        exact = plain and outcome["kind"] == "binary"
        test = "exact conditional tests" if exact else "that test, with a continuity correction"
    if validation["method"] == "resampling":
        yield from _internal_validation(validation)
        yield f"Rows that the search had not seen, and single cohorts, were judged by {test}."
    else:
        way = "higher" if outcome["direction"] == "high" else "lower"
        yield (
            f"Rules were judged by {test}, one-sided for a {way} outcome, at a level of {ALPHA} "
            "after Holm's correction for the number of rules."
        )
        yield (
            "Each condition was tested likewise against the rows that failed it alone, with Holm's "
            "correction for the number of conditions."
        )
    yield "No comparison was made with fewer than five subjects or clusters on one side."


def _internal_validation(validation: Document) -> Iterator[str]:
    checks = validation["resampling"]
    yield (
        "Validation was internal. Each rule was compared with the best that the whole search found "
        f"in {counted(checks['shuffles'], 'shuffle')} of the residuals, and each condition, within "
        f"the others, with the best single condition found there, at a level of {ALPHA}."
    )
    yield (
        "Effects, risks and their intervals were corrected for optimism by repeating the search in "
        f"{counted(checks['resamples'], 'bootstrap sample')}. Counts and crude figures are as seen."
    )


def _overall(validation: Document) -> list[Record]:
    return [rule[part] for rule in validation["rules"] for part in PARTS if rule[part]]


def _of_release_0_2(validation: Document) -> Iterator[str]:
    config, parts = validation["config"], validation["parts"]
    test = f"a one-sided exact test{within_cohorts(config)}"
    if any(parts[part]["subjects"] < parts[part]["rows"] for part in PARTS):
        test += ", or a delete-one-subject jackknife test where that gave a larger p"
    yield (
        f"Risk inside each rule was compared with that of all other rows by {test}, at a level of "
        f"{ALPHA} after Holm's correction for the number of rules. Each condition was tested "
        "likewise against the rows that failed it alone."
    )
    if config["data"]["cohort"]:
        yield "Risk ratios were pooled over cohorts by Mantel and Haenszel's method."
    yield "Intervals are at 95%."
