"""How the evidence about tested rules is presented: models, rivals and stability."""

from collections.abc import Iterator

from relspace_cli.render.blocks import Block, Illustration, Section
from relspace_cli.render.numbers import counted, listed, ratio_text
from relspace_cli.results.table import Document, Record
from relspace_cli.rules.validation import evidence_tables as tables

FIGURES = {
    "rivals": "The first rule and its rivals, by held-out size and lift.",
    "rivals-tree": "A CART tree, for comparison with the rules.",
    "stability": "The variables that searches on halves of the learning subjects use.",
    "optimality": "The first rule among a random sample of the other ranges of its variables.",
}
_RIVAL = "size lift lift_ratio beats_rule"


def remarks(validation: Document) -> Iterator[str]:
    """A few lines on the first rule, if it passed."""
    evidence = validation["evidence"]
    passed = [x["id"] for x in validation["rules"] if x["validated"] or x["replicated"]]
    if evidence["detailed"] and (name := evidence["detailed"][0]) in passed:
        if stability := evidence["stability"]:
            yield (
                f"A rule like {name} returns in {stability['rules'][name]['returns']:.0%} of "
                f"{stability['resamples']} halves of the learning subjects."
            )
        if found := evidence["rules"][name]["adjustment"]:
            yield (
                f"Its odds ratio is {_odds(found['unadjusted'])}; adjusted for "
                f"{listed(found['confounders'])}, {_odds(found['adjusted'])}."
            )
        yield from _best_rivals(validation)
    yield from _other_ranges(validation)
    yield from evidence["notes"]


def _odds(term: Record) -> str:
    if term["odds_ratio"] is None or term["note"]:
        return f"not estimable ({term['note']})"
    return ratio_text(term["odds_ratio"], term["odds_ratio_ci"])


def _best_rivals(validation: Document) -> Iterator[str]:
    """The best of each kind by z on the learning rows, so that its held-out lift is fair."""
    if not (rivals := validation["evidence"]["rivals"]):
        return
    kinds = {
        "logistic model": rivals["models"],
        "CART node": rivals["tree"][1:],
        "variant": rivals["variants"][rivals["rule"]][1:],
    }
    for kind, entries in kinds.items():
        if entries:
            best = max((entry["group"] for entry in entries), key=lambda x: x["learning_z"] or 0)
            yield (
                f"The best {kind} holds {counted(best['held_out']['size'], 'row')}, at "
                f"{ratio_text(best['lift_ratio'], best['lift_ratio_ci'])} times "
                f"{rivals['rule']}'s lift."
            )


def _other_ranges(validation: Document) -> Iterator[str]:
    for name, result in validation["optimality"].items():
        widest, best = result["checks"][-1], max(result["checks"], key=lambda x: x["best_lift"])
        yield (
            f"Other ranges for {name}, on the rows it was chosen on: {widest['as_large']:,} of "
            f"{widest['combinations']:,} are as large, and {widest['better']:,} of those beat its "
            f"lift of {result['lift']:.2f}."
        )
        if not widest["every_value"]:
            yield "Close values were grouped."
        if best["better"]:
            yield (
                f"The best has a lift of {best['best_lift']:.2f}, and is not tested: "
                f"{best['best_text']}"
            )


def details(validation: Document) -> Iterator[Block]:
    yield from validation["evidence"]["notes"]
    models = [
        tables.CARDS.show(
            validation,
            "id condition rule_lift lift_without size_gain coverage",
            "What each condition adds",
            keep=lambda row: not row["cohort"] and not row["filtered"],
        ),
        tables.ADJUSTED.show(
            validation, "id model confounders rows odds_ratio log10_p note", "Confounders"
        ),
        tables.REGRESSION.show(validation, "id model name odds_ratio log10_p note", "Regression"),
    ]
    rivals = [
        Illustration("rivals"),
        tables.RIVAL_MODELS.show(validation, f"text method {_RIVAL}", "Logistic models"),
        tables.RIVAL_VARIANTS.show(validation, f"id dropped added {_RIVAL}", "Variants"),
        Illustration("rivals-tree"),
    ]
    stability = [
        Illustration("stability"),
        tables.STABILITY.show(
            validation, "id rule_returns condition returns end low median high level level_share"
        ),
    ]
    ranges = [
        tables.REFITS.show(
            validation,
            "id cohort filtered condition size lift original_size original_lift",
            "Exploratory refit",
        ),
        tables.OPTIMALITY.show(
            validation, "id variables combinations as_large better best_lift best_text"
        ),
        Illustration("optimality"),
    ]
    yield Section("Models", models, folded=True)
    yield Section("Rivals", rivals, folded=True)
    yield Section("Stability", stability, folded=True)
    yield Section("Other ranges", ranges, folded=True)


def methods(validation: Document) -> Iterator[str]:
    settings, evidence = validation["config"]["validate"], validation["evidence"]
    rules = evidence["rules"].values()
    if models := [rule["regression"] for rule in rules if rule["regression"]]:
        gee = ", by generalised estimating equations" if models[0]["method"] == "GEE" else ""
        yield f"Conditions and their interactions were entered in logistic models{gee}."
    if any(rule["adjustment"] for rule in rules):
        yield f"Odds ratios were adjusted for {listed(settings['confounders'])}."
    if tables.REFITS.rows(validation):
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
