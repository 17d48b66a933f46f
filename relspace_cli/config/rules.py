"""The `rules` section."""

from typing import Annotated, Literal

from pydantic import Field

from relspace_cli.config.base import Names, Section, expecting


class RulesConfig(Section):
    search: Literal["hypercube"] = "hypercube"
    objective: Literal["z", "lift"] = "z"
    min_size: Annotated[
        Literal["auto"] | Annotated[int, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)],
        expecting("auto, a whole number of rows, or a fraction between 0 and 1"),
    ] = "auto"
    min_lift: Annotated[
        Literal["auto"] | Annotated[float, Field(ge=1)], expecting("auto, or 1 or more")
    ] = "auto"
    max_variables: int = Field(4, ge=1, le=10)
    max_levels: int = Field(3, ge=1, le=10)
    missingness: bool = False
    max_rules: int | None = Field(None, ge=1)
    min_added_z: float | None = Field(4.0, ge=0)
    bins: Annotated[
        Literal["all"] | Annotated[int, Field(ge=2)], expecting("all, or 2 or more bins")
    ] = "all"
    time_limit: float | None = Field(None, gt=0)
    permutations: int = Field(199, ge=0, le=100_000)
    min_subjects: int = Field(1, ge=1)
    require: Names = ()
    one_sided: dict[str, Literal["high", "low", "either"]] = Field(default_factory=dict)
    steps: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
