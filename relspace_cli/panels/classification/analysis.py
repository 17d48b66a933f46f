"""`relational-classify`: a classifier, the evidence on it, and its rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.config.schema import Config
from relspace_cli.panels.classification import figures
from relspace_cli.panels.classification.comparison import (
    Method,
    bayes_by_bins,
    run_baselines,
    wanted_baselines,
)
from relspace_cli.panels.classification.document import curves, evidence, method_figures, own_result
from relspace_cli.panels.classification.evaluation import Splits
from relspace_cli.panels.classification.running import Evaluation, evaluate
from relspace_cli.panels.classification.sites import site_records
from relspace_cli.panels.classification.verdicts import baseline_verdict, notes, verdict
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.saving import classifier_document
from relspace_cli.panels.setup import Setup, labelled, study_setup
from relspace_cli.panels.smallest.choosing import SmallestPanel, smallest_panel
from relspace_cli.panels.smallest.document import smallest_evidence, smallest_record
from relspace_cli.results.result import Drawing, Result
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study
from relspace_cli.tables.panel_controls import Controls


@dataclass(frozen=True, eq=False)
class Classification:
    evaluation: Evaluation
    baselines: Sequence[Method]
    smallest: SmallestPanel | None
    document: dict[str, Any]


def analyse(
    study: Study, config: Config, runner: Runner, controls: Controls | None = None
) -> Result:
    setup = study_setup(study, config, controls)
    classification = classify(setup, study.design.cohort, runner, config.data.allow)
    document = classification.document
    subjects = study.aside.get(config.data.subject or "")
    return Result(
        document,
        figures=_figures(
            document, labelled(setup.panel, study).group_names, config.report.min_cell
        ),
        listings=_listings(classification, setup.table_rows, subjects),
        models=_models(classification, config.antigens.missing),
    )


def classify(
    setup: Setup, cohort: Column, runner: Runner, allowed: tuple[str, ...] = ()
) -> Classification:
    """`cohort` is the table's column, and `allowed` is `data.allow`."""
    evaluation = evaluate(setup.panel, setup.recipe, runner)
    design, recipe, held_out = evaluation.design, evaluation.recipe, evaluation.held_out
    settings, own, baselines, sites = recipe.settings, own_result(evaluation), [], []
    if held_out and settings.baselines:
        wanted = wanted_baselines(recipe)
        if not evaluation.protocol:  # the panel is beyond the limits of the code search
            wanted = [name for name in wanted if CLASSIFIERS[name].reads != "codes"]
        baselines = run_baselines(design, recipe, held_out, wanted, evaluation.missingness, runner)
    if held_out:
        names = [cohort.levels[code] for code in np.unique(cohort.codes[setup.table_rows])]
        sites = site_records(design, recipe, held_out, names, runner)
    smallest = None
    if held_out and setup.smallest.max_antigens:
        smallest = smallest_panel(Splits(design, recipe, held_out.folds, runner), setup.smallest)
    space, bayes = evaluation.model.classifier, None
    if settings.baselines is True and isinstance(space, SortedPairs):
        bayes = bayes_by_bins(space)
    document = {
        "method": settings.method,
        "classifier": settings.classifier if settings.method == "sorted-pairs" else None,
        **evidence(evaluation, own, allowed),
        **_against(own, baselines),
        "paper_protocol_confusion": evaluation.protocol and evaluation.protocol.confusion,
        "naive_bayes": bayes and asdict(bayes),
        "sites": sites,
        "smallest_panel": own
        and smallest
        and smallest_record(smallest, design.panel, own.balanced),
        **curves(evaluation),
        "input": setup.facts,
    }
    words = {"verdict": verdict(document, settings.permutations), "notes": notes(document)}
    return Classification(evaluation, baselines, smallest, words | document)


def _against(own: Method | None, baselines: Sequence[Method]) -> dict[str, Any]:
    """The baselines' figures, the best of them, and where the classifier stands."""
    rivals = [method for method in baselines if method.name != "antigens_and_covariates"]
    if not (own and rivals):
        return {"baselines": {}, "best_baseline": None, "standing": None, "saved_baseline": None}
    rivals.sort(key=lambda method: (-method.score.balanced, -method.auc.value))
    standing = "same"
    if all(own.balanced.lead_over(other.balanced)[0] > 0 for other in rivals):
        standing = "better"
    elif own.balanced.lead_over(rivals[0].balanced, len(rivals))[1] < 0:  # picked in hindsight
        standing = "worse"
    records = {
        method.name: {**method_figures(method), "lead_ci": own.balanced.lead_over(method.balanced)}
        for method in baselines
    }
    named = {method.name: method for method in baselines}
    if joint := named.get("antigens_and_covariates"):
        records[joint.name]["auc_gain_ci"] = joint.auc.lead_over(named["covariates"].auc)
    return {
        "baselines": records,
        "best_baseline": rivals[0].name,
        "standing": standing,
        "saved_baseline": next((x.name for x in rivals if x.name in CLASSIFIERS), None),
    }


def _models(classification: Classification, missing: str) -> dict[str, dict[str, Any]]:
    evaluation, document = classification.evaluation, classification.document
    saved = partial(
        classifier_document, panel=evaluation.panel, recipe=evaluation.recipe, missing=missing
    )
    models = {"classifier.json": saved(evaluation.model, evidence=document)}
    if name := document["saved_baseline"]:
        learning = evaluation.learning
        its = {**document["baselines"][name], "verdict": baseline_verdict(document)}
        model = learning.calibrated(learning.fit(name))
        models["baseline-classifier.json"] = saved(model, evidence=its)
    if smallest := classification.smallest:
        models["smallest-panel.json"] = saved(smallest.model, evidence=smallest_evidence(document))
    return models


def predictions(classification: Classification, table_rows: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of predictions.csv but for the subject, in the order of the table's rows."""
    panel, held_out = classification.evaluation.panel, classification.evaluation.held_out
    assert held_out
    names = np.array(panel.group_names, object)
    columns = {
        "row": table_rows + 1,
        "fold": held_out.folds[0] + 1,
        "group": names[panel.groups],
        "predicted": names[held_out.predicted],
        **{method.name: names[method.predicted] for method in classification.baselines},
        **{
            f"probability_{name}": x
            for name, x in zip(names, held_out.probabilities.T, strict=True)
        },
    }
    return {name: values[np.argsort(table_rows)] for name, values in columns.items()}


def _listings(
    classification: Classification, table_rows: np.ndarray, subjects: Column | None
) -> dict[str, dict[str, Any]]:
    if not classification.evaluation.held_out:
        return {}
    names = [subjects and subjects.levels[int(subjects.values[row])] for row in np.sort(table_rows)]
    columns = predictions(classification, table_rows)
    return {"predictions.csv": {"row": columns["row"], "subject": names, **columns}}


def _figures(
    document: Mapping[str, Any], names: Sequence[str], least_cell: int
) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {}
    if document["folds"] or document["paper_protocol_accuracy"] is not None:
        drawings["confusion"] = partial(figures.confusions, document, names, least_cell)
    if document["folds"]:
        drawings["roc"] = partial(figures.roc_and_calibration, document, names)
    if document["permutations"]:
        drawings["classification-null"] = partial(figures.null_distribution, document)
    if document["naive_bayes"]:
        drawings["naive-bayes-bins"] = partial(figures.bayes_curve, document["naive_bayes"])
    return drawings
