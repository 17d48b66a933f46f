"""The results of `select-antigens`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from relspace_cli.errors import listing
from relspace_cli.panels.selection.antigens import frequency_order
from relspace_cli.panels.selection.binomial import LEVELS
from relspace_cli.panels.selection.selection import Selection
from relspace_cli.render.numbers import p_text, percent
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.folder import csv_bytes
from relspace_cli.results.records import records_csv
from relspace_cli.stats import ALPHA

INTERVAL_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
MAX_SHOWN = 25


def summary(selection: Selection, permutations: int) -> dict[str, Any]:
    names, screening = selection.panel.antigens, selection.screening
    significant = [names[a] for a in screening.ranking if selection.p_adjusted[a] <= ALPHA]
    if 1 / (permutations + 1) > ALPHA:
        verdict = "No antigen was tested against chance: that takes 19 or more permutations."
    elif significant:
        verdict = (
            f"The groups differ by more than chance in {len(significant)} of {len(names):,} "
            f"antigens (adjusted p ≤ {ALPHA}): {listing(significant, 5)}."
        )
    else:
        verdict = (
            "No antigen differs between the groups by more than chance (smallest adjusted "
            f"p = {p_text(selection.p_adjusted.min())}), so the selection may be noise."
        )
    return {
        "verdict": verdict,
        "selected": [names[antigen] for antigen in screening.selected],
        "significant": significant if permutations else None,
        "scores": {names[a]: screening.scores[a] for a in screening.ranking},
        "threshold": screening.threshold,
        "ideal_accuracy": selection.ideal_accuracy,
        "antigens": list(_records(selection)),
    }


def _records(selection: Selection) -> Iterator[dict[str, Any]]:
    panel, screening = selection.panel, selection.screening
    missing, means, overall = (
        np.isnan(panel.readings).sum(axis=0),
        screening.means,
        screening.overall,
    )
    groups = list(enumerate(panel.group_names))
    for antigen in screening.ranking:
        yield {
            "antigen": panel.antigens[antigen],
            "selected": antigen in screening.selected,
            "sigma_star": screening.scores[antigen],
            "p_value": selection.p_values[antigen],
            "p_adjusted": selection.p_adjusted[antigen],
            "selection_rate": selection.rates[antigen],
            "cutoff": screening.calling.cutoffs[antigen],
            "missing": missing[antigen],
            "imputed_call": int(screening.calling.fill[antigen]) if missing[antigen] else None,
            "mean": overall[antigen],
            **{f"mean_{name}": means[group, antigen] for group, name in groups},
            **{f"significance_{name}": selection.significance(g, antigen) for g, name in groups},
        }


def tables(selection: Selection) -> dict[str, bytes | None]:
    return {
        "antigens.csv": records_csv(_records(selection)),
        "antigen-intervals.csv": csv_bytes(
            ["antigen", "group", "rows", "positives", "level", "low", "high", "mass", "outside"],
            _intervals(selection),
        ),
        "antigen-significance.csv": records_csv(_outside_by_level(selection)),
        "antigen-frequency.csv": csv_bytes(
            ["group", "rank", "antigen", "frequency"], _frequencies(selection)
        ),
    }


def _intervals(selection: Selection) -> Iterator[list[Any]]:
    panel, screening = selection.panel, selection.screening
    for antigen in screening.ranking:
        for group, name in enumerate(panel.group_names):
            count = screening.positives[group, antigen]
            case = [panel.antigens[antigen], name, screening.sizes[group], count]
            for level in INTERVAL_LEVELS:
                low, high, mass = selection.binomials[group][antigen].interval(level)
                yield [*case, level, low, high, mass, not low <= count <= high]


def _outside_by_level(selection: Selection) -> Iterator[dict[str, Any]]:
    """The paper's Table 2."""
    panel, ranking = selection.panel, selection.screening.ranking
    for level in LEVELS:
        for group, name in enumerate(panel.group_names):
            outside = [
                panel.antigens[a] for a in ranking if selection.significance(group, a) >= level
            ]
            yield {"level": level, "group": name, "antigens": outside}


def _frequencies(selection: Selection) -> Iterator[list[Any]]:
    """The paper's Table 3."""
    panel, screening = selection.panel, selection.screening
    rows = [*zip(panel.group_names, screening.means, strict=True), ("(all)", screening.overall)]
    for name, means in rows:
        for rank, antigen in enumerate(frequency_order(means, screening.selected), start=1):
            yield [name, rank, panel.antigens[antigen], means[antigen]]


def show(selection: Selection, result: dict[str, Any]) -> None:
    say(result["verdict"], bold=True)
    groups = selection.panel.group_names
    notable = [r for r in result["antigens"] if r["selected"] or r["p_adjusted"] <= ALPHA]
    show_table(
        ["Antigen", "Σ*", "Highest in", "Binomial", "Adj. p", "Stable"],
        (
            [
                row["antigen"] if row["selected"] else f"({row['antigen']})",
                f"{row['sigma_star']:.3f}",
                max(groups, key=lambda name: row[f"mean_{name}"]),
                f"{min(int(100 * max(row[f'significance_{name}'] for name in groups)), 99)}%",
                p_text(row["p_adjusted"]),
                percent(row["selection_rate"], 0),
            ]
            for row in notable[:MAX_SHOWN]
        ),
        left=(0, 2),
    )
    if len(notable) > MAX_SHOWN:
        say(f"{len(notable) - MAX_SHOWN:,} more are in antigens.csv.")
    threshold = "none" if result["threshold"] is None else f"{result['threshold']:.3f}"
    ideal = result["ideal_accuracy"]
    say(f"Selected: {len(result['selected']):,}. Otsu's threshold: {threshold}.")
    if not all(row["selected"] for row in notable[:MAX_SHOWN]):
        say("In brackets: significant, but not selected.")
    say("Binomial: the paper's significance, unadjusted. Judge by the adjusted p.")
    say("Stable: how often it is selected when subjects are resampled.")
    say(
        f"Ideal classifier, a ceiling on these rows: {percent(ideal['selected'])} (selected), "
        f"{percent(ideal['all'])} (all)."
    )
