"""The `antigens` and `relational` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from relspace_cli.config.base import Names, Section, expecting
from relspace_cli.config.conditions import Condition
from relspace_cli.errors import quote

MAX_CODE_LENGTH = 1000
_CUTOFF_KEYS = {
    "mixture": {"log"},
    "controls": {"file", "where", "sd", "log"},
    "quantile": {"quantile"},
    "values": {"values"},
}


class CutoffConfig(Section):
    method: Literal["mixture", "controls", "quantile", "values"] = "mixture"
    log: bool | None = None
    file: str | None = None
    where: tuple[Condition, ...] = ()
    sd: float = Field(3.0, ge=0)
    quantile: float = Field(0.5, gt=0, lt=1)
    values: Annotated[
        dict[str, float] | float | None, expecting("one number, or a number for each antigen")
    ] = None

    @model_validator(mode="after")
    def _keys_suit_the_method(self) -> Self:
        for key, field in type(self).model_fields.items():
            if key != "method" and key not in _CUTOFF_KEYS[self.method]:
                users = " or ".join(name for name, keys in _CUTOFF_KEYS.items() if key in keys)
                if getattr(self, key) != field.default:
                    raise ValueError(
                        f"{key} has no effect with method {self.method}. "
                        f"Remove it, or set method to {users}."
                    )
        if self.method == "controls" and not (self.file or self.where):
            raise ValueError(
                "method controls needs the negative controls. Name their table under file, "
                "or mark their rows in this one under where."
            )
        if self.method == "values" and self.values is None:
            raise ValueError("method values needs values: one number, or one for each antigen.")
        return self


def _check_antigens(key: str, names: tuple[str, ...]) -> None:
    if not names:
        raise ValueError(f"{key} lists no antigen. Add one.")
    if len(set(names)) < len(names):
        twice = next(name for i, name in enumerate(names) if name in names[:i])
        raise ValueError(f"{key} lists {quote(twice)} twice. Keep one.")


class AntigensConfig(Section):
    select: Annotated[
        Literal["otsu"] | Annotated[int, Field(ge=1)] | tuple[str, ...],
        expecting("otsu, a count of 1 or more, or a list of antigens in brackets"),
    ] = "otsu"
    cutoff: CutoffConfig = Field(default_factory=CutoffConfig)
    missing: Literal["impute", "drop"] = "impute"
    permutations: int = Field(1999, ge=0, le=100_000)
    resamples: int = Field(200, ge=0, le=100_000)

    @model_validator(mode="after")
    def _distinct_antigens(self) -> Self:
        if isinstance(self.select, tuple):
            _check_antigens("select", self.select)
        return self


class SvmConfig(Section):
    kernel: Literal["linear", "polynomial", "rbf"] = "rbf"
    cost: float = Field(10.0, gt=0, le=10_000)
    gamma: float = Field(10.0, gt=0, le=10_000)
    degree: int = Field(3, ge=2, le=6)


class BayesConfig(Section):
    bins: int = Field(10, ge=2, le=10_000)


class TreeConfig(Section):
    confidence: float = Field(0.25, gt=0, le=1)
    trials: int = Field(0, ge=0, le=100)


class RelationalConfig(Section):
    method: Literal["sorted-pairs", "all-pairs"] = "sorted-pairs"
    max_antigens: int = Field(7, ge=1, le=30)
    codes: dict[str, Names] = Field(default_factory=dict, max_length=100)
    code_count: int = Field(2, ge=1, le=4)
    classifier: Literal["knn", "svm", "naive-bayes", "c45"] = "knn"
    neighbours: int = Field(3, ge=1, le=10_000)
    svm: SvmConfig = Field(default_factory=SvmConfig)
    naive_bayes: BayesConfig = Field(default_factory=BayesConfig)
    c45: TreeConfig = Field(default_factory=TreeConfig)
    search: Literal["greedy", "exhaustive"] = "greedy"
    max_ties: int = Field(8, ge=1, le=100)
    max_hours: float = Field(12.0, gt=0)
    folds: int = Field(10, ge=0, le=100_000)
    permutations: int = Field(199, ge=0, le=100_000)
    stop_after: int | None = Field(20, ge=1)
    baselines: bool = True

    @model_validator(mode="before")
    @classmethod
    def _lighter_defaults_for_exhaustive_search(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("search") == "exhaustive":
            return {"folds": 3, "permutations": 0, **given}
        return given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds: 1 leaves nobody to learn from. Write 2 or more, or 0.")
        for name, antigens in self.codes.items():
            _check_antigens(f"codes.{name}", antigens)
            if len(antigens) > MAX_CODE_LENGTH:
                raise ValueError(
                    f"codes.{name} has more than the limit of {MAX_CODE_LENGTH:,} antigens."
                )
        return self
