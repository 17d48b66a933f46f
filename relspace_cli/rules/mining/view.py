"""The results of `mine-rules`, for files and for the terminal."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from relspace_cli.config.rules import RulesConfig
from relspace_cli.render.numbers import counted, part_text
from relspace_cli.render.terminal import say, say_rule, show_table
from relspace_cli.results.folder import csv_bytes
from relspace_cli.results.records import records_csv
from relspace_cli.rules.mining.mining import MinedRule, Mining
from relspace_cli.rules.mining.proofs_view import certificate_entry, proofs_document
from relspace_cli.stats import ALPHA
from relspace_cli.study.rule import Variables
from relspace_cli.study.split import Part

_FIGURES = (
    *("size", "positives", "subjects", "unknown"),
    *("purity", "lift", "z", "p_search", "minimized"),
)
MOST_SHOWN = 20


def mining_document(mining: Mining, variables: Variables, settings: RulesConfig) -> dict[str, Any]:
    chance = mining.chance
    names = {condition.variable for rule in mining.rules for condition in rule.rule.conditions}
    entries = [_rule_entry(rule) for rule in mining.rules]
    for entry, certificate in zip(entries, mining.certificates, strict=False):
        entry["certificate"] = certificate_entry(certificate)
    return {
        "verdict": _verdict(mining),
        "rules": entries,
        **proofs_document(mining, settings),
        "variables": {
            name: {"kind": column.kind, "levels": column.levels, "dated": column.dated}
            for name, column in variables.items()
            if name in names
        },
        "coverage": mining.coverage,
        "complete": mining.complete,
        "prevalence": mining.objective.prevalence,
        "min_size": mining.objective.min_size,
        "min_lift": mining.objective.min_lift,
        "seeds": mining.seeds,
        "local_optima": mining.local_optima,
        "chance": chance and {"real_z": chance.real_z, "null_z": chance.null_z},
        "signal_intensity": [asdict(point) for point in chance.signal] if chance else [],
    }


def _rule_entry(mined: MinedRule) -> dict[str, Any]:
    return {
        "id": mined.id,
        "text": str(mined.rule),
        "conditions": [condition.model_dump() for condition in mined.rule.conditions],
        **{name: getattr(mined, name) for name in _FIGURES},
    }


def mining_files(mining: Mining, parts: np.ndarray) -> dict[str, bytes | None]:
    header = ("id", "text", *_FIGURES)
    entries = map(_rule_entry, mining.rules)
    names = [part.name for part in Part]
    split = "".join(f"{row},{names[part]}\n" for row, part in enumerate(parts.tolist(), start=1))
    certificates = zip(mining.rules, map(certificate_entry, mining.certificates), strict=False)
    proofs = [{"id": rule.id, **entry} for rule, entry in certificates]
    signal = mining.chance.signal if mining.chance else []
    files = {
        "rules.csv": csv_bytes(header, ([entry[name] for name in header] for entry in entries)),
        "split.csv": f"row,part\n{split}".encode(),
        "certificates.csv": records_csv(proofs),
        "signal-intensity.csv": records_csv([asdict(point) for point in signal]),
        "signal-intensity.png": None,
        "frontier.csv": records_csv([asdict(point) for point in mining.frontier]),
        "frontier.png": None,
    }
    if signal or mining.frontier:
        from relspace_cli.rules.mining import figures as rule_figures

        if signal:
            files["signal-intensity.png"] = rule_figures.signal_intensity(signal, mining.objective)
        if mining.frontier:
            files["frontier.png"] = rule_figures.frontier(mining.frontier, mining.objective)
    return files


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


def show_mining(mining: Mining, parts: Mapping[str, Mapping[str, int]]) -> None:
    objective = mining.objective
    say(_verdict(mining), bold=True)
    if not mining.complete:
        say("The time limit ended the run early; this is the best so far.")
    say(f"Learned on {part_text(parts['learning'])}.")
    if mining.seeds < parts["learning"]["events"]:
        say(f"A sample of {mining.seeds:,} events seeded the search.")
    say(
        f"Best {objective.name} with min_size {objective.min_size}, "
        f"min_lift {objective.min_lift:g} and max_variables {objective.max_variables}."
    )
    if not mining.rules:
        return
    shown = mining.rules
    if len(shown) > MOST_SHOWN:
        shown = [shown[0], *(rule for rule in shown[1:] if rule.minimized)][:MOST_SHOWN]
    say()
    for rule in shown:
        say_rule(rule.id, rule.rule)
    show_table(
        ("rule", "rows", "events", "subjects", "unknown", "purity", "lift", "z", "p_search"),
        map(_table_row, shown),
    )
    if len(shown) < len(mining.rules):
        say(f"rules.csv lists {counted(len(mining.rules) - len(shown), 'more rule')}.")
    minimized = counted(sum(rule.minimized for rule in mining.rules), "rule")
    say(f"The minimized set of {minimized} covers {mining.coverage:.0%} of the events.")
    say("These rows chose the rules, so the figures flatter them. Run validate-rules.")


def _table_row(rule: MinedRule) -> list[str]:
    counts = (rule.size, rule.positives, rule.subjects, rule.unknown)
    return [
        rule.id,
        *(f"{count:,}" for count in counts),
        f"{rule.purity:.1%}",
        f"{rule.lift:.2f}",
        f"{rule.z:.1f}",
        "-" if rule.p_search is None else f"{rule.p_search:.2g}",
    ]
