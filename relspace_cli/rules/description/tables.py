"""The tables that describe the study and its rules."""

from relspace_cli.render.blocks import Cell, Grid, Heading
from relspace_cli.render.numbers import amount_text, capitalised
from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    flag,
    is_small,
    least_cell,
    number,
    share,
    text,
    with_interval,
)
from relspace_cli.results.wording import label, name_and_unit
from relspace_cli.rules.columns import ID, VARIABLE
from relspace_cli.rules.validation.wording import outcome_text, rows_noun

MOST_VARIABLES = 15  # on a page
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
    return validation.get("description", {}).get(name) or {}


POPULATION = Table(
    "population.csv",
    "Who was studied, by outcome: all the rows in use, unweighted. It has the cohort, the "
    "covariates and up to 100 variables, but none with more than 12 levels.",
    {
        **VARIABLE,
        "level": text("The level, if the variable has levels. Of yes and no, only yes is listed."),
        "group": text(
            "`all`; `with` an event, or above the median of a measurement; or `without`."
        ),
        "measured": count("The group's rows that have a value."),
        "rows": count("Those that have the level."),
        "share": share("`rows` over `measured`."),
        **dict.fromkeys(
            ("lower_quartile", "median", "upper_quartile"),
            number("The quartiles of a number or a date, given 10 values or more."),
        ),
    },
    lambda validation: (
        {**line, "group": group, **figures}
        for line in _part(validation, "population").get("lines", [])
        for group, figures in line["groups"].items()
    ),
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
    lambda validation: validation.get("description", {}).get("overlap", []),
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


def population_grid(validation: Document) -> Grid | None:
    """As a manuscript lays it out, with a column for each group."""
    population = _part(validation, "population")
    if not population:
        return None
    variables = list(dict.fromkeys(line["variable"] for line in population["lines"]))
    shown = [x for x in population["lines"] if x["variable"] in variables[:MOST_VARIABLES]]
    sizes = population["groups"].values()
    rows = [
        [Cell(capitalised(rows_noun(validation))), *(_count(validation, x["rows"]) for x in sizes)]
    ]
    if any(size["subjects"] < size["rows"] for size in sizes):
        rows.append([Cell("Subjects"), *(_count(validation, x["subjects"]) for x in sizes)])
    for line in shown:
        name = label(validation, line["variable"])
        if line["level"] is not None:
            name += f": {line['level']}"
        rows.append([Cell(name), *(_figures(validation, x) for x in line["groups"].values())])
    meaning = "The median and quartiles, or the number and its share of those with a value."
    headings = [Heading("", "The variable, and its level.", numeric=False)]
    headings += [Heading(name, meaning, numeric=True) for name in _groups(validation, population)]
    if any(line["missing"] for line in shown):
        headings.append(Heading("Missing", "The rows that lack a value.", numeric=True))
        counts = [*[0] * (len(rows) - len(shown)), *(line["missing"] for line in shown)]
        for row, missing in zip(rows, counts, strict=True):
            row.append(_count(validation, missing) if missing else Cell(""))
    about = "Median (quartiles), or number (percentage of those with a value), unweighted."
    if len(variables) > MOST_VARIABLES:
        about += f" The file has {len(variables) - MOST_VARIABLES} more variables."
    return Grid("Who was studied", POPULATION.file, about, headings, rows, sortable=False)


def _groups(validation: Document, population: Record) -> list[str]:
    kind, outcome = validation["outcome"]["kind"], outcome_text(validation)
    if kind == "matched":
        return ["All", "Cases", "Controls"]
    if kind == "continuous":
        name, unit = name_and_unit(outcome)
        above = f"{name} above {amount_text(population['threshold'])} {unit}"
        return ["All", above.rstrip(), "The others"]
    if kind == "count":
        return ["All", f"{outcome}: 1 or more", "None"]
    return ["All", outcome, "The others"]


def _count(validation: Document, rows: int) -> Cell:
    small = is_small(validation, rows)
    return Cell(f"<{least_cell(validation)}", 0) if small else Cell(f"{rows:,}", rows)


def _figures(validation: Document, figures: Record) -> Cell:
    if "rows" in figures:
        cell = _count(validation, figures["rows"])
        hidden = is_small(validation, figures["rows"]) or not figures["measured"]
        return cell if hidden else cell._replace(interval=f"({_percent(figures['share'])})")
    if "median" not in figures:
        return Cell("")
    low, median, high = (
        x if isinstance(x := figures[name], str) else _quartile(x)
        for name in ("lower_quartile", "median", "upper_quartile")
    )
    return Cell(median, 0, f"({low} to {high})")


def _percent(part: float) -> str:
    if 0 < part < 0.005 or 0.995 <= part < 1:
        return "<1%" if part < 0.5 else ">99%"
    return f"{part:.0%}"


def _quartile(value: float) -> str:
    if abs(value) >= 10_000:
        return f"{value:,.0f}"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
