"""What an exact search proved, as figures and in words."""

import math
from dataclasses import asdict
from typing import Any

from relspace_cli.config.rules import RulesConfig
from relspace_cli.render.numbers import counted
from relspace_cli.rules.mining.results import Mining
from relspace_cli.rules.search.exact import Certificate


def certificate_entry(certificate: Certificate) -> dict[str, Any]:
    return {**asdict(certificate), "gap": certificate.gap}


def proofs_document(mining: Mining, settings: RulesConfig) -> dict[str, Any]:
    if not mining.certificates:
        return {}
    return {
        "certificate": certificate_entry(mining.certificates[0]),
        "proof": _statement(mining, settings),
        "frontier": [asdict(point) for point in mining.frontier],
    }


def _status(certificate: Certificate) -> str:
    if certificate.optimal:
        return "optimal"
    return f"at most {math.ceil(1000 * (certificate.gap or 1)) / 10:g}% below the best possible"


def _statement(mining: Mining, settings: RulesConfig) -> str:
    first, name = mining.certificates[0], settings.objective
    language = _language(mining, settings)
    if first.best is None:
        if first.optimal:
            return f"Proved: on the learning rows there is no rule {language}."
        return f"Nothing was proved: a rule may still exist {language}."
    claim = f"a higher {name}" if first.optimal else f"a {name} above {_up(first.upper_bound)}"
    return (
        f"R1 is {_status(first)}. Proved: on the learning rows, {claim} is reached by no rule "
        f"{language}. Being best on these rows says nothing about new ones."
    )


def _language(mining: Mining, settings: RulesConfig) -> str:
    cuts = "any cut point" if settings.bins == "all" else f"the edges of {settings.bins} bins"
    conditions = [
        f"intervals at {cuts}",
        f"sets of up to {counted(settings.max_levels, 'level')}",
        *["whether a value is missing"] * settings.missingness,
    ]
    limits = [
        f"at least {counted(mining.min_size, 'row')}",
        *[f"at least {settings.min_subjects:,} subjects"] * (settings.min_subjects > 1),
        f"a lift of at least {mining.min_lift:g}" if mining.min_lift > 1 else "a lift above 1",
        *(f"a condition on {name}" for name in settings.require),
        *(f"{name} one-sided ({side})" for name, side in settings.one_sided.items()),
        *(f"{name} in steps of {step:g}" for name, step in settings.steps.items()),
    ]
    variables = counted(settings.max_variables, "variable")
    return f"of up to {variables} ({', '.join(conditions)}) with {', '.join(limits)}"


def _up(bound: float | None) -> str:
    return f"{math.ceil(1000 * (bound or 0)) / 1000:.3f}"
