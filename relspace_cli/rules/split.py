"""What the analyses of rules share: the outcome, the split, and a record of both."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.results.table import Document
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.split import Part, can_spare_half, split_subjects
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class Split:
    """A whole study, and the `Part` of each of its rows."""

    study: Study
    parts: np.ndarray
    method: Literal["held_out", "resampling", "prespecified"] = "held_out"  # of validation

    @classmethod
    def of(
        cls, study: Study, config: Config, prespecified: bool = False, mined: Document | None = None
    ) -> Self:
        """Prespecified rules learned nothing from the table, so every row can test them.

        For rules that were `mined` already, `auto` means what it meant for that search.
        """
        study = with_outcome(study, config.data)
        if prespecified:
            return cls(study, np.where(study.used, Part.validation, Part.unused), "prespecified")
        objective = mined["config"]["rules"]["objective"] if mined else config.rules.objective
        cohorts, fraction = config.split.learn_cohort, config.split.validation_fraction
        if fraction == "auto":
            fraction = 0.5 if objective != "likelihood" or can_spare_half(study, cohorts) else 0.0
        resampled = fraction == 0 and objective == "likelihood"
        parts = split_subjects(study, cohorts, fraction, config.seed)
        return cls(study, parts, "resampling" if resampled else "held_out")

    def part(self, part: Part) -> Study:
        return self.study.take(self.parts == part)

    @property
    def split_sha256(self) -> str:
        """A hash of each row's part and class."""
        codes = (2 * self.parts + self.study.events).astype(np.uint8)
        return hashlib.sha256(codes.tobytes()).hexdigest()

    def record(self) -> dict[str, Any]:
        """The flow of rows and subjects, and the split's hash."""
        outcome = self.study.outcome
        flow = {
            part.name: {
                "rows": int((rows := self.parts == part).sum()),
                "events": int(outcome.values[rows].sum()) if outcome.has_events else None,
                "subjects": len(np.unique(self.study.subjects[rows])),
            }
            for part in (Part.learning, Part.validation, Part.replication, Part.unused)
        }
        return {"parts": flow, "method": self.method, "split_sha256": self.split_sha256}
