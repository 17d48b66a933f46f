"""A relational classifier as JSON: everything that it learned, by name and in plain values."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from relspace_cli.commands.stored import Stored
from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.calls import Calling, is_binary
from relspace_cli.panels.classification.evaluation import Evaluation
from relspace_cli.panels.classifiers.all_pairs import AllPairs
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.encoding.codes import Tally

_SETTINGS = {"method", "classifier", "neighbours", "svm", "naive_bayes", "c45"}
_EVIDENCE = ("verdict", "accuracy", "balanced_accuracy", "p_value")


def classifier_document(
    evaluation: Evaluation, missing: Literal["impute", "drop"], summary: Mapping[str, Any]
) -> dict[str, Any]:
    """`summary` is the evaluation's, and gives the codes by name and the held-out figures."""
    panel, model = evaluation.panel, evaluation.model
    calling, tally = model.screening.calling, model.classifier.tally
    binary = is_binary(panel.readings)
    return {
        "model": "relational-classifier",
        "evidence": {key: summary[key] for key in _EVIDENCE},
        "settings": evaluation.recipe.settings.model_dump(mode="json", include=_SETTINGS),
        "seed": evaluation.recipe.seed,
        "missing": missing,
        "antigens": [
            {
                "name": panel.antigens[i],
                "raw": not binary[i],
                "cutoff": calling.cutoffs[i],
                "missing_call": calling.fill[i],
            }
            for i in model.antigens
        ],
        "codes": summary["codes"],
        "groups": panel.group_names,
        "patterns": {
            "".join(map(str, calls.astype(int))): counts
            for calls, counts in zip(tally.patterns, tally.counts.T, strict=True)
        },
    }


class StoredAntigen(BaseModel):
    name: str
    raw: bool  # it was learned from readings, not from calls
    cutoff: float | None  # null: no reading is positive
    missing_call: bool


class Evidence(BaseModel):
    verdict: str
    p_value: float | None


class StoredClassifier(Stored):
    model: Literal["relational-classifier"]
    evidence: Evidence
    settings: RelationalConfig
    seed: NonNegativeInt
    missing: Literal["impute", "drop"]
    antigens: list[StoredAntigen] = Field(min_length=1)
    codes: dict[str, Annotated[list[str], Field(min_length=1)]]
    groups: list[str] = Field(min_length=2)
    patterns: dict[str, list[NonNegativeInt]] = Field(min_length=1)  # calls, and rows by group

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for calls, counts in self.patterns.items():
            if len(calls) != len(self.antigens) or calls.strip("01"):
                raise ValueError("a pattern does not have a 0 or 1 for each antigen")
            if len(counts) != len(self.groups) or not any(counts):
                raise ValueError("a pattern does not have a count for each group")
        coded = {name for code in self.codes.values() for name in code}
        if coded - set(self.names) or (self.settings.method == "sorted-pairs" and not coded):
            raise ValueError("the codes do not match the antigens")
        return self

    @property
    def names(self) -> list[str]:
        return [antigen.name for antigen in self.antigens]

    def calling(self) -> Calling:
        cutoffs = np.array([antigen.cutoff for antigen in self.antigens], float)
        return Calling(cutoffs, np.array([antigen.missing_call for antigen in self.antigens]))

    def classifier(self) -> SortedPairs | AllPairs:
        patterns = np.array([list(calls) for calls in self.patterns]) == "1"
        counts = np.ascontiguousarray(np.array(list(self.patterns.values()), np.int64).T)
        if self.settings.method == "all-pairs":
            return AllPairs(Tally(patterns, counts))
        codes = tuple(tuple(map(self.names.index, code)) for code in self.codes.values())
        return SortedPairs(Tally(patterns, counts), codes, self.settings, self.seed)
