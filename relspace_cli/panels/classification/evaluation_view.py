"""What `relational-classify` and `search-codes` both report: held-out accuracy, and a verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from relspace_cli.panels.classification.comparison import Method
from relspace_cli.panels.classification.evaluation import Evaluation
from relspace_cli.panels.classification.figures import null_distribution
from relspace_cli.panels.wording import method_name, name_codes
from relspace_cli.render.numbers import p_text, percent
from relspace_cli.render.terminal import say
from relspace_cli.results.folder import csv_bytes
from relspace_cli.results.records import records_csv
from relspace_cli.stats import ALPHA


def summary(evaluation: Evaluation, methods: Sequence[Method], subject: str) -> dict[str, Any]:
    """`subject` is how the verdict names what was tested."""
    panel, model, chance = evaluation.panel, evaluation.model, evaluation.chance
    own = methods[0] if methods else None
    return {
        "verdict": _verdict(evaluation, methods, subject),
        "notes": _notes(evaluation),
        "accuracy": own and own.score.accuracy,
        "balanced_accuracy": own and own.score.balanced,
        "balanced_accuracy_ci": own and own.interval,
        "p_value": chance and chance.p_value,
        "chance_balanced_accuracy": chance and np.mean(chance.null),
        "folds": len(evaluation.held_out.models) if evaluation.held_out else 0,
        "permutations": len(chance.null) if chance else 0,
        "stopped_early": bool(chance and chance.stopped_early),
        "majority_accuracy": np.bincount(panel.groups).max() / len(panel.groups),
        "paper_protocol_accuracy": evaluation.protocol.accuracy,
        "antigens": [panel.antigens[antigen] for antigen in model.antigens],
        "codes": name_codes(panel, model.codes, evaluation.recipe.settings.codes),
    }


def _verdict(evaluation: Evaluation, methods: Sequence[Method], subject: str) -> str:
    if not methods:
        return f"{subject} was not tried on held-out subjects, so it may have found only noise."
    (own, *baselines), chance = methods, evaluation.chance
    figure = f"held-out balanced accuracy {percent(own.score.balanced)}"
    if not chance or 1 / (evaluation.recipe.settings.permutations + 1) > ALPHA:
        finding = f"was not tested against chance ({figure}; a test takes 19 or more permutations)"
    else:
        outcome = "beats" if chance.p_value <= ALPHA else "does not beat"
        shuffled = percent(float(np.mean(chance.null)))
        finding = f"{outcome} chance ({figure}, shuffled {shuffled}, p = {p_text(chance.p_value)})"
    if not baselines:
        return f"{subject} {finding}."
    best = max(baselines, key=lambda method: method.score.balanced)
    standing = "cannot be told apart from"
    if all(own.lead_over(other)[0] > 0 for other in baselines):
        standing = "does better than"
    elif own.lead_over(best, len(baselines))[1] < 0:  # the best of many was picked in hindsight
        standing = "does worse than"
    rival = f"{method_name(best.name)} ({percent(best.score.balanced)})"
    return f"{subject} {finding}, and {standing} the best baseline, {rival}."


def _notes(evaluation: Evaluation) -> list[str]:
    notes = [
        f"By the paper's protocol its plain accuracy is {percent(evaluation.protocol.accuracy)}. "
        "That comes from the rows that chose the model, so it is no estimate."
    ]
    if isinstance(evaluation.recipe.choice, tuple) and evaluation.held_out:
        notes.append(
            "The config names the antigens. The held-out figures and p-value hold only if "
            "they were chosen without seeing these subjects' groups."
        )
    if evaluation.chance and evaluation.chance.stopped_early:
        notes.append(
            f"Shuffling stopped after {len(evaluation.chance.null)} rounds, when "
            f"{evaluation.recipe.settings.stop_after} had done as well as the real groups."
        )
    return notes


def files(evaluation: Evaluation, stem: str) -> dict[str, bytes | None]:
    """None stands for a file that this run has nothing for."""
    held_out, chance = evaluation.held_out, evaluation.chance
    table = figure = None
    if held_out and chance:
        shuffles = zip(range(1, len(chance.null) + 1), chance.null, chance.matches, strict=True)
        table = csv_bytes(["shuffle", "balanced_accuracy", "as_good"], shuffles)
        figure = null_distribution(chance, held_out.score)
    return {
        f"{stem}-folds.csv": records_csv(_folds(evaluation)) if held_out else None,
        f"{stem}-null.csv": table,
        f"{stem}-null.png": figure,
    }


def _folds(evaluation: Evaluation) -> list[dict[str, Any]]:
    """What each fold learned, which shows how stable the antigens and codes are."""
    panel, held_out = evaluation.panel, evaluation.held_out
    assert held_out
    records = []
    for fold, model in enumerate(held_out.models):
        rows = held_out.folds == fold
        codes = name_codes(panel, model.codes, evaluation.recipe.settings.codes)
        records.append(
            {
                "fold": fold + 1,
                "rows": rows.sum(),
                "accuracy": np.mean(held_out.predicted[rows] == panel.groups[rows]),
                "antigens": [panel.antigens[antigen] for antigen in model.antigens],
                **{f"code_{name}": antigens for name, antigens in codes.items()},
            }
        )
    return records


def show_ending(result: dict[str, Any]) -> None:
    for name, antigens in result["codes"].items():
        say(f"{name}: {', '.join(antigens)}")
    for sentence in result["notes"]:
        say(sentence)
