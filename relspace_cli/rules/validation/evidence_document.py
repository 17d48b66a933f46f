"""The evidence about tested rules, as `validation.json` holds it."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from relspace_cli.rules.validation.document import rule_entry, verdict_entry
from relspace_cli.rules.validation.evidence import Evidence, RuleEvidence
from relspace_cli.rules.validation.optimality import Optimality, RangeCheck
from relspace_cli.rules.validation.rivals import ModelRival, Rivals, TreeNode, Variant

_FIGURES = (
    *("variables", "every_value", "combinations", "as_large", "better"),
    *("best_size", "best_level", "best_lift"),
)


def evidence_document(evidence: Evidence) -> dict[str, Any]:
    return {
        "part": evidence.part,
        "detailed": evidence.detailed,
        "rules": {name: _rule_evidence(about) for name, about in evidence.rules.items()},
        "rivals": evidence.rivals and _rivals(evidence.rivals),
        "stability": evidence.stability and asdict(evidence.stability),
        "notes": evidence.notes,
    }


def _rule_evidence(evidence: RuleEvidence) -> dict[str, Any]:
    within = rule_entry(evidence.within) if evidence.within else None
    return asdict(replace(evidence, within=None)) | {"within": within}


def _rivals(rivals: Rivals) -> dict[str, Any]:
    return vars(rivals) | {
        "models": list(map(_rival, rivals.models)),
        "tree": list(map(_rival, rivals.tree)),
        "variants": {name: list(map(_rival, found)) for name, found in rivals.variants.items()},
    }


def _rival(rival: ModelRival | TreeNode | Variant) -> dict[str, Any]:
    verdict = rival.group.held_out
    return vars(rival) | {
        "group": vars(rival.group) | {"held_out": verdict and verdict_entry(verdict)}
    }


def optimality_document(results: Mapping[str, Optimality]) -> dict[str, Any]:
    return {
        "optimality": {
            name: {
                "size": result.size,
                "level": result.level,
                "lift": result.lift,
                "checks": [*map(_entry, result.checks)],
            }
            for name, result in results.items()
        }
    }


def _entry(check: RangeCheck) -> dict[str, Any]:
    return {
        **{name: getattr(check, name) for name in _FIGURES},
        "best_text": str(check.best),
        "best_conditions": [condition.model_dump() for condition in check.best.conditions],
    }
