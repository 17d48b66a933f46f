"""The whole config."""

from pydantic import Field

from relspace_cli.config.base import Section
from relspace_cli.config.data import DataConfig, SplitConfig
from relspace_cli.config.panel import AntigensConfig, RelationalConfig
from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.screening import ScreenConfig
from relspace_cli.config.validation import ValidateConfig


class Config(Section):
    seed: int = Field(
        0, ge=0, description="Fixes every random choice: the split, shuffles, folds and searches."
    )
    data: DataConfig
    split: SplitConfig = Field(default_factory=SplitConfig)
    screen: ScreenConfig = Field(default_factory=ScreenConfig)
    rules: RulesConfig = Field(default_factory=RulesConfig)
    validation: ValidateConfig = Field(default_factory=ValidateConfig, alias="validate")
    antigens: AntigensConfig = Field(default_factory=AntigensConfig)
    relational: RelationalConfig = Field(default_factory=RelationalConfig)

    @property
    def covariates(self) -> list[str]:
        """The confounders and filters of `validate` that `data.exclude` keeps out of the search."""
        filters = (condition.variable for condition in self.validation.within)
        return sorted({*self.validation.confounders, *filters}.intersection(self.data.exclude))
