"""`search-codes`: the paper's search for codes, and the evidence on the whole search."""

from dataclasses import replace
from functools import partial
from typing import Any

from relspace_cli.config.schema import Config
from relspace_cli.panels.classification.document import evidence, own_result
from relspace_cli.panels.classification.figures import null_distribution
from relspace_cli.panels.classification.running import Evaluation, evaluate
from relspace_cli.panels.classification.verdicts import notes, verdict
from relspace_cli.panels.saving import classifier_document
from relspace_cli.panels.setup import study_setup
from relspace_cli.panels.wording import name_codes
from relspace_cli.results.result import Result
from relspace_cli.runtime.console import note
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.study import Study
from relspace_cli.tables.panel_controls import Controls


def analyse(
    study: Study, config: Config, runner: Runner, controls: Controls | None = None
) -> Result:
    setup = study_setup(study, config, controls)
    if setup.recipe.codes:
        note("Searching the antigens of relational.codes for new orders.")
    recipe = replace(setup.recipe, codes=()).changed(
        method="sorted-pairs", classifier="knn", codes={}
    )
    evaluation = evaluate(setup.panel, recipe, runner)
    document = {
        "search": recipe.settings.search,
        **evidence(evaluation, own_result(evaluation), config.data.allow),
        **search_trace(evaluation),
        "input": setup.facts,
    }
    words = {"verdict": verdict(document, recipe.settings.permutations), "notes": notes(document)}
    document = words | document
    missing = config.antigens.missing
    saved = classifier_document(evaluation.model, evaluation.panel, recipe, missing, document)
    null = {"code-search-null": partial(null_distribution, document)} if evaluation.chance else {}
    return Result(document, figures=null, models={"code-search-classifier.json": saved})


def search_trace(evaluation: Evaluation) -> dict[str, Any]:
    """The paper's Table 14."""
    panel, recipe, search = evaluation.panel, evaluation.recipe, evaluation.model.inputs.search
    assert search
    pool = recipe.principal(evaluation.learning.screening)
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
    return {"spaces_scored": search.scored, "max_ties": recipe.settings.max_ties, "trace": trace}
