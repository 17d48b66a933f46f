"""Everything that is learned from training rows: calls, antigens, codes and the classifier."""

from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.config.classifiers import CLASSIFIERS, Reads
from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.classifiers.calibration import Calibration
from relspace_cli.panels.classifiers.classifier import (
    Classifier,
    Training,
    classifier_named,
    inner_folds,
)
from relspace_cli.panels.classifiers.features import Calls, Features, ReadingScores
from relspace_cli.panels.code_search.search import CodeSearch, exhaustive, greedy
from relspace_cli.panels.encoding.codes import Code, Tally
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.resampling import PanelDesign
from relspace_cli.panels.selection.antigens import AntigenScreening, Choice, screen
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner

CALIBRATION_FOLDS = 5
ENOUGH_TO_CALIBRATE = 200  # rows of each group; later folds are then skipped


@dataclass(frozen=True, eq=False)
class Recipe:
    """What is settled before any row is seen."""

    rule: CutoffRule
    choice: Choice  # the antigens of the config's codes, if it has any
    codes: tuple[Code, ...]  # none: they are searched for
    settings: RelationalConfig
    seed: int

    @property
    def searches_exhaustively(self) -> bool:
        searches = self.settings.method == "sorted-pairs" and not self.codes
        return searches and self.settings.search == "exhaustive"

    @property
    def has_slow_inner_classifier(self) -> bool:
        """Only k-NN is compiled whole. The others also hold the GIL."""
        return self.settings.method == "sorted-pairs" and self.settings.classifier != "knn"

    def principal(self, screening: AntigenScreening) -> np.ndarray:
        """The antigens that codes may use, best first."""
        return screening.selected[: None if self.codes else self.settings.max_antigens]

    def changed(self, **settings: object) -> "Recipe":
        return replace(self, settings=self.settings.model_copy(update=settings))


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a classifier reads, as some training rows have settled it."""

    antigens: np.ndarray  # the panel's columns, in the classifier's order
    features: Features
    codes: tuple[Code, ...] = ()  # in places among `antigens`
    search: CodeSearch | None = None

    @property
    def panel_codes(self) -> list[Code]:
        """The codes, in the panel's columns."""
        return [tuple(self.antigens[list(code)].tolist()) for code in self.codes]

    def of(self, panel: Panel, rows: np.ndarray) -> np.ndarray:
        return self.features.apply(panel.readings[rows].take(self.antigens, axis=1))


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    inputs: Inputs
    classifier: Classifier

    @property
    def antigens(self) -> np.ndarray:
        return self.inputs.antigens

    @property
    def codes(self) -> list[Code]:
        return self.inputs.panel_codes

    def scores(self, panel: Panel, rows: np.ndarray) -> np.ndarray:
        return self.classifier.scores(self.inputs.of(panel, rows))

    def predict(self, panel: Panel, rows: np.ndarray) -> np.ndarray:
        return self.classifier.predict(self.inputs.of(panel, rows))

    def probabilities(self, panel: Panel, rows: np.ndarray) -> np.ndarray:
        return self.classifier.probabilities(self.inputs.of(panel, rows))


class Learning:
    """One set of training rows. What several classifiers need from them is worked out once.

    `groups` labels all the panel's rows, and only those of `rows` are looked at. `split` numbers
    the rows' random streams.
    """

    def __init__(
        self,
        design: PanelDesign,
        rows: np.ndarray,
        groups: np.ndarray,
        recipe: Recipe,
        runner: Runner,
        split: int = 0,
        repeats: int = 1,
    ) -> None:
        self.design, self.panel, self.rows, self.groups = design, design.panel, rows, groups
        self.recipe, self.runner, self.split, self.repeats = recipe, runner, split, repeats
        self._screening: AntigenScreening | None = None
        self._inputs: dict[Reads, Inputs] = {}
        self._features: dict[Reads, np.ndarray] = {}

    def fit(self, method: str) -> Model:
        reads = CLASSIFIERS[method].reads
        inputs = self.inputs(reads)
        training = self.training(method, self.features(reads), inputs.codes)
        return Model(method, inputs, classifier_named(method).fit(training))

    def scores(self, model: Model, rows: np.ndarray) -> np.ndarray:
        """Those of one of its own models, from the features at hand."""
        return model.classifier.scores(self.features(CLASSIFIERS[model.method].reads)[rows])

    def training(self, name: str, matrix: np.ndarray, codes: tuple[Code, ...] = ()) -> Training:
        rows, recipe = self.rows, self.recipe
        return Training(
            matrix[rows],
            self.groups[rows],
            self.panel.group_count,
            self.design.units[rows],
            recipe.settings,
            recipe.seed,
            generator(recipe.seed, f"classifier {name}", self.split),
            codes,
            self.repeats,
        )

    def calibrated(self, model: Model) -> Model:
        """With probabilities, from folds of the training rows in which all that uses the groups
        is learned again. Code searches there are greedy, which is far quicker."""
        rows, groups, count = self.rows, self.groups[self.rows], self.panel.group_count
        random = generator(self.recipe.seed, "calibration", self.split)
        folds = inner_folds(groups, self.design.units[rows], CALIBRATION_FOLDS, random)
        recipe, scores = self.recipe.changed(search="greedy"), np.zeros((len(rows), count))
        scored = np.zeros(len(rows), bool)
        for fold in range(folds.max() + 1 if folds.max() else 0):
            new = folds == fold
            inner = Learning(self.design, rows[~new], self.groups, recipe, self.runner, self.split)
            if "readings" in self._inputs and not isinstance(recipe.choice, int):
                inner.use("readings", self.inputs("readings"))  # they ignore the groups
                inner._features["readings"] = self.features("readings")
            scores[new] = inner.scores(inner.fit(model.method), rows[new])
            scored |= new
            fewest = np.bincount(groups[scored], minlength=count).min()
            if fewest >= (1 if recipe.has_slow_inner_classifier else ENOUGH_TO_CALIBRATE):
                break
        scored |= not scored.any()  # a lone subject has no folds
        # The study's shares, since a fold's own would lean against the rows that it holds out.
        shares = np.bincount(self.groups, minlength=count) / len(self.groups)
        calibration = Calibration.learn(scores[scored], groups[scored], shares)
        return replace(model, classifier=replace(model.classifier, calibration=calibration))

    @property
    def screening(self) -> AntigenScreening:
        if self._screening is None:
            recipe = self.recipe
            self._screening = screen(self.panel, self.rows, self.groups, recipe.rule, recipe.choice)
        return self._screening

    def inputs(self, reads: Reads) -> Inputs:
        if reads not in self._inputs:
            self.use(reads, self._learn(reads))
        return self._inputs[reads]

    def use(self, reads: Reads, inputs: Inputs) -> None:
        """Take inputs that were learned from these same rows before."""
        self._inputs[reads] = inputs

    def features(self, reads: Reads) -> np.ndarray:
        """[row, feature], for all the panel's rows."""
        if reads not in self._features:
            self._features[reads] = self.inputs(reads).of(self.panel, self.panel.rows)
        return self._features[reads]

    def tally(self) -> Tally:
        """The training rows' patterns in the principal antigens."""
        calls = self.features("principal")[self.rows]
        return Tally.of(calls, self.groups[self.rows], self.panel.group_count)

    def _learn(self, reads: Reads) -> Inputs:
        everything = np.arange(len(self.panel.antigens))
        if reads == "readings":
            # These classifiers weigh the antigens, so they get them all unless the user chose some.
            choice, antigens = self.recipe.choice, everything
            if choice != "otsu":
                antigens = np.sort(choice if isinstance(choice, tuple) else self.screening.selected)
            readings = self.panel.readings[self.rows].take(antigens, axis=1)
            return Inputs(antigens, ReadingScores.learn(readings))
        if reads == "calls":
            return self._calls(everything)
        antigens = self.recipe.principal(self.screening)
        if reads == "principal":
            return self._calls(antigens)
        if given := self.recipe.codes:
            codes = tuple(tuple(map(antigens.tolist().index, code)) for code in given)
            return replace(self._calls(antigens), codes=codes)
        if self.recipe.searches_exhaustively:
            search = exhaustive(self.tally(), self.recipe.settings, self.runner)
        else:
            search = greedy(self.tally(), self.recipe.settings)
        codes = search.best.spaces[0]
        return replace(self._calls(antigens[: len(codes[0])]), codes=codes, search=search)

    def _calls(self, antigens: np.ndarray) -> Inputs:
        return Inputs(antigens, Calls(self.screening.calling.of(antigens)))


def fit(
    panel: Panel, rows: np.ndarray, groups: np.ndarray, recipe: Recipe, runner: Runner
) -> Model:
    """Learn from `rows` alone. `groups` labels all the panel's rows."""
    return Learning(PanelDesign(panel), rows, groups, recipe, runner).fit(recipe.settings.method)
