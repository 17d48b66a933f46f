"""The verdicts on rules, as `validation.json` holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.table import Record
from relspace_cli.rules.validation.contrasts import crude_note
from relspace_cli.rules.validation.coverage import RuleSet
from relspace_cli.rules.validation.curves import survival_curves
from relspace_cli.rules.validation.verdicts import EvaluationSet, TestedRule, Verdict
from relspace_cli.stats.comparison import Comparison
from relspace_cli.stats.effect import Effect
from relspace_cli.stats.variance import count
from relspace_cli.study.effects import adjustable, structure
from relspace_cli.study.study import Study

MOST_NAMED = 5
_CRUDE = dict.fromkeys(field.name for field in fields(Comparison))


def validation_document(
    tested: Sequence[TestedRule],
    sets: Sequence[RuleSet],
    study: Study,
    tested_on: Mapping[str, EvaluationSet],
) -> dict[str, Any]:
    """`study` has the covariates that the effects are adjusted for."""
    outcome, first = study.outcome, next(iter(tested_on.values()), None)
    rules = [rule_entry(rule) | {"curves": _curves(rule, first)} for rule in tested]
    return {
        "verdict": _verdict(tested, rules),
        "outcome": {
            "kind": outcome.kind,
            "measure": outcome.measure,
            "level_name": outcome.level_name,
            "direction": outcome.direction,
            "model": outcome.model_name,
            "crude_note": crude_note(study),
        },
        "design": _design(first.study) if first else {},
        "adjusted_for": list(study.covariates),
        "rules": rules,
        "together": set_entry(sets[0], tested_on) if sets else None,
    }


def rule_entry(tested: TestedRule) -> dict[str, Any]:
    conditions = zip(tested.rule.conditions, tested.supported, tested.conditions, strict=True)
    return {
        "id": tested.id,
        "text": str(tested.rule),
        "conditions": [
            {**condition.model_dump(), "supported": supported, "test": test and verdict_entry(test)}
            for condition, supported, test in conditions
        ],
        "validated": tested.validated,
        "replicated": tested.replicated,
        "validation": tested.validation and verdict_entry(tested.validation),
        "replication": tested.replication and verdict_entry(tested.replication),
        "cohorts": {name: verdict_entry(verdict) for name, verdict in tested.cohorts.items()},
        "heterogeneity": asdict(tested.heterogeneity),
    }


def set_entry(found: RuleSet, tested_on: Mapping[str, EvaluationSet]) -> dict[str, Any]:
    outcome, figures = tested_on[found.part].study.outcome, verdict_entry(found.verdict)
    return {
        "set": found.set,
        "part": found.part,
        "rules": found.rules,
        "chosen_here": found.chosen_here,
        "coverage": figures["sensitivity"],
        "all_events": int(outcome.values.sum()) if outcome.has_events else None,
        **figures,
        "comparison": {name: figures[name] for name in _CRUDE},
    }


def verdict_entry(verdict: Verdict) -> dict[str, Any]:
    """The counts and the test are given for every outcome, and the 2 x 2 table if there is one."""
    crude = verdict.crude
    return {
        "status": verdict.status,
        "reading": verdict.reading,
        "method": verdict.method,
        "effect": _effect(verdict.effect),
        "optimism": verdict.optimism,
        "crude_effect": crude.effect and _effect(crude.effect),
        "inside": asdict(crude.inside),
        "outside": asdict(crude.outside),
        "flagged": crude.flagged,
        "sensitivity": crude.sensitivity,
        "specificity": crude.specificity,
        **(asdict(crude.comparison) if crude.comparison else _CRUDE),
        "rows": crude.inside.rows + crude.outside.rows,
        "size": crude.inside.rows,
        "positives": crude.inside.events,
        "subjects": crude.inside.subjects,
        "unknown": crude.unknown,
        "lift": crude.lift,
        "untestable": verdict.effect.untestable,
        "log10_p": verdict.effect.log10_p,
        "p_adjusted": 10**verdict.log10_p_adjusted,
        "log10_p_adjusted": verdict.log10_p_adjusted,
    }


def _effect(effect: Effect) -> dict[str, Any]:
    return {
        "measure": effect.measure,
        "estimate": effect.estimate,
        "ci": effect.ci,
        "standard_error": effect.standard_error,
        "degrees_of_freedom": effect.degrees_of_freedom,
        "rows": effect.rows,
        "within": effect.within,
    }


def _curves(tested: TestedRule, rows: EvaluationSet | None) -> dict[str, Any] | None:
    if rows is None or rows.study.outcome.measure != "hazard ratio":
        return None
    return asdict(survival_curves(rows.study, tested.rule))


def _design(study: Study) -> dict[str, Any]:
    """What the tests allowed for."""
    found = structure(study.design)
    return {
        "subjects_repeat": count(found.subjects) < len(study),
        "clusters": None if found.clusters is None else count(found.clusters),
        "periods": None if found.periods is None else count(found.periods),
        "period_names": study.design.period_names,
        "splines": [name for name, x in study.covariates.items() if x.kind == "numeric"],
        "lacking_covariates": int((~adjustable(study)).sum()),
    }


def _verdict(tested: Sequence[TestedRule], entries: Sequence[Record]) -> str:
    if not tested:
        return "There are no rules to test: the search found none."
    total = counted(len(tested), "rule")
    sentences = []
    if validation := tested[0].validation:
        passed = [rule for rule in tested if rule.validated]
        whole = sum(all(rule.supported) for rule in passed)
        how = " internally" if validation.method == "resampling" else ""
        sentences.append(
            f"{len(passed)} of {total} validated{how}, {whole} with every condition supported."
            if passed
            else f"No rule was validated, of {total} tested."
        )
    if tested[0].replication:
        against = sum(x["replication"]["reading"] == "contradicted" for x in entries)
        replicated = f"{sum(bool(rule.replicated) for rule in tested)} of {total} replicated"
        sentences.append(f"{replicated}; {against} contradicted." if against else f"{replicated}.")
    if differing := [
        rule.id
        for rule in tested
        if rule.heterogeneity.differs and (rule.validated or rule.replicated)
    ]:
        named = listed(differing) if len(differing) <= MOST_NAMED else f"{len(differing)} rules"
        sentences.append(f"For {named}, the effect differs between cohorts.")
    return " ".join(sentences) or (
        "Nothing was tested, because no rows are held out. Set split.validation_fraction."
    )


def run_summary(
    tested: Sequence[TestedRule], cohorts: Sequence[str], parts: Record, search: Record | None
) -> dict[str, Any]:
    """The paper's Table 3. `search` is the content of rules.json, if the rules were mined."""
    summary = {
        "learning_cohorts": list(cohorts),
        **{f"{part}_rows": parts[part]["rows"] for part in parts},
    }
    if search:
        summary |= {
            "min_purity": search["min_lift"] * search["prevalence"],
            "min_lift": search["min_lift"],
            "min_size": search["min_size"],
            "learning_coverage": search["coverage"],
            "local_optima": search["local_optima"],
            "rules": len(search["rules"]),
            "minimized": sum(rule["minimized"] for rule in search["rules"]),
        }
    passed = {
        "validated": ("validation", [bool(rule.validated) for rule in tested]),
        "replicated": ("replication", [bool(rule.replicated) for rule in tested]),
    }
    counts = {
        name: sum(x) if parts[part]["rows"] or any(getattr(rule, part) for rule in tested) else None
        for name, (part, x) in passed.items()
    }
    return summary | {"tested": len(tested), **counts}
