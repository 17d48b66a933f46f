"""CART (Breiman et al. 1984), read back as groups of rows that can be named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.bins import BinRange, Bins
from relspace_cli.study.rule import Variables
from relspace_cli.study.study import Study

BINS = 1000
MIN_CHI2 = 15  # a branch is pruned unless its splits average this much


@dataclass(frozen=True)
class Node:
    """The root has no spans. Any other node has one for each variable on its path."""

    spans: tuple[BinRange, ...]
    branch: BinRange | None  # the span that its parent's split gave it
    depth: int
    leaf: bool

    def __str__(self) -> str:
        return " and ".join(map(str, self.spans)) or "all rows"

    def rows(self, variables: Variables) -> np.ndarray:
        return np.logical_and.reduce(self.met(variables))

    def met(self, variables: Variables) -> np.ndarray:
        """[span, row], as a rule gives it for its conditions."""
        return _stacked([x.holds(variables[x.variable]) for x in self.spans], variables)

    def undecided(self, variables: Variables) -> np.ndarray:
        """[span, row]: the row lacks the value, and the span does not take such rows."""
        lacking = [variables[x.variable].missing & (not x.or_missing) for x in self.spans]
        return _stacked(lacking, variables)


def _stacked(masks: list[np.ndarray], variables: Variables) -> np.ndarray:
    """The root's too has a column for each row."""
    rows = len(next(iter(variables.values())).values)
    return np.array(masks, dtype=bool).reshape(len(masks), rows)


def grow_tree(learning: Study, depth: int, min_size: int) -> list[Node]:
    """The nodes, each followed by its descendants. A split sends missing values where they fit
    best, and on to neither side if it met none.

    The tree is grown on the residuals of the strata and the covariates. With each row weighted by
    its variance, a split gains its χ², which for a plain yes/no outcome is Gini's criterion.
    """
    from sklearn.tree import DecisionTreeRegressor

    excess, variance = learning.baseline.residuals.excess, learning.baseline.residuals.variance
    bins = [Bins.of(column, excess, BINS, variance) for column in learning.variables.values()]
    codes = np.array([np.where(x.codes < len(x), x.codes, np.nan) for x in bins], np.float32).T
    model = DecisionTreeRegressor(
        max_depth=depth,
        min_samples_leaf=min_size,
        ccp_alpha=MIN_CHI2 / variance.sum(),
        random_state=0,
    )
    tree = model.fit(codes, excess / variance, variance).tree_

    def descend(index: int, node: Node) -> Iterator[Node]:
        children = tree.children_left[index], tree.children_right[index]
        yield replace(node, leaf=bool(children[0] < 0))
        if children[0] < 0:
            return
        split = bins[tree.feature[index]]
        others = tuple(span for span in node.spans if span.bins is not split)
        whole = next(
            (x for x in node.spans if x.bins is split), BinRange(split, 0, len(split), True)
        )
        cut = int(min(tree.threshold[index] + 1, whole.stop))
        lacking = (split.column.missing & node.rows(learning.variables)).any()
        left = bool(tree.missing_go_to_left[index])
        branches = (
            BinRange(split, whole.start, cut, bool(lacking and left)),
            BinRange(split, cut, whole.stop, bool(lacking and not left)),
        )
        for child, branch in zip(children, branches, strict=True):
            yield from descend(child, Node((*others, branch), branch, node.depth + 1, False))

    return list(descend(0, Node((), None, 0, False)))
