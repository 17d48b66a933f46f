"""The `screen` section."""

from pydantic import Field

from relspace_cli.config.base import ConfigSection


class ScreenConfig(ConfigSection):
    permutations: int = Field(
        199,
        ge=19,
        le=10_000,
        description="Shuffles of the outcome that each variable's best range is compared with.",
    )
    max_groups: int = Field(
        5, ge=2, le=20, description="The most groups into which a tree may cut one variable."
    )
    modelled: int = Field(
        100, ge=0, description="How many variables, from the strongest, get regression tables."
    )
    redundant_above: float = Field(
        0.8,
        gt=0,
        le=1,
        description="The absolute Spearman correlation at which two variables are redundant.",
    )
    signal_intensity: bool = Field(
        True,
        description="Draw the paper's signal intensity graph, which takes about 120 quick "
        "searches. It needs a yes/no outcome, and `rules.objective` to be `z` or `lift`.",
    )
