"""What every task of a search is given."""

from dataclasses import dataclass
from functools import cached_property

from relspace_cli.rules.search.kernels.grid import Grid
from relspace_cli.rules.search.kernels.scoring import Goal
from relspace_cli.rules.search.layout import count_rows
from relspace_cli.rules.search.objective import Objective


@dataclass(frozen=True, eq=False)
class Search:
    grid: Grid
    objective: Objective
    seed: int

    @cached_property
    def goal(self) -> Goal:
        return self.objective.goal()

    @cached_property
    def events(self) -> int:
        return int(count_rows(self.grid, self.grid.everyone)[0])

    @cached_property
    def longest_axis(self) -> int:
        return int(self.grid.axes["positions"].max())

    @cached_property
    def subject_count(self) -> int:
        return int(self.grid.subject.max()) + 1
