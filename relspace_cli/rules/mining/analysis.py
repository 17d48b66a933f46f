"""`mine-rules`: from a study to its rules."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.schema import Config
from relspace_cli.render.numbers import counted, p_clause
from relspace_cli.results.result import Drawing, Result
from relspace_cli.rules.likelihood.bounds import BoundRange
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.proofs import certificate_entry, proofs_document
from relspace_cli.rules.mining.results import MinedRule, Mining, coverage
from relspace_cli.rules.split import Split
from relspace_cli.runtime.tasks import Interrupted, Runner
from relspace_cli.stats import ALPHA
from relspace_cli.study.checks import check_variables
from relspace_cli.study.leaks import refuse_leaks
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study

_FIGURES = (
    *("size", "positives", "subjects", "unknown"),
    *("purity", "lift", "z", "p_search", "minimized", "score", "added_score"),
)


def analyse(study: Study, config: Config, runner: Runner) -> Result:
    split = Split.of(study, config)
    used = split.study.take(study.used)
    check_variables(used, runner)
    refuse_leaks(used, config.data.allow, runner)
    learning = split.part(Part.learning)
    mining = mine(learning, config.rules, config.seed, runner)
    document = mining_document(mining, learning, config.rules) | split.record()
    if runner.signal:
        raise Interrupted(**document)
    parts = np.array([part.name for part in Part], object)[split.parts]
    return Result(
        document,
        figures=_figures(mining),
        listings={"split.csv": {"row": range(1, len(parts) + 1), "part": parts}},
        files=export_files({rule.id: rule.rule for rule in mining.rules}, study.variables),
    )


def mining_document(mining: Mining, learning: Study, settings: RulesConfig) -> dict[str, Any]:
    chance = mining.chance
    names = {condition.variable for rule in mining.rules for condition in rule.rule.conditions}
    columns = {**learning.variables, **learning.covariates}
    names |= learning.covariates.keys()
    entries = [_rule_entry(rule, columns) for rule in mining.rules]
    for entry, certificate in zip(entries, mining.certificates, strict=False):
        entry["certificate"] = certificate_entry(certificate)
    return {
        "verdict": _verdict(mining, settings),
        "rules": entries,
        **proofs_document(mining, settings),
        "variables": {
            name: column.description() for name, column in columns.items() if name in names
        },
        "coverage": coverage(mining.rules, learning),
        "complete": mining.complete,
        "prevalence": mining.prevalence,
        "min_size": mining.min_size,
        "min_lift": mining.min_lift,
        "seeds": mining.seeds,
        "local_optima": mining.local_optima,
        "chance": chance and {"real_z": chance.real_z, "null_z": chance.null_z},
        "signal_intensity": [asdict(point) for point in chance.signal] if chance else [],
        "null_scores": mining.null and asdict(mining.null),
        "dependent": _dependent(learning),
        "p_best": mining.p_best,
        "lift_frontier": [asdict(point) for point in mining.lift_frontier],
        "risk_model": mining.model and asdict(mining.model),
    }


def _rule_entry(mined: MinedRule, variables: Variables) -> dict[str, Any]:
    return {
        "id": mined.id,
        "text": str(mined.rule),
        "conditions": [condition.model_dump() for condition in mined.rule.conditions],
        **{name: getattr(mined, name) for name in _FIGURES},
        "bounds": [_bound_entry(bound, mined.rule, variables) for bound in mined.bounds],
    }


def _dependent(learning: Study) -> list[str]:
    """The units whose rows the search took to be alike."""
    design = learning.design
    subjects = len(np.unique(design.subjects))
    units = {
        "subjects": subjects < len(learning),
        "clusters": design.cluster_count < subjects and design.matched is None,
        "calendar periods": design.periods is not None,
    }
    return [name for name, present in units.items() if present]


def _bound_entry(bound: BoundRange, rule: Rule, variables: Variables) -> dict[str, str]:
    """As text, since a bound may be a date."""
    column = variables[bound.variable]
    (condition,) = (x for x in rule.conditions if x.variable == bound.variable)
    values = {"bound": getattr(condition, bound.end), "low": bound.low, "high": bound.high}
    return asdict(bound) | {key: column.text(value) for key, value in values.items()}


def _figures(mining: Mining) -> dict[str, Drawing]:
    signal = mining.chance.signal if mining.chance else []
    if not signal and not mining.frontier:
        return {}
    from relspace_cli.rules.mining import figures

    drawings: dict[str, Drawing] = {}
    if signal:
        drawings["signal-intensity"] = partial(figures.signal_intensity, signal, mining)
    if mining.frontier:
        drawings["frontier"] = partial(figures.frontier, mining.frontier, mining)
    return drawings


def _verdict(mining: Mining, settings: RulesConfig) -> str:
    found = counted(len(mining.rules), "rule")
    unchecked = f"Found {found}, not checked against chance: that takes 19 permutations or more."
    if settings.objective == "likelihood":
        tested = mining.null is not None and mining.null.can_test
        if mining.rules:
            return f"Found {found}, beyond what chance explains." if tested else unchecked
        chance = ""
        if tested and mining.p_best and mining.p_best > ALPHA:
            chance = f" The search does as well on shuffled outcomes ({p_clause(mining.p_best)})."
        return f"No rule was found: no group stands out by more than chance explains.{chance}"
    if not mining.rules:
        return "No rule was found that meets the minimum size and lift."
    p_values = [rule.p_search for rule in mining.rules if rule.p_search is not None]
    if not mining.chance or len(mining.chance.null_z) + 1 < 1 / ALPHA:
        return unchecked
    if min(p_values) > ALPHA:
        return (
            f"No rule beats chance: the search does as well on shuffled outcomes "
            f"({p_clause(min(p_values))}). Do not report these rules as findings."
        )
    beating = sum(p <= ALPHA for p in p_values)
    return f"Found {found}. Better than chance (p_search <= {ALPHA}): {beating}."
