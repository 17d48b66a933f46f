"""The evidence about tested rules, as JSON and as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from relspace_cli.results.records import Record, records_csv, without
from relspace_cli.rules.validation.evidence import Dossier, RuleEvidence
from relspace_cli.rules.validation.verdicts import TestedRule
from relspace_cli.rules.validation.view import rule_entry


def evidence_document(dossier: Dossier) -> dict[str, Any]:
    rules = {name: _rule_evidence(evidence) for name, evidence in dossier.rules.items()}
    return asdict(replace(dossier, rules={})) | {"rules": rules}


def _rule_evidence(evidence: RuleEvidence) -> dict[str, Any]:
    within = rule_entry(evidence.within) if evidence.within else None
    return asdict(replace(evidence, within=None)) | {"within": within}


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
    counts = {name: sum(x) if parts[part]["rows"] else None for name, (part, x) in passed.items()}
    return summary | {"tested": len(tested), **counts}


def evidence_tables(document: Record, summary: Record) -> dict[str, bytes | None]:
    """From the JSON's own content, so that the two cannot disagree."""
    rules, rivals, stability = document["rules"], document["rivals"], document["stability"]
    by_rule = {
        "rule-cards": _cards,
        "rule-distributions": _distributions,
        "regression": _regression,
        "adjusted": _adjusted,
        "heterogeneity": _heterogeneity,
        "validation-within": _within,
        "refit": _refits,
    }
    tables = {
        name: [{"id": key, **row} for key, rule in rules.items() for row in rows(rule)]
        for name, rows in by_rule.items()
    }
    tables |= {"run-summary": [dict(summary)], "rule-sets": document["sets"]}
    variants = rivals["variants"] if rivals else {}
    shares = stability["variables"] if stability else {}
    tables |= {
        "rivals-logistic": rivals["models"] if rivals else [],
        "rivals-tree": rivals["tree"] if rivals else [],
        "rivals-variants": [{"id": key, **row} for key, rows in variants.items() for row in rows],
        "stability": list(_stability(stability["rules"] if stability else {})),
        "stability-variables": [{"variable": x, "returns": share} for x, share in shares.items()],
    }
    return {f"{name}.csv": records_csv(rows) for name, rows in tables.items()}


def _cards(rule: Record) -> Iterator[Record]:
    for place in rule["places"]:
        card = {f"rule_{name}": x for name, x in without(place["card"], "conditions").items()}
        for condition in place["card"]["conditions"]:
            yield without(place, "card", "refit") | condition | card


def _distributions(rule: Record) -> Iterator[Record]:
    for bars in rule["distributions"]:
        for i, (rows, meeting) in enumerate(zip(bars["rows"], bars["meeting"], strict=True)):
            start, end = bars["edges"][i : i + 2] if bars["edges"] else (None, None)
            level = bars["levels"][i] if bars["levels"] else None
            place = {"variable": bars["variable"], "level": level, "from": start, "to": end}
            yield place | {"rows": rows, "meeting": meeting}


def _regression(rule: Record) -> Iterator[Record]:
    models = ("main_effects", "final", "eliminated")
    if regression := rule["regression"]:
        for model in models:
            for term in regression[model]:
                yield {"model": model, **term, **without(regression, *models)}


def _adjusted(rule: Record) -> Iterator[Record]:
    models = ("unadjusted", "adjusted")
    if found := rule["adjustment"]:
        for model in models:
            yield {"model": model, **without(found[model], "name"), **without(found, *models)}


def _heterogeneity(rule: Record) -> Iterator[Record]:
    for filtered, key in ((False, "heterogeneity"), (True, "within_heterogeneity")):
        if rule[key] and rule[key]["q"] is not None:
            yield {"filtered": filtered, **rule[key]}


def _within(rule: Record) -> Iterator[Record]:
    if within := rule["within"]:
        for part in ("validation", "replication"):
            if within[part]:
                yield {"part": part, "cohort": None, **within[part]}
        for cohort, figures in within["cohorts"].items():
            yield {"part": None, "cohort": cohort, **figures}


def _refits(rule: Record) -> Iterator[Record]:
    return (without(place, "card") for place in rule["places"] if place["refit"])


def _stability(rules: Record) -> Iterator[Record]:
    for key, rule in rules.items():
        whole = {"rule_returns": rule["returns"], "median_overlap": rule["median_overlap"]}
        for condition in rule["conditions"]:
            head = {"id": key, **whole, **without(condition, "bounds", "levels")}
            levels = [{"level": x, "level_share": y} for x, y in condition["levels"].items()]
            for detail in [*condition["bounds"], *levels] or [{}]:
                yield head | detail
