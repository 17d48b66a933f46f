"""The results of the optimality check, for files and for the terminal."""

from collections.abc import Mapping
from typing import Any

from relspace_cli.render.terminal import say
from relspace_cli.results.folder import csv_bytes
from relspace_cli.rules.validation.optimality import Optimality, RangeCheck

_FIGURES = ("every_value", "combinations", "as_large", "better", "best_size", "best_lift")


def optimality_document(results: Mapping[str, Optimality]) -> dict[str, Any]:
    return {
        "optimality": {
            name: {
                "size": result.size,
                "lift": result.lift,
                "checks": [*map(_entry, result.checks)],
            }
            for name, result in results.items()
        }
    }


def _entry(check: RangeCheck) -> dict[str, Any]:
    return {
        "variables": check.variables,
        **{name: getattr(check, name) for name in _FIGURES},
        "best_text": str(check.best),
        "best_conditions": [condition.model_dump() for condition in check.best.conditions],
    }


def optimality_files(results: Mapping[str, Optimality]) -> dict[str, bytes | None]:
    """The table covers every rule checked, and the figure the first."""
    if not results:
        return {"optimality.csv": None, "optimality.png": None}
    from relspace_cli.rules.mining.figures import other_ranges

    rows = (
        (name, " + ".join(check.variables), *(getattr(check, x) for x in _FIGURES), str(check.best))
        for name, result in results.items()
        for check in result.checks
    )
    return {
        "optimality.csv": csv_bytes(("id", "variables", *_FIGURES, "best_text"), rows),
        "optimality.png": other_ranges(*next(iter(results.items()))),
    }


def show_optimality(results: Mapping[str, Optimality]) -> None:
    for name, result in results.items():
        widest, best = result.checks[-1], max(result.checks, key=lambda check: check.best_lift)
        say(
            f"Other ranges for {name}, on the rows it was chosen on: {widest.as_large:,} of "
            f"{widest.combinations:,} are as large, and {widest.better:,} of those beat its lift "
            f"of {result.lift:.2f}.{'' if widest.every_value else ' Close values were grouped.'}"
        )
        if best.better:
            say(f"The best has a lift of {best.best_lift:.2f}, and is not tested: {best.best}")
