"""The `data` and `split` sections: which table, what its columns mean, who is held out."""

from typing import Annotated

from pydantic import Field

from relspace_cli.config.base import Names, Section, expecting
from relspace_cli.config.conditions import Condition, Range


class DataConfig(Section):
    path: str
    outcome: str
    subject: str | None
    positive: Annotated[
        Range | Names | None, expecting("a value, a list of values or {min, max}")
    ] = None
    groups: dict[str, Names] = Field(default_factory=dict)
    cohort: str | None = None
    where: tuple[Condition, ...] = ()
    exclude: Names = ()
    categorical: Names = ()
    ordered: dict[str, Names] = Field(default_factory=dict)
    missing: Annotated[
        dict[str, Names] | Names, expecting("a list of codes, or a list for each column")
    ] = ()


class SplitConfig(Section):
    learn_cohort: Names = ()
    validation_fraction: float = Field(0.5, ge=0, lt=1)
