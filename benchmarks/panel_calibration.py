"""False findings on noise panels, and planted effects found.

    python -m benchmarks.panel_calibration [--designs NAME...] [--methods NAME...]

Panels go through the pipeline of `relational-classify` and the test of `select-antigens`.
"""

import argparse
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from benchmarks.measure import print_table
from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.classification.evaluation import Score, against_chance, hold_out
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Recipe, fit
from relspace_cli.panels.resampling import Design
from relspace_cli.panels.selection.antigens import screen
from relspace_cli.panels.selection.evidence import antigen_p_values
from relspace_cli.runtime.tasks import Runner
from relspace_cli.simulate.panel import simulate_panel

DESIGNS = {
    "plain": {"planted": False},
    "repeated": {"planted": False, "subjects": 80, "samples": 5},
    "cohorts": {"planted": False, "cohorts": 3},
    "uneven": {"planted": False, "samples": 10},  # thinned below
    "planted": {"planted": True},
}
SHUFFLES = {"repeated": 19, "uneven": 19}  # of the classifier; the other designs get 99
PANELS = {"planted": 20}  # the other designs get 200
METHODS = ("sorted-pairs", "all-pairs")
ANTIGEN_SHUFFLES = 199
HEADER = [
    "Design",
    "Panels",
    "Classifier p ≤ 0.05",
    "Held-out balanced accuracy ± SE",
    "Shuffled",
    "Paper's protocol",
    "A false antigen",
    "A planted antigen",
]


def trial(shared: tuple[str, str], seed: int) -> list[float]:
    name, method = shared
    shuffles = SHUFFLES.get(name, 99)
    made = simulate_panel(seed=seed, **DESIGNS[name])
    keep = np.ones(len(made.groups), bool)
    if name == "uneven":  # 15 subjects of one group keep all their rows, and the other groups one
        first = np.diff(made.subjects, prepend=-1) > 0
        keep = np.where(made.groups == 0, made.subjects < 15, first)
    columns = (made.readings, made.groups, made.subjects, made.cohorts)
    panel = Panel.arrange(made.antigens, ("A", "B", "C"), *(column[keep] for column in columns))
    design, runner = Design(panel), Runner()
    # Stopping at this match decides p <= 0.05 exactly as all the shuffles would.
    settings = RelationalConfig(
        method=method, permutations=shuffles, stop_after=(shuffles + 1) // 20
    )
    recipe = Recipe(CutoffRule.of(panel.readings), "otsu", (), settings, seed)

    held_out = hold_out(design, recipe, runner)
    chance = against_chance(design, recipe, held_out, runner)
    protocol = Score(
        fit(panel, panel.rows, panel.groups, recipe, runner).classifier.left_out(runner)
    )
    calling = screen(panel, panel.rows, panel.groups, recipe.rule, "otsu").calling
    calls = calling.calls(panel.readings)
    found = antigen_p_values(design, calls, ANTIGEN_SHUFFLES, seed, runner)[1] <= 0.05
    planted = np.isin(made.antigens, list(made.truth["added_log_odds"]))
    return [
        chance.p_value <= 0.05,
        held_out.score.balanced,
        np.mean(chance.null[: settings.stop_after]),  # later ones depend on the stopping rule
        protocol.accuracy,
        found[~planted].any(),
        found[planted].any(),
    ]


def summary(name: str, results: list[list[float]]) -> list[object]:
    beats, balanced, null, protocol, false, true = np.array(results).T
    return [
        name,
        len(results),
        f"{beats.mean():.1%}",
        f"{balanced.mean():.1%} ± {balanced.std(ddof=1) / len(results) ** 0.5:.1%}",
        f"{null.mean():.1%}",
        f"{protocol.mean():.1%}",
        f"{false.mean():.1%}",
        f"{true.mean():.1%}" if DESIGNS[name]["planted"] else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    runner = Runner(given.jobs)
    for method in given.methods:
        rows = (
            summary(x, runner.map(trial, (x, method), range(PANELS.get(x, 200)), processes=True))
            for x in given.designs
        )
        print_table(f"Synthetic panels, {method}", HEADER, rows)


if __name__ == "__main__":
    main()
