"""The analyses, as the commands, the report and the Python API all know them.

Each is a package with a module `analysis`, whose `analyse` computes a `Result`, and a module
`view`, whose `VIEW` presents it. Both are imported only when they are needed, so that a command
starts quickly and the report loads no statistics.
"""

import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relspace_cli.config.schema import Config
    from relspace_cli.results.result import Result, View
    from relspace_cli.runtime.tasks import Runner
    from relspace_cli.study.study import Study


@dataclass(frozen=True)
class Analysis:
    name: str  # of its JSON file
    command: str
    package: str
    settings: tuple[str, ...]  # the config's sections that bear on it, besides the seed and data
    purpose: str
    libraries: tuple[str, ...] = ()  # slow to import, and needed only after its first stage

    def run(self, study: "Study", config: "Config", runner: "Runner", **given: Any) -> "Result":
        """`given` is what a command reads from other files, such as the mined rules."""
        module = importlib.import_module(f"relspace_cli.{self.package}.analysis")
        runner.libraries += self.libraries
        return module.analyse(study, config, runner, **given)

    @property
    def view(self) -> "View":
        return importlib.import_module(f"relspace_cli.{self.package}.view").VIEW


_MODELS, _TREES = "statsmodels.genmod.generalized_linear_model", "sklearn.tree"
_FIGURES, _WORD = "relspace_cli.render.figures", "relspace_cli.render.word"

SCREENING = Analysis(
    "screening",
    "screen-variables",
    "rules.screening",
    ("split", "rules", "screen"),
    "Describe the variables before mining.",
    (_MODELS, _TREES),
)
MINING = Analysis(
    "rules",
    "mine-rules",
    "rules.mining",
    ("split", "rules"),
    "Find readable rules that mark people at high risk.",
)
VALIDATION = Analysis(
    "validation",
    "validate-rules",
    "rules.validation",
    ("split", "rules", "validate"),
    "Test the rules, free of the search's optimism.",
    (_MODELS, _TREES, _FIGURES, _WORD),
)
SELECTION = Analysis(
    "antigens",
    "select-antigens",
    "panels.selection",
    ("antigens",),
    "Find the antigens that tell the groups apart.",
)
ENCODING = Analysis(
    "codes",
    "encode",
    "panels.encoding",
    ("antigens", "relational"),
    "Turn each row's responses into binary codes.",
)
CLASSIFICATION = Analysis(
    "classification",
    "relational-classify",
    "panels.classification",
    ("antigens", "relational"),
    "Classify in relational space, on held-out subjects.",
)
CODE_SEARCH = Analysis(
    "code-search",
    "search-codes",
    "panels.code_search",
    ("antigens", "relational"),
    "Search for the best codes, and test the search.",
)

# In the order of the work, which the methods follow.
ANALYSES = (SCREENING, MINING, VALIDATION, SELECTION, ENCODING, CLASSIFICATION, CODE_SEARCH)
# In the order of the report, where the findings come first.
REPORTED = (VALIDATION, SELECTION, CLASSIFICATION, CODE_SEARCH, MINING, SCREENING, ENCODING)
