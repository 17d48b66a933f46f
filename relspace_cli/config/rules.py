"""The `rules` section."""

from typing import Annotated, Literal

from pydantic import Field

from relspace_cli.config.base import ConfigSection, Names, expecting


class RulesConfig(ConfigSection):
    search: Literal["hypercube", "exact"] = Field(
        "hypercube", description="`exact` also proves that each rule is the best."
    )
    objective: Literal["likelihood", "z", "lift"] = Field(
        "likelihood",
        description="What the search maximises: a likelihood ratio in which each condition pays "
        "for its place, or the paper's z or lift.",
    )
    min_size: Annotated[
        Literal["auto"] | Annotated[int, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)],
        expecting("auto, a whole number of rows, or a fraction between 0 and 1"),
    ] = Field(
        "auto",
        description="The fewest rows in a rule, or a fraction of the learning rows. "
        "`auto` is 0.2% and at least 10; for z and lift, the paper's 3.4% and at least 20.",
    )
    min_lift: Annotated[
        Literal["auto"] | Annotated[float, Field(ge=1)], expecting("auto, or 1 or more")
    ] = Field(
        "auto",
        description="The lowest lift of a rule. `auto` sets none under `likelihood`, and is "
        "otherwise halfway between 1 and the best lift "
        "that a quick search finds at `min_size`.",
    )
    min_subjects: int = Field(1, ge=1, description="The fewest subjects in a rule.")
    max_variables: int = Field(4, ge=1, le=10, description="The most conditions in a rule.")
    max_levels: int = Field(
        3, ge=1, le=10, description="The most levels that one condition on a category may join."
    )
    missingness: bool = Field(False, description="Allow `is missing` and `was measured`.")
    require: Names = Field((), description="Variables that every rule must have a condition on.")
    one_sided: dict[str, Literal["high", "low", "either"]] = Field(
        default_factory=dict,
        description="For each variable named: `high` allows only `>=`, `low` only `<=`, "
        "and `either` one of the two.",
    )
    steps: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default_factory=dict,
        description="For each variable named, a number that its bounds must be multiples of.",
    )
    bins: Annotated[
        Literal["all"] | Annotated[int, Field(ge=2)], expecting("all, or 2 or more bins")
    ] = Field(
        "all",
        description="Cut a numeric variable anywhere, or only between this many bins of about "
        "equal size. `steps` takes precedence.",
    )
    max_rules: int | None = Field(
        None,
        ge=1,
        description="The most rules. `likelihood` and exact search stop at 10 unless told.",
    )
    min_added_z: float | None = Field(
        4.0,
        ge=0,
        description="Under z and lift, HyperCube search reports a further rule if the rows that "
        "it adds reach this z. `null` reports every local optimum, as the paper does.",
    )
    frontier: Literal["quick", "exact", "none"] = Field(
        "quick",
        description="How exact search finds the best lift at other minimum sizes. Under "
        "`likelihood`, any value but `none` shows the first rule at higher values of `min_lift`.",
    )
    time_limit: float | None = Field(
        None,
        gt=0,
        description="Seconds for the search, and as many again for the chance check. "
        "The best so far is kept.",
    )
    permutations: int = Field(
        199, ge=0, le=100_000, description="Shuffled outcomes for `p_search`. 0 skips the check."
    )
