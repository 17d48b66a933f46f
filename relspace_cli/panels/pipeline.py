"""Everything that is learned from training rows: calls, antigens, codes and the classifier."""

from dataclasses import dataclass

import numpy as np

from relspace_cli.config.panel import RelationalConfig
from relspace_cli.panels.calls import CutoffRule
from relspace_cli.panels.classifiers.all_pairs import AllPairs
from relspace_cli.panels.classifiers.sorted_pairs import SortedPairs
from relspace_cli.panels.code_search.search import Search, exhaustive, greedy
from relspace_cli.panels.encoding.codes import Code, Tally
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.selection.antigens import Choice, Screening, screen
from relspace_cli.runtime.tasks import Runner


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

    def principal(self, screening: Screening) -> np.ndarray:
        """The antigens that codes may use, best first."""
        return screening.selected[: None if self.codes else self.settings.max_antigens]


@dataclass(frozen=True, eq=False)
class Model:
    screening: Screening
    antigens: np.ndarray  # the panel's columns that the classifier reads, in its order
    classifier: SortedPairs | AllPairs
    search: Search | None = None

    @property
    def codes(self) -> list[Code]:
        """In the panel's columns. `all-pairs` has none."""
        codes = self.classifier.codes if isinstance(self.classifier, SortedPairs) else ()
        return [tuple(self.antigens[list(code)].tolist()) for code in codes]

    def predict(self, panel: Panel, rows: np.ndarray) -> np.ndarray:
        return self.classifier.predict(_calls(panel, rows, self.screening, self.antigens))


def _calls(
    panel: Panel, rows: np.ndarray, screening: Screening, antigens: np.ndarray
) -> np.ndarray:
    return screening.calling.calls(panel.readings[np.ix_(rows, antigens)], antigens)


def tally_rows(
    panel: Panel, rows: np.ndarray, groups: np.ndarray, screening: Screening, antigens: np.ndarray
) -> Tally:
    return Tally.of(_calls(panel, rows, screening, antigens), groups[rows], panel.group_count)


def fit(
    panel: Panel, rows: np.ndarray, groups: np.ndarray, recipe: Recipe, runner: Runner
) -> Model:
    """Learn from `rows` alone. `groups` labels all the panel's rows."""
    settings = recipe.settings
    screening = screen(panel, rows, groups, recipe.rule, recipe.choice)
    if settings.method == "all-pairs":
        # It weighs the antigens itself, so it is given them all unless the user chose some.
        antigens = screening.ranking if recipe.choice == "otsu" else screening.selected
        tally = tally_rows(panel, rows, groups, screening, antigens)
        return Model(screening, antigens, AllPairs(tally))

    antigens = recipe.principal(screening)
    tally = tally_rows(panel, rows, groups, screening, antigens)
    search = None
    if recipe.codes:
        codes = tuple(tuple(map(antigens.tolist().index, code)) for code in recipe.codes)
    else:
        thorough = recipe.searches_exhaustively
        search = exhaustive(tally, settings, runner) if thorough else greedy(tally, settings)
        codes = search.best.spaces[0]
        antigens, tally = antigens[: len(codes[0])], tally.first(len(codes[0]))
    return Model(screening, antigens, SortedPairs(tally, codes, settings, recipe.seed), search)
