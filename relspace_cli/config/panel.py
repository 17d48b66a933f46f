"""The `antigens` and `relational` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from relspace_cli.config.base import ConfigSection, Names, expecting
from relspace_cli.config.classifiers import CLASSIFIERS
from relspace_cli.config.conditions import Condition
from relspace_cli.errors import quote, suggestion

MAX_CODE_LENGTH = 1000
_CUTOFF_KEYS = {
    "mixture": {"log"},
    "controls": {"file", "where", "sd", "log"},
    "quantile": {"quantile"},
    "values": {"values"},
}
Scale = Literal["auto", "linear", "log2", "log10", "ln"]
# Setting any of these asks for the paper's method.
SORTED_PAIRS_KEYS = (
    *("codes", "max_antigens", "code_count", "search", "max_ties", "max_hours"),
    *("classifier", "neighbours", "svm", "naive_bayes", "c45"),
)


class CutoffConfig(ConfigSection):
    method: Literal["mixture", "controls", "quantile", "values"] = Field(
        "mixture",
        description="How raw readings get their cut-offs: mixture, controls, quantile or values.",
    )
    log: bool | None = Field(
        None,
        description="Whether to work on logs. By default a mixture does, unless many readings are"
        " negative, and controls do not.",
    )
    file: str | None = Field(
        None, description="A table of negative controls, relative to the config file."
    )
    where: tuple[Condition, ...] = Field(
        (),
        description="Conditions that mark the controls' rows. Such rows of the study are not "
        "analysed.",
    )
    sd: float = Field(3.0, ge=0, description="Standard deviations above the controls' mean.")
    quantile: float = Field(
        0.5, gt=0, lt=1, description="The quantile of the readings that is the cut-off."
    )
    values: Annotated[
        dict[str, float] | float | None, expecting("one number, or a number for each antigen")
    ] = Field(None, description="The cut-off for all antigens, or one for each.")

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


class SmallestConfig(ConfigSection):
    size: Annotated[
        Literal["auto"] | Annotated[int, Field(ge=1, le=200)],
        expecting("auto, or a number of antigens from 1 to 200"),
    ] = Field(
        "auto",
        description="The antigens in the smallest panel. auto takes the fewest that will do.",
    )
    max_antigens: int = Field(
        20, ge=0, le=200, description="The largest panel to try; 0 skips the smallest panel."
    )
    tolerance: float = Field(
        0.02,
        ge=0,
        le=0.5,
        description="How much balanced accuracy it may give up, against the best of those sizes.",
    )


class AntigensConfig(ConfigSection):
    select: Annotated[
        Literal["otsu"] | Annotated[int, Field(ge=1)] | tuple[str, ...],
        expecting("otsu, a count of 1 or more, or a list of antigens in brackets"),
    ] = Field("otsu", description="Otsu's threshold, a count of the best antigens, or a list.")
    cutoff: CutoffConfig = Field(default_factory=CutoffConfig)
    scale: Scale = Field(
        "auto",
        description="What the readings are, for fold changes: linear amounts, or log2, log10 or ln "
        "of them. auto takes them for amounts, but gives no fold change if they look like logs.",
    )
    missing: Literal["impute", "drop"] = Field(
        "impute",
        description="Classifiers and codes fill in a missing reading, blind to its group, while "
        "tests of antigens leave it out; or its row is dropped from everything.",
    )
    permutations: int = Field(
        1999, ge=0, le=100_000, description="Shuffles for the antigens' p-values; 0 skips them."
    )
    resamples: int = Field(
        200,
        ge=0,
        le=100_000,
        description="Resamples of subjects for the selection rates; 0 skips them.",
    )
    smallest: SmallestConfig = Field(default_factory=SmallestConfig)

    @model_validator(mode="after")
    def _distinct_antigens(self) -> Self:
        if isinstance(self.select, tuple):
            _check_antigens("select", self.select)
        return self


class SvmConfig(ConfigSection):
    kernel: Literal["linear", "polynomial", "rbf"] = Field(
        "rbf", description="The kernel: linear, polynomial or rbf."
    )
    cost: float = Field(10.0, gt=0, le=10_000, description="The cost of a point inside the margin.")
    gamma: float = Field(
        10.0,
        gt=0,
        le=10_000,
        description="How fast the rbf kernel falls, on codes scaled from 0 to 1.",
    )
    degree: int = Field(3, ge=2, le=6, description="The degree of the polynomial kernel.")


class BayesConfig(ConfigSection):
    bins: int = Field(10, ge=2, le=10_000, description="Bins for each code.")


class TreeConfig(ConfigSection):
    confidence: float = Field(
        0.25, gt=0, le=1, description="The confidence factor; a smaller one prunes more."
    )
    trials: int = Field(
        0, ge=0, le=100, description="Windowing trials; 0 grows one tree on all points."
    )


def _classifier(name: str) -> str:
    if name not in CLASSIFIERS:
        raise ValueError(f"no classifier is named {quote(name)}. {suggestion(name, CLASSIFIERS)}")
    return name


ClassifierName = Annotated[str, AfterValidator(_classifier)]


class RelationalConfig(ConfigSection):
    method: ClassifierName = Field(
        "auto",
        description="all-pairs, on the readings; the paper's sorted-pairs, on codes of calls; or "
        "any baseline by name. auto is all-pairs, unless a key of sorted-pairs is set: "
        f"{', '.join(SORTED_PAIRS_KEYS)}.",
    )
    max_antigens: int = Field(
        7,
        ge=1,
        le=30,
        description="A searched or derived code takes at most this many selected antigens.",
    )
    codes: dict[str, Names] = Field(
        default_factory=dict,
        max_length=100,
        description="Named lists of antigens, most significant bit first. Left out, they are "
        "searched for.",
    )
    code_count: int = Field(2, ge=1, le=4, description="Codes in a searched space.")
    classifier: Literal["knn", "svm", "naive-bayes", "c45"] = Field(
        "knn", description="What measures a group's coherence: knn, svm, naive-bayes or c45."
    )
    neighbours: int = Field(3, ge=1, le=10_000, description="The k of k-NN.")
    svm: SvmConfig = Field(default_factory=SvmConfig)
    naive_bayes: BayesConfig = Field(default_factory=BayesConfig)
    c45: TreeConfig = Field(default_factory=TreeConfig)
    search: Literal["greedy", "exhaustive"] = Field(
        "greedy", description="The code search: greedy or exhaustive."
    )
    max_ties: int = Field(
        8, ge=1, le=100, description="Tied spaces that a search keeps at each step."
    )
    max_hours: float = Field(
        12.0, gt=0, description="An exhaustive search that would take longer is refused."
    )
    folds: int = Field(
        10,
        ge=0,
        le=100_000,
        description="Folds by subject; 0 skips the held-out figures. 3 by default for an "
        "exhaustive search.",
    )
    repeats: Annotated[
        Literal["auto"] | Annotated[int, Field(ge=1, le=100)], expecting("auto, or 1 to 100")
    ] = Field(
        "auto",
        description="Cross-validations whose probabilities are averaged. auto is 5 up to 74 "
        "subjects and falls to 1 at 300; for sorted-pairs it is 1.",
    )
    specificity: float = Field(
        0.9, gt=0, lt=1, description="The specificity at which to report each group's sensitivity."
    )
    permutations: int = Field(
        199,
        ge=0,
        le=100_000,
        description="Shuffles of the whole pipeline; 0 skips the p-value, as an exhaustive search"
        " does by default.",
    )
    stop_after: int | None = Field(
        20,
        ge=1,
        description="Stop once this many shuffles have done as well as the real groups; null runs"
        " them all.",
    )
    baselines: Annotated[
        bool | tuple[ClassifierName, ...],
        expecting(f"true, false, or a list in brackets of {', '.join(CLASSIFIERS)}"),
    ] = Field(
        True,
        description="Other classifiers to run on the same folds: the usual ones, none, or a list "
        f"from {', '.join(CLASSIFIERS)}. The paper's, from kmeans_all on, are usual only beside "
        "sorted-pairs.",
    )

    @model_validator(mode="before")
    @classmethod
    def _defaults_that_depend_on_other_keys(cls, given: Any) -> Any:
        if not isinstance(given := {} if given is None else given, dict):
            return given
        if given.get("method", "auto") == "auto":
            papers = any(given.get(key) not in (None, {}) for key in SORTED_PAIRS_KEYS)
            given = {**given, "method": "sorted-pairs" if papers else "all-pairs"}
        if given.get("search") == "exhaustive":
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
