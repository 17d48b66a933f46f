"""The tables and figures of the HyperCube paper (Loucoubar et al. 2011, PLoS ONE 6:e24085)."""

from functools import partial

from recomputed import hypercube
from results import Exhibit, Row, Run

TITLE = "Paper 2: HyperCube"
INTRODUCTION = (
    "Rules are mined on the learning subjects and, unless marked, judged on other subjects. "
    "The paper's RR is `lift` here; its interval, OR and χ² are under `vs_population`, "
    "and treat rows as independent. R1 is the best rule on the learning rows, or the first "
    "under `validate.rules`."
)
_FIRST = ("R1", "W1")
_TEMPORAL = ("year", "trimester", "days_present")  # the variables of the paper's Table 7


def _summaries(*runs: Run) -> list[Row]:
    return [row for run in runs if run.result for row in run.rows("run-summary.csv")]


def _counts(run: Run) -> list[Row]:
    table = []
    for row in run.rows("validation.csv", id=_FIRST):
        part = run.result["parts"][row["part"]]
        size, events = int(row["size"]), int(row["positives"])
        groups = {
            "in the rule": (size, events),
            "out of the rule": (part["rows"] - size, part["events"] - events),
            "all": (part["rows"], part["events"]),
        }
        shown = ("lift", "relative_risk", "odds_ratio", "chi2", "log10_p", "all_supported")
        figures = {key: cell for key, cell in row.items() if key.startswith(shown)}
        for key, cell in run.result["rules"][0][row["part"]]["vs_population"].items():
            name = f"vs_population_{key.removesuffix('_ci')}"
            if isinstance(cell, list):
                figures[f"{name}_low"], figures[f"{name}_high"] = cell
            elif cell is not None:
                figures[name] = cell
        for group, (rows, hits) in groups.items():
            counts = {"group": group, "events": hits, "non_events": rows - hits}
            own = figures if group == "in the rule" else {}
            table.append({"rule": row["text"], "part": row["part"], **counts, **own})
    return table


def _univariate(run: Run, temporal: bool) -> list[Row]:
    rows = run.rows("screening-univariate.csv")
    if not any(row["variable"] in _TEMPORAL for row in rows):
        return rows
    return [row for row in rows if (row["variable"] in _TEMPORAL) == temporal]


EXHIBITS = {
    "table-01": Exhibit(
        "Categorical variables", lambda run: run.rows("screening-categorical.csv"), "All rows."
    ),
    "table-02": Exhibit(
        "Continuous variables", lambda run: run.rows("screening-numeric.csv"), "All rows."
    ),
    "table-03": Exhibit(
        "Parameters and counts of rules",
        _summaries,
        "A second row learns from the cohorts that the first keeps for replication.",
    ),
    "table-04": Exhibit(
        "Logistic regression on R1's conditions", lambda run: run.rows("regression.csv", id=_FIRST)
    ),
    "table-05": Exhibit("Events in and out of R1", _counts),
    "table-06": Exhibit(
        "Univariate regressions", partial(_univariate, temporal=False), "Learning rows."
    ),
    "table-07": Exhibit(
        "Univariate regressions on time",
        partial(_univariate, temporal=True),
        f"Learning rows. {', '.join(_TEMPORAL)}; or every variable, if none has such a name.",
    ),
    "table-08": Exhibit(
        "Variables in two levels", lambda run: run.rows("screening-two-level.csv"), "Learning rows."
    ),
    "table-09": Exhibit("Logistic model selection", lambda run: run.rows("rivals-logistic.csv")),
    "table-10": Exhibit(
        "R1 with variables dropped or added", lambda run: run.rows("rivals-variants.csv", id=_FIRST)
    ),
    "table-11": Exhibit(
        "Each condition's share of R1's lift",
        lambda run: run.rows("rule-cards.csv", id=_FIRST),
        "By cohort, and again within the season.",
    ),
    "figure-1": Exhibit("R1's card", "rule-card-[RW]1.png"),
    "figure-2": Exhibit("The CART tree", "rivals-tree.png"),
    "figure-3": Exhibit("Other ranges for R1", "optimality.png", "Learning rows."),
    "recomputed": Exhibit("Recomputed from the paper's text", hypercube),
}
