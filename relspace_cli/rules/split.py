"""What the analyses of rules share: the outcome, the split, and a record of both."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relspace_cli.config.schema import Config
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.split import Part, split_subjects
from relspace_cli.study.study import Study


@dataclass(frozen=True)
class Split:
    """A whole study, and the `Part` of each of its rows."""

    study: Study
    parts: np.ndarray

    @classmethod
    def of(cls, study: Study, config: Config, prespecified: bool = False) -> Self:
        """Prespecified rules learned nothing from the table, so every row can test them."""
        study = with_outcome(study, config.data)
        if prespecified:
            return cls(study, np.where(study.used, Part.validation, Part.unused))
        return cls(study, split_subjects(study, config.split, config.seed))

    def part(self, part: Part) -> Study:
        return self.study.take(self.parts == part)

    @property
    def split_sha256(self) -> str:
        """A hash of each row's part and class."""
        codes = (2 * self.parts + self.study.events).astype(np.uint8)
        return hashlib.sha256(codes.tobytes()).hexdigest()

    def record(self) -> dict[str, Any]:
        """The flow of rows and subjects, and the split's hash."""
        flow = {
            part.name: {
                "rows": int((rows := self.parts == part).sum()),
                "events": int(self.study.events[rows].sum()),
                "subjects": len(np.unique(self.study.subjects[rows])),
            }
            for part in (Part.learning, Part.validation, Part.replication, Part.unused)
        }
        return {"parts": flow, "split_sha256": self.split_sha256}
