"""One variable at a time in a regression (Tables 6 to 8 of Loucoubar et al. 2011)."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from relspace_cli.rules.bins import BinRange, Bins
from relspace_cli.rules.screening.association import Association
from relspace_cli.rules.terms import fit_terms
from relspace_cli.stats import ALPHA
from relspace_cli.stats.contingency import ratios
from relspace_cli.stats.logistic import Term
from relspace_cli.study.lift import events_in, level, lift
from relspace_cli.study.study import Study

MOST_LEVELS = 20  # rarer levels share one group
SMALLEST_GROUP = 0.01  # the share of the rows between two pivots

Grouping = Literal["levels", "tree", "median", "best range", "commonest level"]


@dataclass(frozen=True)
class GroupRow:
    rows: int
    events: int | None
    level: float
    lift: float
    crude_odds_ratio: float | None
    term: Term


@dataclass(frozen=True)
class GroupingTest:
    grouping: Grouping
    groups: list[GroupRow]  # the reference group has the note "reference"
    log10_p: float | None


def pivot_positions(found: Association, max_groups: int) -> list[int]:
    """The bins at which a tree cuts a variable that beats chance. Each cut must beat it too."""
    from sklearn.tree import DecisionTreeRegressor

    bins = found.bins
    if bins.column.kind == "nominal" or found.values.p > ALPHA:
        return []
    tree = DecisionTreeRegressor(  # with these weights, what a cut explains is its z²
        max_leaf_nodes=max_groups,
        min_weight_fraction_leaf=SMALLEST_GROUP,
        min_impurity_decrease=found.values.threshold / found.variance.sum(),
        random_state=0,
    )
    places = np.arange(len(bins))[:, None]
    nodes = tree.fit(places, found.excess / found.variance, found.variance).tree_
    return sorted(np.ceil(nodes.threshold[nodes.feature == 0]).astype(int).tolist())


def grouped_table(bins: Bins, pivots: list[int], study: Study) -> GroupingTest:
    """Each level, or each range between pivot points, or each side of the median."""
    if bins.column.kind == "numeric":
        if not pivots:
            return _table("median", _halves(bins), bins, study, reference=0)
        spans = [BinRange(bins, *ends) for ends in pairwise([0, *pivots, len(bins)])]
        return _table("tree", {str(x): x.holds(bins.column) for x in spans}, bins, study)
    commonest = np.argsort(-bins.totals(), kind="stable")[:MOST_LEVELS]
    groups = {
        str(BinRange(bins, i, i + 1)): bins.codes == i
        for i in sorted(commonest, key=lambda i: bins.lowest[i])
    }
    if len(bins) > MOST_LEVELS:
        groups["other levels"] = ~np.isin(bins.codes, commonest)
    return _table("levels", groups, bins, study)


def two_level_table(found: Association, grouped: GroupingTest, study: Study) -> GroupingTest:
    """The best range against the rest if it beats chance, else a cut that ignores the outcome."""
    bins = found.bins
    grouping: Grouping
    if found.best and found.values.p <= ALPHA:
        grouping, span = "best range", found.best
    elif bins.column.kind == "nominal":
        commonest = int(bins.totals().argmax())
        grouping, span = "commonest level", BinRange(bins, commonest, commonest + 1)
    elif grouped.grouping == "median":
        return grouped
    else:
        return _table("median", _halves(bins), bins, study, reference=0)
    inside = span.holds(bins.column)
    return _table(grouping, {"the rest": ~inside, str(span): inside}, bins, study, reference=0)


def _halves(bins: Bins) -> dict[str, np.ndarray]:
    """Up to the median and above it; or below it and the rest, if the median is the highest."""
    column = bins.column
    values = column.values[~column.missing]
    median = np.quantile(values, 0.5, method="lower")
    below = values <= median if median < values.max() else values < median
    if column.kind == "numeric":
        ends = np.array([[values.min(), values[~below].min()], [values[below].max(), values.max()]])
        bins, cut = Bins(column, bins.codes, *ends), 1
    else:
        cut = int((bins.highest <= values[below].max()).sum())
    return {
        str(x): x.holds(column) for x in (BinRange(bins, 0, cut), BinRange(bins, cut, len(bins)))
    }


def _table(
    grouping: Grouping,
    groups: Mapping[str, np.ndarray],
    bins: Bins,
    study: Study,
    reference: int | None = None,
) -> GroupingTest:
    """On the rows that have a value. The reference is the largest group unless one is named."""
    measured = ~bins.column.missing
    members = [(name, rows & measured) for name, rows in groups.items()]
    if reference is None:
        reference = int(np.argmax([rows.sum() for _, rows in members]))
    model = fit_terms(study, members[:reference] + members[reference + 1 :], measured)
    terms = list(model.terms)
    terms.insert(reference, Term(members[reference][0], note="reference"))
    counted = [
        GroupRow(
            rows=int(rows.sum()),
            events=events_in(study, rows),
            level=level(study, rows),
            lift=lift(study, rows),
            crude_odds_ratio=_crude_odds_ratio(study, rows, members[reference][1]),
            term=term,
        )
        for (_, rows), term in zip(members, terms, strict=True)
    ]
    return GroupingTest(grouping, counted, model.log10_p)


@np.errstate(divide="ignore", invalid="ignore")
def _crude_odds_ratio(study: Study, rows: np.ndarray, reference: np.ndarray) -> float | None:
    if study.outcome.kind != "binary" or study.design.weights is not None:
        return None
    cells = [(x & y).sum() for x in (rows, reference) for y in (study.events, ~study.events)]
    return float(ratios(np.array(cells, dtype=float))[2])
