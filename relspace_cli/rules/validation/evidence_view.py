"""The evidence in a few lines. Only the first rule is detailed, and only if it passed."""

from collections.abc import Iterator, Sequence

from relspace_cli.errors import listing
from relspace_cli.render.numbers import counted, log_p_text, ratio_text
from relspace_cli.render.terminal import say, show_table
from relspace_cli.rules.validation.coverage import RuleSet
from relspace_cli.rules.validation.evidence import Dossier, RuleEvidence
from relspace_cli.rules.validation.rivals import Rivals
from relspace_cli.rules.validation.stability import ConditionStability
from relspace_cli.rules.validation.verdicts import TestedRule
from relspace_cli.stats import ALPHA
from relspace_cli.stats.comparison import MIN_CLUSTERS
from relspace_cli.stats.logistic import Term

MOST_COHORTS = 6


def show_evidence(dossier: Dossier, tested: Sequence[TestedRule]) -> None:
    passed = [rule.id for rule in tested if rule.validated or rule.replicated]
    if passed:
        say()
    for sentence in _sets(dossier.sets):
        say(sentence)
    for name in passed:
        card = dossier.rules[name].places[0].card
        if 0 < card.subjects_with_half < MIN_CLUSTERS:
            few = counted(card.subjects_with_half, "subject")
            say(f"{name} rests on few subjects: half of its held-out events come from {few}.")
    if dossier.detailed and dossier.detailed[0] in passed:
        _show_rule(dossier, dossier.detailed[0])
    for note in dossier.notes:
        say(note)


def _sets(sets: Sequence[RuleSet]) -> Iterator[str]:
    for found in sets:
        if found.set == "validated" and found.comparison.positives:
            lift = ratio_text(found.comparison.lift, found.comparison.lift_ci)
            yield (
                f"The validated set covers {found.coverage:.0%} of the {found.part} events, at a "
                f"lift of {lift}." + " These rows chose the set." * found.chosen_here
            )


def _show_rule(dossier: Dossier, name: str) -> None:
    evidence = dossier.rules[name]
    card = evidence.places[0].card
    say()
    say(f"{name} in detail, on the {dossier.part} rows (lift {ratio_text(card.lift)})", bold=True)
    header = ["condition", "lift without", "rows gained"]
    rows: list[list[str | list[str]]] = [
        [part.condition, ratio_text(part.lift_without), f"{part.size_gain:,}"]
        for part in card.conditions
    ]
    if dossier.stability:
        header += ["returns", "bounds, 5-95%"]
        for row, part in zip(rows, dossier.stability.rules[name].conditions, strict=True):
            row += [f"{part.returns:.0%}", _bounds(part)]
    show_table(header, rows)
    if dossier.stability:
        share, count = dossier.stability.rules[name].returns, dossier.stability.resamples
        say(f"A rule like it returns in {share:.0%} of {count} halves of the learning subjects.")
    for sentence in (*_models(evidence), *_cohorts(evidence)):
        say(sentence)
    if dossier.rivals and dossier.rivals.champions():
        _show_rivals(dossier.rivals)


def _bounds(part: ConditionStability) -> list[str]:
    spreads = (dict.fromkeys((bound.low, bound.high)) for bound in part.bounds)
    return list(dict.fromkeys(" to ".join(f"{x:.8g}" for x in spread) for spread in spreads))


def _models(evidence: RuleEvidence) -> Iterator[str]:
    if (model := evidence.regression) and len(model.main_effects) > 2:
        kept = len(model.final) - len(model.main_effects)
        total = counted(kept + len(model.eliminated), "interaction")
        untested = sum(term.log10_p is None for term in model.eliminated)
        yield (
            f"The {model.method} model keeps {kept} of {total}"
            + f"; {untested} could not be tested" * bool(untested)
            + "."
        )
    if found := evidence.adjustment:
        yield (
            f"Odds ratio {_odds(found.unadjusted)}; adjusted for {listing(found.confounders)}, "
            f"{_odds(found.adjusted)}."
        )


def _odds(term: Term) -> str:
    if term.odds_ratio is None or term.note:
        return f"not estimable ({term.note})"
    return ratio_text(term.odds_ratio, term.odds_ratio_ci)


def _cohorts(evidence: RuleEvidence) -> Iterator[str]:
    spread = evidence.heterogeneity
    if spread.p is not None:
        verdict = "differs" if spread.p <= ALPHA else "is not shown to differ"
        p = "< 0.001" if spread.p < 0.001 else f"= {spread.p:.3f}"
        yield f"Its relative risk {verdict} between {spread.cohorts} cohorts (p {p})."
    for part in ("validation", "replication"):
        if test := getattr(evidence.within, part, None):
            figures = test.comparison
            yield f"Within the filter, {part}: " + (
                f"not testable, because {figures.untestable}."
                if figures.untestable
                else f"lift {ratio_text(figures.lift, figures.lift_ci)}, "
                f"p {log_p_text(test.log10_p_adjusted)}."
            )
    by_cohort = [place for place in evidence.places if place.cohort] or evidence.places
    for place in by_cohort[:MOST_COHORTS]:
        if found := place.refit:
            where = f" in {place.cohort}" * bool(place.cohort) + ", filtered" * place.filtered
            yield (
                f"Exploratory refit{where}: {found.condition} takes lift from "
                f"{found.original_lift:.2f} to {found.lift:.2f}."
            )


def _show_rivals(rivals: Rivals) -> None:
    show_table(
        ("best rival", "rows", "lift (95% CI)", f"over {rivals.rule}'s lift"),
        (
            (
                kind,
                f"{group.held_out.size:,}",
                ratio_text(group.held_out.lift, group.held_out.lift_ci),
                ratio_text(group.lift_ratio, group.lift_ratio_ci),
            )
            for kind, group in rivals.champions().items()
        ),
    )
    say("Each rival is the best of its kind by z on the learning rows.")
