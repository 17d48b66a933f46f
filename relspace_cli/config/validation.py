"""The `validate` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from relspace_cli.config.base import ConfigSection, Names, expecting
from relspace_cli.config.conditions import Condition


class WrittenRule(ConfigSection):
    conditions: tuple[Condition, ...] = Field(description="What a row must meet to be in the rule.")

    @model_validator(mode="after")
    def _one_condition_per_variable(self) -> Self:
        names = [condition.variable for condition in self.conditions]
        if not names:
            raise ValueError("the rule has no conditions. Add one.")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two conditions are on {name!r}. Join them into one.")
        return self


class ValidateConfig(ConfigSection):
    data: str | None = Field(
        None,
        description="A second study's table, to replicate the rules in. Its columns are matched "
        "by name, and it is read with the same `data` section.",
    )
    prespecified: bool = Field(
        False, description="The rules below were fixed before seeing the data, so use all rows."
    )
    rules: tuple[WrittenRule, ...] = Field((), description="Rules to test in place of mined ones.")
    confounders: Names = Field(
        (),
        description="Columns that effects and verdicts are adjusted for, besides "
        "`data.adjust`. They have no bearing on the search.",
    )
    within: tuple[Condition, ...] = Field(
        (), description="A filter, such as a season, inside which the rules are tested again."
    )
    refit: str | None = Field(
        None, description="A variable whose range is fitted anew in each cohort. Exploratory."
    )
    detailed: int = Field(
        3,
        ge=0,
        le=20,
        description="How many rules, from the first, get forest plots, models, rivals and "
        "stability. Every validated rule gets its card, unless this is 0.",
    )
    regression: bool = Field(True, description="Fit regressions to the rules' conditions.")
    rivals: bool = Field(True, description="Compare with regressions, CART and variants.")
    resamples: int = Field(
        50,
        ge=0,
        le=10_000,
        description="Resamples of the learning subjects to search again. 0 skips stability.",
    )
    optimality: Annotated[
        Literal["auto"] | Annotated[int, Field(ge=0)], expecting("auto, or a number of rules")
    ] = Field(
        "auto",
        description="How many rules, from the first, get the paper's check of other ranges. "
        "`auto` is 1, but 0 for rules mined by likelihood, which does not seek the highest risk.",
    )

    @model_validator(mode="after")
    def _mined_rules_are_not_prespecified(self) -> Self:
        if self.prespecified and not self.rules:
            raise ValueError(
                "prespecified is true, but no rules are listed. Mined rules were not fixed "
                "before seeing the data: write yours under validate.rules, or set it to false."
            )
        return self
