"""CART (Breiman et al. 1984), read back as groups of rows that can be named."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from relspace_cli.rules.bins import Bins, Span
from relspace_cli.study.rule import Variables
from relspace_cli.study.study import Study

BINS = 1000
MIN_CHI2 = 15  # a branch is pruned unless its splits average this much


@dataclass(frozen=True)
class Node:
    """The root has no spans. Any other node has one for each variable on its path."""

    spans: tuple[Span, ...]
    branch: Span | None  # the span that its parent's split gave it
    depth: int
    leaf: bool

    def __str__(self) -> str:
        return " and ".join(map(str, self.spans)) or "all rows"

    def rows(self, variables: Variables) -> np.ndarray:
        everyone = np.ones(len(next(iter(variables.values())).values), dtype=bool)
        return np.all([everyone, *(x.holds(variables[x.variable]) for x in self.spans)], axis=0)


def grow_tree(learning: Study, depth: int, min_size: int) -> list[Node]:
    """The nodes, each followed by its descendants. A split sends missing values where they fit
    best, and on to neither side if it met none."""
    from sklearn.tree import DecisionTreeClassifier

    events = learning.events
    bins = [Bins.of(column, events, BINS) for column in learning.variables.values()]
    codes = np.array([np.where(x.codes < len(x), x.codes, np.nan) for x in bins], np.float32).T
    model = DecisionTreeClassifier(
        max_depth=depth,
        min_samples_leaf=min_size,
        ccp_alpha=2 * events.var() * MIN_CHI2 / len(events),
        random_state=0,
    )
    tree = model.fit(codes, events).tree_

    def descend(index: int, node: Node) -> Iterator[Node]:
        children = tree.children_left[index], tree.children_right[index]
        yield replace(node, leaf=bool(children[0] < 0))
        if children[0] < 0:
            return
        split = bins[tree.feature[index]]
        others = tuple(span for span in node.spans if span.bins is not split)
        whole = next((x for x in node.spans if x.bins is split), Span(split, 0, len(split), True))
        cut = int(min(tree.threshold[index] + 1, whole.stop))
        lacking = (split.column.missing & node.rows(learning.variables)).any()
        left = bool(tree.missing_go_to_left[index])
        branches = (
            Span(split, whole.start, cut, bool(lacking and left)),
            Span(split, cut, whole.stop, bool(lacking and not left)),
        )
        for child, branch in zip(children, branches, strict=True):
            yield from descend(child, Node((*others, branch), branch, node.depth + 1, False))

    return list(descend(0, Node((), None, 0, False)))
