"""The evidence about tested rules, as `validation.json` holds it."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from relspace_cli.rules.validation.document import rule_entry
from relspace_cli.rules.validation.evidence import Dossier, RuleEvidence
from relspace_cli.rules.validation.optimality import Optimality, RangeCheck

_FIGURES = ("every_value", "combinations", "as_large", "better", "best_size", "best_lift")


def evidence_document(dossier: Dossier) -> dict[str, Any]:
    rules = {name: _rule_evidence(evidence) for name, evidence in dossier.rules.items()}
    return asdict(replace(dossier, rules={})) | {"rules": rules}


def _rule_evidence(evidence: RuleEvidence) -> dict[str, Any]:
    within = rule_entry(evidence.within) if evidence.within else None
    return asdict(replace(evidence, within=None)) | {"within": within}


def optimality_document(results: Mapping[str, Optimality]) -> dict[str, Any]:
    return {
        "optimality": {
            name: {
                "size": result.size,
                "lift": result.lift,
                "checks": [*map(_entry, result.checks)],
            }
            for name, result in results.items()
        }
    }


def _entry(check: RangeCheck) -> dict[str, Any]:
    return {
        "variables": check.variables,
        **{name: getattr(check, name) for name in _FIGURES},
        "best_text": str(check.best),
        "best_conditions": [condition.model_dump() for condition in check.best.conditions],
    }
