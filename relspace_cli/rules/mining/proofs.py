"""What an exact search proved, as figures and in words."""

import math
from dataclasses import asdict
from typing import Any

from relspace_cli.config.rules import RulesConfig
from relspace_cli.render.numbers import counted
from relspace_cli.rules.mining.results import Mining
from relspace_cli.rules.search.exact import Certificate

_SCORES = {"likelihood": "score", "z": "z", "lift": "lift"}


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
    first, name = mining.certificates[0], _SCORES[settings.objective]
    language = _language(mining, settings)
    if not mining.rules:
        return _no_rule(first, settings, language)
    claim = f"a higher {name}" if first.optimal else f"a {name} above {_up(first.upper_bound)}"
    sentences = [
        f"R1 is {_status(first)}.",
        f"Proved: on the learning rows, {claim} is reached by no rule {language}.",
        "Being best on these rows says nothing about new ones.",
    ]
    if settings.objective == "likelihood" and len(mining.certificates) > len(mining.rules):
        sentences.append(_no_further_rule(mining.certificates[-1], settings))
    return " ".join(sentences)


def _no_rule(certificate: Certificate, settings: RulesConfig, language: str) -> str:
    if settings.objective != "likelihood":
        if certificate.optimal:
            return f"Proved: on the learning rows there is no rule {language}."
        return f"Nothing was proved: a rule may still exist {language}."
    if certificate.optimal and certificate.best is None:
        return f"Proved: on the learning rows, no rule {language} pays for its conditions."
    bound = _up(certificate.upper_bound)
    proved = f"Proved: on the learning rows, no rule {language} scores above {bound}."
    if certificate.optimal:
        return f"{proved} The best did not beat chance."
    return f"{proved} {_unfinished(settings)}"


def _no_further_rule(certificate: Certificate, settings: RulesConfig) -> str:
    if certificate.optimal and certificate.best is None:
        return "Proved too: no further rule pays for its conditions."
    proved = f"Proved too: no further rule adds more than {_up(certificate.upper_bound)}"
    if certificate.optimal:
        return f"{proved}, and the best adds too little to be reported."
    return f"{proved}. {_unfinished(settings)}"


def _unfinished(settings: RulesConfig) -> str:
    mend = "Set" if settings.time_limit is None else "Raise"
    return (
        "None that is worth reporting was found, but to prove that there is none takes longer. "
        f"{mend} rules.time_limit to go on, or lower rules.bins or rules.max_variables."
    )


def _language(mining: Mining, settings: RulesConfig) -> str:
    cuts = "any cut point" if settings.bins == "all" else f"the edges of {settings.bins} bins"
    conditions = [f"intervals at {cuts}", f"sets of up to {counted(settings.max_levels, 'level')}"]
    if settings.missingness:
        conditions.append("whether a value is missing")
    limits = [f"at least {counted(mining.min_size, 'row')}"]
    if (subjects := max(settings.min_subjects, mining.min_subjects)) > 1:
        limits.append(f"at least {subjects:,} subjects")
    if mining.min_lift > 1:
        limits.append(f"a lift of at least {mining.min_lift:g}")
    elif mining.seeds is not None:  # the paper's own search
        limits.append("a lift above 1")
    limits += [
        *(f"a condition on {name}" for name in settings.require),
        *(f"{name} one-sided ({side})" for name, side in settings.one_sided.items()),
        *(f"{name} in steps of {step:g}" for name, step in settings.steps.items()),
    ]
    variables = counted(settings.max_variables, "variable")
    return f"of up to {variables} ({', '.join(conditions)}) with {', '.join(limits)}"


def _up(bound: float | None) -> str:
    return f"{math.ceil(1000 * (bound or 0)) / 1000:.3f}"
