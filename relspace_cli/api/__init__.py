"""scikit-learn estimators, and `analyse`, on the code that the commands use."""

from relspace_cli.api.analysing import analyse
from relspace_cli.api.antigens import AntigenSelector, CodeEncoder
from relspace_cli.api.panel import RelationalClassifier
from relspace_cli.api.rules import RuleMiner

__all__ = ["AntigenSelector", "CodeEncoder", "RelationalClassifier", "RuleMiner", "analyse"]
