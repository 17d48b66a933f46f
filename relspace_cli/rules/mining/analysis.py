"""`mine-rules`: from a study to its rules."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.schema import Config
from relspace_cli.render.numbers import counted
from relspace_cli.results.result import Drawing, Result
from relspace_cli.rules.mining.exports import export_files
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.proofs import certificate_entry, proofs_document
from relspace_cli.rules.mining.results import MinedRule, Mining, coverage
from relspace_cli.rules.split import Split
from relspace_cli.runtime.tasks import Interrupted, Runner
from relspace_cli.stats import ALPHA
from relspace_cli.study.checks import check_variables
from relspace_cli.study.leaks import refuse_leaks
from relspace_cli.study.split import Part
from relspace_cli.study.study import Study

_FIGURES = (
    *("size", "positives", "subjects", "unknown"),
    *("purity", "lift", "z", "p_search", "minimized", "score", "added_score"),
)


def analyse(study: Study, config: Config, runner: Runner) -> Result:
    split = Split.of(study, config)
    used = split.study.take(study.used)
    check_variables(used)
    refuse_leaks(used, config.data.allow)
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
    entries = [_rule_entry(rule) for rule in mining.rules]
    for entry, certificate in zip(entries, mining.certificates, strict=False):
        entry["certificate"] = certificate_entry(certificate)
    return {
        "verdict": _verdict(mining),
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
        "p_best": mining.p_best,
        "lift_frontier": [asdict(point) for point in mining.lift_frontier],
        "risk_model": mining.model and mining.model.document(),
    }


def _rule_entry(mined: MinedRule) -> dict[str, Any]:
    return {
        "id": mined.id,
        "text": str(mined.rule),
        "conditions": [condition.model_dump() for condition in mined.rule.conditions],
        **{name: getattr(mined, name) for name in _FIGURES},
        "bounds": [asdict(bound) for bound in mined.bounds],
    }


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


def _verdict(mining: Mining) -> str:
    if not mining.rules:
        return "No rule was found that meets the minimum size and lift."
    found = counted(len(mining.rules), "rule")
    p_values = [rule.p_search for rule in mining.rules if rule.p_search is not None]
    if not mining.chance or len(mining.chance.null_z) + 1 < 1 / ALPHA:
        return f"Found {found}, not checked against chance: that takes 19 permutations or more."
    if min(p_values) > ALPHA:
        return (
            f"No rule beats chance: the search does as well on shuffled outcomes "
            f"(p = {min(p_values):.2f}). Do not report these rules as findings."
        )
    beating = sum(p <= ALPHA for p in p_values)
    return f"Found {found}. Better than chance (p_search <= {ALPHA}): {beating}."
