"""The `data` and `split` sections: which table, what its columns mean, who is held out."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from relspace_cli.config.base import ConfigSection, Names, expecting
from relspace_cli.config.conditions import Condition, Range
from relspace_cli.config.outcomes import OUTCOME_TYPES, OutcomeName, OutcomeType
from relspace_cli.errors import quote


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{quote(name)} is no encoding. Write one such as cp1250.") from None
    return name


def _one_character(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise ValueError(f"{quote(text)} is not allowed. Write one character in quotes, or tab.")
    return mark


class LongConfig(ConfigSection):
    sample: Names = Field(
        min_length=1, description="The column, or columns, that say which sample a row is of."
    )
    antigen: Names = Field(
        min_length=1,
        description="The column that names the antigen. Several, such as isotype and protein, "
        "are joined with a space.",
    )
    reading: str = Field(description="The column of readings or calls.")
    replicates: Literal["refuse", "mean"] = Field(
        "refuse", description="What to do with several readings of one antigen in one sample."
    )

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.sample, *self.antigen, self.reading)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("sample, antigen and reading must name different columns.")
        return self


class DataConfig(ConfigSection):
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
    cluster: str | None = Field(
        None,
        description="The unit above the subject whose members share risk, such as the household. "
        "Splits and resamples keep each whole, and tests allow for it.",
    )
    period: Annotated[
        Literal["auto"] | Names, expecting("auto, null, a column or a list of columns")
    ] = Field(
        "auto",
        union_mode="left_to_right",
        description="The columns that name the calendar period, whose risk subjects share. They "
        "stay variables. `auto` takes a date (by month), or a year and its season, when subjects "
        "repeat.",
    )
    adjust: Names = Field(
        (),
        description="Covariates that searches, tests and classifiers must get beyond. They are "
        "no variables themselves.",
    )
    outcome_type: OutcomeName = Field(
        "binary", description="The kind of outcome that rules are sought for."
    )
    time: str | None = Field(
        None, description="The person-time of a count, or the follow-up of a survival outcome."
    )
    direction: Literal["high", "low"] = Field(
        "high", description="Which way a rule should move the outcome; `low` finds protection."
    )
    weight: str | None = Field(
        None, description="The sampling weights of a survey. Rows of weight 0 are not used."
    )
    matched: str | None = Field(None, description="The matched sets of a case-control study.")
    allow: Names = Field((), description="Variables that look like a leak and are not.")
    labels: dict[str, str] = Field(
        default_factory=dict,
        description="What to call each column in figures and the report. By default, the "
        "variable labels of a Stata, SPSS or SAS file.",
    )
    long: LongConfig | None = Field(
        None,
        description="For a panel with one reading a row: the columns of the `sample` and of the "
        "`antigen` (one or a list each) and of the `reading`. `replicates: mean` averages readings "
        "that are there twice. Rows in results are then the samples, in the order of the file.",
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
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        None,
        description="The encoding of the file's text, such as cp1250. Without it, UTF-8, UTF-16 "
        "and Windows-1252 are told apart.",
    )
    delimiter: Annotated[str, AfterValidator(_one_character)] | None = Field(
        None, description="What separates the cells of a text file, such as ';' or tab."
    )
    header_row: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="The line of a text file, or the row of a sheet, that names the columns.",
    )
    decimal: Annotated[Literal[".", ","] | None, expecting("'.' or ',', with the quotes")] = Field(
        None, description="The decimal mark, for a table that leaves it open, as 1,234 does."
    )
    date_format: str | None = Field(
        None,
        description="The form of dates, such as '%d/%m/%Y', for a column that leaves it open, "
        "as 01/02/2024 does.",
    )

    @model_validator(mode="after")
    def _keys_suit_the_outcome(self) -> Self:
        kind = self.outcome_type
        if self.outcome_kind.time == "required" and not self.time:
            raise ValueError(f"outcome_type {kind} needs time. Name the column of follow-up.")
        if self.outcome_kind.time == "refused" and self.time:
            timed = " or ".join(name for name, x in OUTCOME_TYPES.items() if x.time != "refused")
            raise ValueError(f"time needs outcome_type {timed}. Set one, or remove time.")
        if self.outcome_kind.numeric and self.positive:
            raise ValueError(f"positive has no meaning for outcome_type {kind}. Remove it.")
        if self.matched and (kind != "binary" or self.weight):
            raise ValueError("matched needs a binary outcome and no weight. Remove one of them.")
        return self

    @property
    def outcome_kind(self) -> OutcomeType:
        return OUTCOME_TYPES[self.outcome_type]

    @property
    def layout(self) -> dict[str, Any]:
        """The keys that say where in its file the table is, and how it is written."""
        return self.model_dump(include={"sheet", "encoding", "delimiter", "header_row"})

    @property
    def labelled_roles(self) -> list[str]:
        """The columns of the design whose values are names."""
        return [name for name in (self.subject, self.cohort, self.cluster, self.matched) if name]

    def codes_for(self, column: str) -> tuple[str, ...]:
        """A column's further codes for no value."""
        if isinstance(self.missing, dict):
            # The codes of a long table's readings hold for the antigens of a wide one too.
            filters = (condition.variable for condition in self.where)
            others = (self.outcome, *self.labelled_roles, *self.adjust, *filters)
            if self.long and column not in (*others, *self.long.columns):
                return self.missing.get(column, ()) + self.missing.get(self.long.reading, ())
            return self.missing.get(column, ())
        names = (self.subject, self.cluster, self.matched, *(self.long.sample if self.long else ()))
        return () if column in names else self.missing  # person 999 is a person


class SplitConfig(ConfigSection):
    learn_cohort: Names = Field(
        (),
        description="The cohorts to learn from; the others are kept for replication. "
        "By default, all.",
    )
    validation_fraction: Annotated[
        Literal["auto"] | Annotated[float, Field(ge=0, lt=1)],
        expecting("auto, or a share from 0 up to but not including 1"),
    ] = Field(
        "auto",
        description="The share of their subjects that is held out. `auto` holds out half of a "
        "study with 2,000 events and 200 clusters, and validates a smaller one by resampling. "
        "Under the paper's objectives it is always half.",
    )
