"""The tables that describe the study and its rules."""

from relspace_cli.render.blocks import Grid
from relspace_cli.render.numbers import amount_text
from relspace_cli.results.population import population_grid, population_table
from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    flag,
    number,
    share,
    text,
    with_interval,
)
from relspace_cli.results.wording import name_and_unit
from relspace_cli.rules.columns import ID, VARIABLE
from relspace_cli.rules.split_view import outcome_kind
from relspace_cli.rules.validation.wording import outcome_text, rows_noun

_LEVEL = {
    "rows": count("The rows."),
    "events": count("Their events."),
    **with_interval(
        "level",
        number(
            "Their crude risk, rate for one unit of time, or mean. For matched sets, the share "
            "that are cases."
        ),
    ),
}


def _part(validation: Document, name: str) -> Record:
    return validation["description"].get(name) or {}


POPULATION = population_table(
    "population.csv",
    "Who was studied, by outcome: all the rows in use, unweighted. It has the cohort, the "
    "covariates and up to 100 variables, but none with more than 12 levels.",
    "`(all)`; `with` an event, or above the median of a measurement; or `without`.",
    lambda validation: _part(validation, "population"),
)

PROFILES = Table(
    "rule-profiles.csv",
    "The points of the rule cards: the outcome in bands of each condition's variable.",
    {
        **ID,
        **VARIABLE,
        "among": text("`all` the rows, or the `rest`: those that meet the other conditions."),
        "name": text("The band's level, or its median."),
        "meets": flag("The band meets the condition."),
        **_LEVEL,
    },
    lambda validation: (
        {"id": name, "variable": profile["condition"]["variable"], **band}
        for name, profiles in _part(validation, "profiles").items()
        for profile in profiles
        for band in profile["bands"]
    ),
)

OVERLAP = Table(
    "rule-overlap.csv",
    "The commonest combinations of the first 8 validated rules.",
    {"rules": text("The rules that these rows meet; they meet none of the others."), **_LEVEL},
    lambda validation: validation["description"].get("overlap", []),
)

CALIBRATION = Table(
    "risk-calibration.csv",
    "What the risk model predicted and what happened, in rows that did not choose it.",
    {"prediction": number("The mean prediction in a band of the rows."), **_LEVEL},
    lambda validation: _part(validation, "performance").get("calibration", []),
)

ROC = Table(
    "risk-roc.csv",
    "The risk model's ROC curve in the same rows, unweighted.",
    {
        "threshold": share("Rows with this predicted risk or more are called positive."),
        "sensitivity": share("The share of the events that are called positive."),
        "specificity": share("The share of the other rows that are not."),
    },
    lambda validation: _part(validation, "performance").get("roc", []),
)

TABLES = (POPULATION, PROFILES, OVERLAP, CALIBRATION, ROC)


def who_was_studied(validation: Document) -> Grid | None:
    if not (population := _part(validation, "population")):
        return None
    groups = _groups(validation, population)
    return population_grid(POPULATION, validation, population, groups, rows_noun(validation))


def _groups(validation: Document, population: Record) -> list[str]:
    outcome = outcome_text(validation)
    if validation["outcome"]["kind"] == "matched":
        return ["Cases", "Controls"]
    if validation["outcome"]["level_name"] == "mean":
        name, unit = name_and_unit(outcome)
        above = f"{name} above {amount_text(population['threshold'])} {unit}"
        return [above.rstrip(), "The others"]
    if outcome_kind(validation).numeric:
        return [f"{outcome}: 1 or more", "None"]
    return [outcome, "The others"]
