"""Negative controls, from a table of their own or from rows of the study's."""

from pathlib import Path

import numpy as np

from relspace_cli.config.data import DataConfig
from relspace_cli.config.panel import CutoffConfig
from relspace_cli.errors import UserError, quote
from relspace_cli.tables.reading import beside
from relspace_cli.tables.roles import DataReader


class Controls:
    """The rows that `antigens.cutoff` names, read as the `data` section says."""

    def __init__(
        self, cutoff: CutoffConfig, data: DataConfig, folder: Path, frame: DataReader | None = None
    ) -> None:
        """`frame` reads the study's table, if that is a data frame and no file."""
        if frame and not cutoff.file:
            reader, self.in_study = frame, True
        else:
            elsewhere = {"path": cutoff.file, **dict.fromkeys(data.layout)} if cutoff.file else {}
            reader = DataReader.open(data.model_copy(update=elsewhere), folder)
            self.in_study = not frame and reader.table.path.samefile(beside(folder, data.path))
        self.reader, self.log = reader, bool(cutoff.log)
        self.rows = np.ones(reader.table.rows, bool)
        for condition in cutoff.where:
            self.rows &= reader.meeting(condition, "antigens.cutoff.where")

    def readings(self, antigen: str) -> np.ndarray:
        table = self.reader.table
        table.require(antigen, "antigens.cutoff.file")
        values = self.reader.numbers(antigen).values[self.rows]
        if np.count_nonzero(~np.isnan(values)) < 2:
            raise UserError(
                f"the negative controls have fewer than 2 readings of {quote(antigen)}. "
                "Add some, or list it under data.exclude.",
                table.path,
            )
        if self.log and (values <= 0).any():
            raise UserError(
                f"a negative control reads {np.nanmin(values):g} for {quote(antigen)}, which has "
                "no log. Set antigens.cutoff.log to false, or mend the reading.",
                table.path,
            )
        return values
