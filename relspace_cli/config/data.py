"""The `data` and `split` sections: which table, what its columns mean, who is held out."""

from typing import Annotated, Literal

from pydantic import Field

from relspace_cli.config.base import Names, Section, expecting
from relspace_cli.config.conditions import Condition, Range


class DataConfig(Section):
    path: str = Field(description="The table, relative to the config file.")
    outcome: str = Field(description="The column that holds the event or the clinical group.")
    subject: str | None = Field(
        description="The column that says whose row it is; null if every row is a different person."
    )
    positive: Annotated[
        Range | Names | None, expecting("a value, a list of values or {min, max}")
    ] = Field(
        None,
        description="The outcomes that count as the event: a value, a list or {min, max}. "
        "Needed unless the outcome is 0/1, yes/no or true/false.",
    )
    groups: dict[str, Names] = Field(
        default_factory=dict, description="New groups, each with the outcomes that it merges."
    )
    cohort: str | None = Field(
        None, description="The column of sites. Splits, shuffles and tests stay within each."
    )
    where: tuple[Condition, ...] = Field(
        (), description="Conditions that a row must all meet to be used."
    )
    exclude: Names = Field(
        (), description="Columns to leave out. Every other column is a variable or an antigen."
    )
    categorical: Names = Field((), description="Columns whose numbers are codes for levels.")
    ordered: dict[str, Names] = Field(
        default_factory=dict,
        description="Columns whose levels have an order, each with its levels from low to high.",
    )
    missing: Annotated[
        dict[str, Names] | Names, expecting("a list of codes, or a list for each column")
    ] = Field(
        (),
        description="Further codes for no value, such as 999: a list for each column, or one list "
        "for every column but the subject.",
    )
    sheet: str | None = Field(
        None, description="The sheet of a workbook. By default, the first that holds a table."
    )
    decimal: Annotated[Literal[".", ","] | None, expecting("'.' or ',', with the quotes")] = Field(
        None, description="The decimal mark, for a table that leaves it open, as 1,234 does."
    )
    date_format: str | None = Field(
        None,
        description="The form of dates, such as '%d/%m/%Y', for a column that leaves it open, "
        "as 01/02/2024 does.",
    )

    def codes_for(self, column: str) -> tuple[str, ...]:
        """A column's further codes for no value."""
        if isinstance(self.missing, dict):
            return self.missing.get(column, ())
        return () if column == self.subject else self.missing  # person 999 is a person


class SplitConfig(Section):
    learn_cohort: Names = Field(
        (),
        description="The cohorts to learn from; the others are kept for replication. "
        "By default, all.",
    )
    validation_fraction: float = Field(
        0.5, ge=0, lt=1, description="The share of their subjects that is held out."
    )
