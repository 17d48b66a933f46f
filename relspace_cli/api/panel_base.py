"""What the estimators for serology panels share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from relspace_cli.api import inputs
from relspace_cli.api.studies import describe_study, unused_name
from relspace_cli.config.panel import AntigensConfig, RelationalConfig
from relspace_cli.errors import UserError
from relspace_cli.panels.calls import Calling, is_binary
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.pipeline import Recipe
from relspace_cli.panels.setup import Setup, make_setup
from relspace_cli.study.columns import Column
from relspace_cli.study.study import Study
from relspace_cli.tables.new_rows import check_scale
from relspace_cli.tables.panel import MAX_GROUPS, Groups, antigen_readings

Select = str | int | Sequence[str]
Cutoff = Mapping[str, Any] | None
Codes = Mapping[str, Sequence[str]] | None


class PanelEstimator(BaseEstimator):
    """Its parameters are keys of the config's `antigens` and `relational` sections."""

    def _prepare(self, X: Any, y: Any, **roles: Any) -> tuple[Panel, Recipe, np.ndarray]:
        """The panel, what is settled before it is seen, and the classes."""
        setup, classes = self._setup(X, y, **roles)
        return setup.panel, setup.recipe, classes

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

    def _keep_calling(self, panel: Panel, calling: Calling, antigens: np.ndarray) -> None:
        self.antigens_ = [panel.antigens[i] for i in antigens]
        self.cutoffs_ = dict(zip(self.antigens_, calling.cutoffs[antigens].tolist(), strict=True))
        self._calling = Calling(calling.cutoffs[antigens], calling.fill[antigens])
        self._raw = dict(zip(self.antigens_, ~is_binary(panel.readings[:, antigens]), strict=True))

    def _calls(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        readings = named_readings(inputs.new_frame(self, X, self.antigens_), self.antigens_)
        check_scale(readings, self._raw)
        return self._calling.calls(np.column_stack(list(readings.values())))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def named_readings(frame: pd.DataFrame, names: Sequence[str]) -> dict[str, np.ndarray]:
    study = Study.of(inputs.as_columns(frame, dict.fromkeys(names)))
    return antigen_readings(study, study.used, ())
