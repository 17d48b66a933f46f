"""What the estimators for serology panels share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from relspace_cli.api import inputs
from relspace_cli.api.studies import describe_study, unused_name
from relspace_cli.config.panel import AntigensConfig, RelationalConfig
from relspace_cli.errors import UserError
from relspace_cli.panels.calls import Calling
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.setup import Setup, make_setup
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study
from relspace_cli.tables.panel import MAX_GROUPS, Groups, antigen_readings

Select = str | int | Sequence[str]
Cutoff = Mapping[str, Any] | None
Codes = Mapping[str, Sequence[str]] | None


class PanelEstimator(BaseEstimator):
    """Its parameters are keys of the config's `antigens` and `relational` sections."""

    def _setup(
        self,
        X: Any,
        y: Any,
        subjects: Any = None,
        cohorts: Any = None,
        clusters: Any = None,
        covariates: Any = None,
    ) -> tuple[Setup, np.ndarray]:
        given = {key: value for key, value in self.get_params().items() if value is not None}
        antigens = inputs.section(AntigensConfig, given)
        if antigens.cutoff.method == "controls":
            raise UserError("cutoff: controls are read from files. Give their cut-offs as values.")
        frame = inputs.learning_frame(self, X)
        classes, codes = inputs.class_codes(self, y, frame)
        if len(classes) > MAX_GROUPS:
            raise UserError(f"y has {len(classes):,} groups, and the limit is {MAX_GROUPS}.")
        # In the order of their names, as in the commands, which settles ties the same way.
        variables = inputs.as_columns(frame, dict.fromkeys(sorted(frame.columns)))
        outcome = Column(unused_name("y", frame), "nominal", codes * 1.0, tuple(map(str, classes)))
        design = {"subjects": subjects, "cohorts": cohorts, "clusters": clusters}
        design |= {"covariates": covariates}
        study = describe_study(frame, variables, outcome, {}, design).study

        def groups_of(rows: np.ndarray) -> Groups:
            present, groups = np.unique(codes[rows], return_inverse=True)
            return Groups.of(tuple(map(str, classes[present])), groups)

        setup = make_setup(
            study,
            groups_of,
            antigens,
            inputs.section(RelationalConfig, given),
            inputs.seed_of(given.get("random_state", 0)),
            has_subjects=subjects is not None,
            has_clusters=clusters is not None,
        )
        return setup, classes[np.unique(codes[setup.table_rows])]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def named_cutoffs(panel: Panel, calling: Calling, antigens: np.ndarray) -> dict[str, float]:
    return {panel.antigens[i]: float(calling.cutoffs[i]) for i in antigens}


def named_readings(frame: pd.DataFrame, names: Sequence[str]) -> dict[str, np.ndarray]:
    study = Study.of(inputs.as_columns(frame, dict.fromkeys(names)))
    return antigen_readings(study, study.used, ())
