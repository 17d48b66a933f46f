"""The `validate` section."""

from typing import Self

from pydantic import Field, model_validator

from relspace_cli.config.base import Section
from relspace_cli.config.conditions import Condition


class WrittenRule(Section):
    conditions: tuple[Condition, ...]

    @model_validator(mode="after")
    def _one_condition_per_variable(self) -> Self:
        names = [condition.variable for condition in self.conditions]
        if not names:
            raise ValueError("the rule has no conditions. Add one.")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two conditions are on {name!r}. Join them into one.")
        return self


class ValidateConfig(Section):
    prespecified: bool = False
    rules: tuple[WrittenRule, ...] = ()
    optimality: int = Field(
        1, ge=0, description="How many rules, from the first, get the check of other ranges."
    )

    @model_validator(mode="after")
    def _mined_rules_are_not_prespecified(self) -> Self:
        if self.prespecified and not self.rules:
            raise ValueError(
                "prespecified is true, but no rules are listed. Mined rules were not fixed "
                "before seeing the data: write yours under validate.rules, or set it to false."
            )
        return self
