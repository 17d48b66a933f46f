"""The whole config."""

from pydantic import Field

from relspace_cli.config.base import Section
from relspace_cli.config.data import DataConfig, SplitConfig


class Config(Section):
    seed: int = Field(0, ge=0)
    data: DataConfig
    split: SplitConfig = Field(default_factory=SplitConfig)
