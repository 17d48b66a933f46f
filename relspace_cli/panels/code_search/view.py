"""The results of `search-codes`."""

from collections.abc import Sequence
from typing import Any

from relspace_cli.panels.classification import evaluation_view
from relspace_cli.panels.classification.comparison import Method
from relspace_cli.panels.classification.evaluation import Evaluation
from relspace_cli.panels.wording import name_codes
from relspace_cli.render.numbers import percent
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.records import records_csv


def summary(evaluation: Evaluation, methods: Sequence[Method]) -> dict[str, Any]:
    panel, search, kind = (
        evaluation.panel,
        evaluation.model.search,
        evaluation.recipe.settings.search,
    )
    assert search
    pool = evaluation.recipe.principal(evaluation.model.screening)
    trace = [
        {
            "antigens": len(step.spaces[0][0]),
            "spaces_scored": step.scored,
            "paper_protocol_accuracy": step.correct / len(panel.groups),
            "tied": step.tied,
            "chosen": step is search.best,
            "spaces": [
                name_codes(panel, [tuple(pool[list(code)]) for code in space])
                for space in step.spaces
            ],
        }
        for step in search.steps
    ]
    return {
        "search": kind,
        **evaluation_view.summary(evaluation, methods, f"The {kind} search"),
        "spaces_scored": search.scored,
        "max_ties": evaluation.recipe.settings.max_ties,
        "trace": trace,
    }


def table(result: dict[str, Any]) -> bytes | None:
    """The paper's Table 14, with a row for each tied space that was kept."""
    return records_csv(
        [
            {key: value for key, value in step.items() if key != "spaces"}
            | {"chosen": step["chosen"] and rank == 0, **space}
            for step in result["trace"]
            for rank, space in enumerate(step["spaces"])
        ]
    )


def show(result: dict[str, Any]) -> None:
    say(result["verdict"], bold=True)
    show_table(
        ["Antigens", "Spaces", "Paper's score", "Tied", "First of the best spaces"],
        (
            [
                str(step["antigens"]),
                f"{step['spaces_scored']:,}",
                percent(step["paper_protocol_accuracy"]),
                f"{step['tied']:,}",
                [f"{name}: {', '.join(code)}" for name, code in step["spaces"][0].items()],
            ]
            for step in result["trace"]
        ),
        left=(4,),
    )
    if any(step["tied"] > result["max_ties"] for step in result["trace"]):
        say(f"At most {result['max_ties']} tied spaces a step were kept (relational.max_ties).")
    say("Chosen:")
    evaluation_view.show_ending(result)
