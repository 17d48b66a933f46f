"""The `report` section: how results are worded. It changes no result."""

from pydantic import Field

from relspace_cli.config.base import ConfigSection


class ReportConfig(ConfigSection):
    rows: str | None = Field(
        None,
        description="What the rows are, in the plural, such as `children` or `visits`. By "
        "default `subjects`, or `rows` if subjects repeat.",
    )
    events: str | None = Field(
        None, description="What the events are, in the plural, such as `deaths`."
    )
    min_cell: int = Field(
        5,
        ge=1,
        description="The least cell size. The report, the Word file and the terminal show a "
        "smaller count of rows or events as `<5`, without its percentage. The CSV and JSON files "
        "hold every count. 1 shows them all.",
    )
