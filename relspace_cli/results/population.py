"""The table of who was studied, for any analysis."""

from collections.abc import Callable, Sequence

from relspace_cli.render.blocks import Cell, Grid, Heading
from relspace_cli.render.numbers import capitalised
from relspace_cli.results.table import (
    Document,
    Record,
    Table,
    count,
    is_small,
    least_cell,
    number,
    share,
    text,
)
from relspace_cli.results.wording import label

MOST_VARIABLES = 15  # on a page


def population_table(
    file: str, about: str, groups: str, stored: Callable[[Document], Record]
) -> Table:
    """`groups` says what they are, and `stored` finds the population in a document, if any."""
    columns = {
        "variable": text("The variable."),
        "level": text("The level, if the variable has levels. Of yes and no, only yes is listed."),
        "group": text(groups),
        "measured": count("The group's rows that have a value."),
        "rows": count("Those that have the level."),
        "share": share("`rows` over `measured`."),
        **dict.fromkeys(
            ("lower_quartile", "median", "upper_quartile"),
            number("The quartiles of a number or a date, given 10 values or more."),
        ),
    }
    return Table(
        file,
        about,
        columns,
        lambda document: (
            {**line, "group": group, **figures}
            for line in stored(document).get("lines", [])
            for group, figures in line["groups"].items()
        ),
    )


def population_grid(
    table: Table, document: Document, population: Record, groups: Sequence[str], noun: str
) -> Grid:
    """As a manuscript lays it out, with a column for each of the `groups`. `noun` is the rows'."""
    variables = list(dict.fromkeys(line["variable"] for line in population["lines"]))
    shown = [x for x in population["lines"] if x["variable"] in variables[:MOST_VARIABLES]]
    sizes = population["groups"].values()
    rows = [[Cell(capitalised(noun)), *(_count(document, x["rows"]) for x in sizes)]]
    if any(size["subjects"] < size["rows"] for size in sizes):
        rows.append([Cell("Subjects"), *(_count(document, x["subjects"]) for x in sizes)])
    for line in shown:
        name = label(document, line["variable"])
        if line["level"] is not None:
            name += f": {line['level']}"
        rows.append([Cell(name), *(_figures(document, x) for x in line["groups"].values())])
    meaning = "The median and quartiles, or the number and its share of those with a value."
    headings = [Heading("", "The variable, and its level.", numeric=False)]
    headings += [Heading(name, meaning, numeric=True) for name in ("All", *groups)]
    if any(line["missing"] for line in shown):
        headings.append(Heading("Missing", "The rows that lack a value.", numeric=True))
        counts = [*[0] * (len(rows) - len(shown)), *(line["missing"] for line in shown)]
        for row, missing in zip(rows, counts, strict=True):
            row.append(_count(document, missing) if missing else Cell(""))
    about = "Median (quartiles), or number (percentage of those with a value), unweighted."
    if len(variables) > MOST_VARIABLES:
        about += f" The file has {len(variables) - MOST_VARIABLES} more variables."
    return Grid("Who was studied", table.file, about, headings, rows, sortable=False)


def _count(document: Document, rows: int) -> Cell:
    small = is_small(document, rows)
    return Cell(f"<{least_cell(document)}", 0) if small else Cell(f"{rows:,}", rows)


def _figures(document: Document, figures: Record) -> Cell:
    if "rows" in figures:
        cell = _count(document, figures["rows"])
        hidden = is_small(document, figures["rows"]) or not figures["measured"]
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
