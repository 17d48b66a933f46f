"""The whole config."""

from typing import Literal

from pydantic import Field

from relspace_cli.config.base import ConfigSection
from relspace_cli.config.data import DataConfig, SplitConfig
from relspace_cli.config.panel import AntigensConfig, RelationalConfig
from relspace_cli.config.report import ReportConfig
from relspace_cli.config.rules import RulesConfig
from relspace_cli.config.screening import ScreenConfig
from relspace_cli.config.validation import ValidateConfig


class Config(ConfigSection):
    seed: int = Field(
        0, ge=0, description="Fixes every random choice: the split, shuffles, folds and searches."
    )
    analysis: Literal["rules", "panel"] | None = Field(
        None,
        description="What `run` does. Left out, it follows from the config's other sections, or "
        "else from the outcome: rules for an event, and a panel for groups.",
    )
    data: DataConfig
    split: SplitConfig = Field(default_factory=SplitConfig)
    screen: ScreenConfig = Field(default_factory=ScreenConfig)
    rules: RulesConfig = Field(default_factory=RulesConfig)
    validation: ValidateConfig = Field(default_factory=ValidateConfig, alias="validate")
    antigens: AntigensConfig = Field(default_factory=AntigensConfig)
    relational: RelationalConfig = Field(default_factory=RelationalConfig)
    report: ReportConfig = Field(default_factory=ReportConfig)

    @property
    def covariates(self) -> list[str]:
        """The confounders and filters of `validate` that `data.exclude` keeps out of the search."""
        filters = (condition.variable for condition in self.validation.within)
        return sorted({*self.validation.confounders, *filters}.intersection(self.data.exclude))
