"""How the evidence about tested rules is presented: models, rivals and stability."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from relspace_cli.render.blocks import Block, Illustration, Section
from relspace_cli.render.numbers import counted, listed, ratio_text
from relspace_cli.results.table import Document, Record
from relspace_cli.rules.validation import evidence_tables as tables
from relspace_cli.rules.validation.wording import level_number, level_unit

FIGURES = {
    "rivals": "The first rule and its rivals, by held-out size and effect.",
    "rivals-tree": "A CART tree, for comparison with the rules.",
    "stability": "The variables that the search uses when it is run on other samples of subjects.",
    "optimality": "The first rule among a random sample of the other ranges of its variables.",
}
_RIVAL = "size effect lift_ratio beats_rule untestable"
_NO_CONTEST = (
    "No rows are held out, so rivals are listed but not scored against the rules: every one would "
    "be flattered by the rows that chose it. Set split.validation_fraction for a fair contest."
)
_NO_RANGES = (
    "Other ranges were not tried for a higher risk, which the likelihood objective does not seek. "
    "Set validate.optimality to try them."
)


def remarks(validation: Document) -> Iterator[str]:
    """A few lines on the first rule, if it passed."""
    evidence = validation["evidence"]
    passed = [x["id"] for x in validation["rules"] if x["validated"] or x["replicated"]]
    if evidence["detailed"] and (name := evidence["detailed"][0]) in passed:
        if stability := evidence["stability"]:
            yield (
                f"A rule like {name} returns in {stability['rules'][name]['returns']:.0%} of "
                f"{stability['resamples']} resamples of the learning subjects."
            )
        if evidence["part"] != "learning":
            if found := evidence["rules"][name]["adjustment"]:
                yield (
                    f"Its {found['adjusted'].get('measure') or 'odds ratio'} is "
                    f"{_term_text(found['unadjusted'])}; adjusted for "
                    f"{listed(found['confounders'])}, {_term_text(found['adjusted'])}."
                )
            yield from _best_rivals(validation)
    yield from _other_ranges(validation)
    yield from evidence["notes"]


def _term_text(term: Record) -> str:
    if term["note"]:
        return f"not estimable ({term['note']})"
    name = "effect" if term.get("measure") else "odds_ratio"
    return ratio_text(term[name], term[f"{name}_ci"])


def _best_rivals(validation: Document) -> Iterator[str]:
    """The best of each kind by z on the learning rows, so that its held-out figures are fair."""
    if not (rivals := validation["evidence"]["rivals"]):
        return
    own, *variants = rivals["variants"][rivals["rule"]]
    kinds = {"regression": rivals["models"], "CART node": rivals["tree"][1:], "variant": variants}
    best, least = {}, rivals.get("least_size", 0)  # the z of a handful of rows can be huge
    for kind, entries in kinds.items():
        if large := [x["group"] for x in entries if x["group"]["learning_size"] >= least]:
            best[kind] = max(large, key=lambda group: group["learning_z"] or 0)
    if best:
        winners = [f"the best {kind}" for kind, group in best.items() if group["beats_rule"]]
        yield (
            f"On held-out rows, {rivals['rule']} ({_group_text(own['group'])}) is beaten by "
            f"{listed(winners) if winners else 'none of its best rivals'}."
        )
    for kind, group in best.items():
        yield f"The best {kind}: {_group_text(group)}."


def _group_text(group: Record) -> str:
    test = group["held_out"]
    rows = counted(test["size"], "row")
    if test["untestable"]:
        return f"{rows}; {test['untestable']}"
    if "effect" not in test:  # as earlier releases stored it
        return f"{rows}, lift {ratio_text(test['lift'], test['lift_ci'])}"
    effect = test["effect"]
    return f"{rows}, {effect['measure']} {ratio_text(effect['estimate'], effect['ci'])}"


def _other_ranges(validation: Document) -> Iterator[str]:
    name, written = _level_words(validation)
    high = validation["outcome"]["direction"] == "high"
    for rule, result in validation["optimality"].items():
        widest = result["checks"][-1]
        yield (
            f"Other ranges for {rule}, on the rows it was chosen on: {widest['as_large']:,} of "
            f"{widest['combinations']:,} are as large, and {widest['better']:,} of those have a "
            f"{'higher' if high else 'lower'} {name}."
        )
        if not widest["every_value"]:
            yield "Close values were grouped."
        if better := [x for x in result["checks"] if x["better"] and "best_level" in x]:
            best = (max if high else min)(better, key=lambda x: x["best_level"])
            yield (
                f"The best has a {name} of {written(best['best_level'])}, against "
                f"{written(result['level'])}, and is not tested: {best['best_text']}"
            )


def _level_words(validation: Document) -> tuple[str, Callable[[float], str]]:
    def written(level: float) -> str:
        return f"{level_number(validation, level)} {level_unit(validation)}".rstrip()

    return validation["outcome"]["level_name"], written


def details(validation: Document) -> Iterator[Block]:
    yield from validation["evidence"]["notes"]
    name, written = _level_words(validation)
    levels = {
        "rule_level": f"{name} with it",
        "level_without": f"{name} without it",
        "learning_level": f"{name} on the rows that chose it",
        "best_level": f"{name} of the best",
    }
    words: dict[str, Any] = {
        "headings": levels | {"effect": validation["outcome"]["measure"]},
        "names": dict.fromkeys(levels, written),
    }
    stability = [
        Illustration("stability"),
        tables.STABILITY.show(
            validation, "id rule_returns condition returns end low median high level level_share"
        ),
    ]
    ranges: list[Block] = [
        tables.REFITS.show(
            validation,
            "id cohort filtered condition size lift original_size original_lift",
            "Exploratory refit",
        ),
        tables.OPTIMALITY.show(
            validation, "id variables combinations as_large better best_level best_text", **words
        ),
        Illustration("optimality"),
    ]
    config = validation["config"]
    by_likelihood = config["rules"]["objective"] == "likelihood" and not config["validate"]["rules"]
    if validation["rules"] and by_likelihood and config["validate"]["optimality"] == "auto":
        ranges.append(_NO_RANGES)
    yield Section("Models", list(_models(validation, words)), folded=True)
    yield Section("Rivals", list(_rivals(validation, words)), folded=True)
    yield Section("Stability", stability, folded=True)
    yield Section("Other ranges", ranges, folded=True)


def _models(validation: Document, words: Mapping[str, Any]) -> Iterator[Block]:
    terms = "odds_ratio effect log10_p note"
    if validation["evidence"]["part"] == "learning":
        terms = "odds_ratio effect"
        yield "These rows chose the rules, so these figures flatter them, and have no intervals."
    yield tables.CARDS.show(
        validation,
        "id condition rule_level level_without size_gain coverage",
        "What each condition adds",
        keep=lambda row: not row["cohort"] and not row["filtered"],
        **words,
    )
    yield tables.ADJUSTED.show(
        validation, f"id model confounders rows {terms}", "Confounders", **words
    )
    yield tables.REGRESSION.show(
        validation,
        f"id model name {terms}",
        "Regression",
        keep=lambda row: row["name"] != "intercept",
        **words,
    )


def _rivals(validation: Document, words: Mapping[str, Any]) -> Iterator[Block]:
    if not validation["evidence"]["rivals"]:
        return
    if validation["evidence"]["part"] == "learning":
        yield _NO_CONTEST
        chosen = "text learning_size learning_level"
        yield tables.RIVAL_MODELS.show(validation, chosen, "Stepwise regression", **words)
        yield tables.RIVAL_TREE.show(
            validation, chosen, "The leaves of a CART tree", keep=lambda row: row["leaf"], **words
        )
        return
    yield Illustration("rivals")
    yield tables.RIVAL_MODELS.show(validation, f"text method {_RIVAL}", "Regressions", **words)
    yield tables.RIVAL_VARIANTS.show(validation, f"id dropped added {_RIVAL}", "Variants", **words)
    yield Illustration("rivals-tree")


def methods(validation: Document) -> Iterator[str]:
    settings, evidence = validation["config"]["validate"], validation["evidence"]
    rules = evidence["rules"].values()
    if models := [rule["regression"] for rule in rules if rule["regression"]]:
        kind = f"{models[0]['method']} regression models"
        if models[0]["method"] == "GEE":
            kind = "logistic models, by generalised estimating equations"
        yield f"Conditions and their interactions were entered in {kind}."
    if tables.REFITS.rows(validation):
        yield f"As an exploratory analysis, the range of {settings['refit']} was fitted anew."
    if evidence["rivals"] and evidence["part"] == "learning":
        yield "Stepwise regression and a CART tree were fitted for comparison, but not validated."
    elif evidence["rivals"]:
        yield (
            "Rival groups from regression models, a CART tree and variants of the rules were "
            "chosen on the learning rows and scored on held-out ones."
        )
    if evidence["stability"]:
        bootstrapped = validation["resampling"]["resamples"]
        yield (
            f"Stability was assessed by searching {evidence['stability']['resamples']:,} "
            f"{'bootstrap samples' if bootstrapped else 'random halves'} of the learning subjects."
        )
