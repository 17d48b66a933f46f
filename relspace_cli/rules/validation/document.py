"""The verdicts on rules, as `validation.json` holds them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from relspace_cli.render.numbers import counted
from relspace_cli.results.table import Record
from relspace_cli.rules.validation.verdicts import TestedRule, Verdict


def validation_document(tested: Sequence[TestedRule]) -> dict[str, Any]:
    return {"verdict": _verdict(tested), "rules": [rule_entry(rule) for rule in tested]}


def rule_entry(tested: TestedRule) -> dict[str, Any]:
    conditions = zip(tested.rule.conditions, tested.supported, tested.conditions, strict=True)
    return {
        "id": tested.id,
        "text": str(tested.rule),
        "conditions": [
            {**condition.model_dump(), "supported": supported, "test": test and _figures(test)}
            for condition, supported, test in conditions
        ],
        "validated": tested.validated,
        "replicated": tested.replicated,
        "validation": tested.validation and _figures(tested.validation),
        "replication": tested.replication and _figures(tested.replication),
        "cohorts": {name: _figures(verdict) for name, verdict in tested.cohorts.items()},
    }


def _figures(verdict: Verdict) -> dict[str, Any]:
    return {
        "status": verdict.status,
        **asdict(verdict.comparison),
        "unknown": verdict.unknown,
        "p_adjusted": 10**verdict.log10_p_adjusted,
        "log10_p_adjusted": verdict.log10_p_adjusted,
    }


def _verdict(tested: Sequence[TestedRule]) -> str:
    if not tested:
        return "There are no rules to test: the search found none."
    total = counted(len(tested), "rule")
    sentences = []
    if tested[0].validation:
        passed = [rule for rule in tested if rule.validated]
        whole = sum(all(rule.supported) for rule in passed)
        sentences.append(
            f"{len(passed)} of {total} validated, {whole} with every condition supported."
            if passed
            else f"No rule was validated, of {total} tested."
        )
    if tested[0].replication:
        sentences.append(f"{sum(bool(rule.replicated) for rule in tested)} of {total} replicated.")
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
    counts = {name: sum(x) if parts[part]["rows"] else None for name, (part, x) in passed.items()}
    return summary | {"tested": len(tested), **counts}
