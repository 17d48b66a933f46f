"""A `validation.json` of release 0.2.0, in today's shape. Its figures stay as they were."""

from typing import Any

from relspace_cli.results.table import Document, Record
from relspace_cli.stats import ALPHA

_OUTCOME = {"kind": "binary", "measure": "risk ratio", "level_name": "risk", "direction": "high"}
_SAME = {"cohorts": 0, "q": None, "p": None, "i_squared": None}


def upgrade(validation: Document) -> Document:
    """`design` is None, which tells the methods that the older tests were used."""
    if "outcome" in validation:
        return validation
    method = "prespecified" if validation["config"]["validate"]["prespecified"] else "held_out"
    evidence = validation["evidence"]
    sets = [_set(found, validation, method) for found in evidence["sets"]]
    within = {
        name: {**about, "within": about["within"] and _rule(about["within"], None, method)}
        for name, about in evidence["rules"].items()
    }
    return {
        **validation,
        "method": method,
        "outcome": _OUTCOME,
        "design": None,
        "adjusted_for": [],
        "second_study": None,
        "description": {},
        "resampling": {"shuffles": 0, "resamples": 0},
        "rules": [_rule(x, evidence["rules"].get(x["id"]), method) for x in validation["rules"]],
        "together": sets[0] if sets else None,
        "evidence": {**evidence, "rules": within, "sets": sets},
    }


def _rule(rule: Record, evidence: Record | None, method: str) -> dict[str, Any]:
    spread = evidence["heterogeneity"] if evidence else _SAME
    return {
        **rule,
        "conditions": [{**x, "test": _test(x["test"], method)} for x in rule["conditions"]],
        "validation": _test(rule["validation"], method),
        "replication": _test(rule["replication"], method),
        "cohorts": {name: _test(test, method) for name, test in rule["cohorts"].items()},
        "heterogeneity": {**spread, "differs": spread["p"] is not None and spread["p"] <= ALPHA},
        "curves": None,
    }


def _set(found: Record, validation: Document, method: str) -> dict[str, Any]:
    comparison = found["comparison"]
    p = 10 ** comparison["log10_p"]
    status = "not_evaluable" if comparison["untestable"] else "passed" if p <= ALPHA else "failed"
    test = _test({**comparison, "status": status, "p_adjusted": p}, method)
    return {**found, **(test or {}), "all_events": validation["parts"][found["part"]]["events"]}


def _test(test: Record | None, method: str) -> dict[str, Any] | None:
    if test is None:
        return None
    size, others, events = test["size"], test["rows"] - test["size"], test["positives"]
    all_events = round(test["rows"] * test["purity"] / test["lift"]) if test["lift"] else None
    missed = None if all_events is None else all_events - events
    interval = test["within_cohort_risk_ci"]
    failure = "contradicted" if interval and (interval[1] or 1) < 1 else "inconclusive"
    readings = {"passed": "confirmed", "failed": failure, "not_evaluable": "not_evaluable"}
    group = {"time": None, "ci": None}
    return {
        **test,
        "reading": readings[test["status"]],
        "method": method,
        "effect": {
            "measure": "risk ratio",
            "estimate": test["within_cohort_risk"] if interval else None,
            "ci": interval,
            "rows": test["rows"],
            "within": [],
        },
        "crude_effect": None,
        "inside": group
        | {"rows": size, "subjects": test["subjects"], "events": events, "level": test["purity"]},
        "outside": group
        | {
            "rows": 0 if missed is None else others,
            "subjects": None,
            "events": missed or 0,
            "level": missed / others if missed is not None and others else None,
        },
        "flagged": size / test["rows"] if test["rows"] else None,
        "sensitivity": events / all_events if all_events else None,
        "specificity": None,
    }
