"""Figures that the papers print, each beside what relspace makes of the same counts."""

from collections.abc import Iterable

from printed_data import INTERVAL
from results import Row, Run


def relational_space(example: Run, binomial: Run, pairs: Run) -> list[Row]:
    def values(code: str, rows: slice = slice(3)) -> str:
        return ", ".join(row[code] for row in example.rows("codes.csv")[rows])

    points = example.rows("pairs.csv", "value_alpha", "value_delta", pairing="sorted", group="A")
    total, mass = min(_masses(binomial).items(), key=lambda item: abs(item[1] - 0.8960))
    return [
        _row("Equation 11", "57", values("all", slice(3, 4)), "Printed with a 19th digit."),
        _row("Table 4: α", "67, 118, 41", values("alpha"), "These define the three subjects."),
        _row("Table 4: β", "11, 62, 81", values("beta"), "Erratum: the values are those of δ."),
        _row("Table 4: δ in place of β", "11, 62, 81", values("delta")),
        _row(
            "Table 5: sorted pairs of α and δ",
            "(41, 11), (67, 62), (118, 81)",
            ", ".join(f"({', '.join(point.values())})" for point in points),
        ),
        _row(
            "Figure 4: the mass of 6 to 14, of 55",
            "0.8960",
            f"{mass:.4f}",
            f"Erratum: no count of positives among 189 gives it. The nearest is {total}.",
        ),
        _row(
            "Section 4.4: pairs of codes of 7 antigens",
            "all of them, in about 12 years",
            f"{pairs.result['spaces_scored']:,}",
            "Swapping the axes changes nothing, so each of the 5040² is scored or mirrored.",
        ),
    ]


def _masses(run: Run) -> dict[int, float]:
    """The interval's mass, for each number of positives that has it as an interval.

    A count's significance is the mass of the counts that are likelier than it.
    """
    totals: dict[int, dict[int, float]] = {}
    for antigen in run.result["antigens"]:
        total, own = map(int, antigen["antigen"].removeprefix("n").split("_"))
        totals.setdefault(total, {})[own] = antigen["significance_A"]
    low, high = INTERVAL
    return {
        total: mass
        for total, levels in totals.items()
        if (mass := min(levels[low - 1], levels[high + 1])) > max(levels[low], levels[high])
    }


def hypercube(rule: Run, factors: Run) -> list[Row]:
    outside = rule.result["rules"][0]["validation"]
    population = outside["vs_population"] | {"lift": outside["lift"]}
    unprinted = "The usual comparison, which the paper does not make."
    rows = [
        _row("Table 5: purity", "72.9%", f"{outside['purity']:.1%}"),
        _row("Table 5: RR, with everyone", "3.71 (3.58–3.84)", _ratio(population, "lift")),
        _row("Table 5: OR, with everyone", "11.02 (9.87–12.29)", _ratio(population, "odds_ratio")),
        _row("Table 5: χ², with everyone", "2740.55", f"{population['chi2']:.2f}"),
        _row("Table 5: RR, with the rest", "", _ratio(outside, "relative_risk"), unprinted),
        _row("Table 5: OR, with the rest", "", _ratio(outside, "odds_ratio"), unprinted),
        _row("Table 5: χ², with the rest", "", f"{outside['chi2']:.2f}", unprinted),
    ]

    models = factors.rows("regression.csv", model="main_effects")
    odds = {
        "age": ("12.1 (11.22–13.04)", ""),
        "blood_group": ("1.31 (1.23–1.41)", ""),
        "year": ("2.51 (2.31–2.73)", ""),
        "semester": ("1.08 (1.16–1.16)", "Erratum: the lower end repeats the upper."),
    }
    for name, (printed, note) in odds.items():
        (term,) = (row for row in models if row["name"].startswith(name))
        ours = _interval(float(term[f"odds_ratio{end}"]) for end in ("", "_low", "_high"))
        rows.append(_row(f"Table 8: OR of {name}", printed, ours, note))

    checks = rule.result["optimality"]["W1"]["checks"]
    counts = {" × ".join(check["variables"]): check["combinations"] for check in checks}
    ranges = {
        "age": "4,851",
        "previous_malariae": "1,035",
        "year": "190",
        "age × previous_malariae": "5,020,785",
        "age × year": "921,690",
        "previous_malariae × year": "196,650",
        "age × previous_malariae × year": "953,949,150",
    }
    return rows + [_row(f"Ranges of {x}", ranges[x], f"{counts[x]:,}") for x in ranges]


def _row(figure: str, paper: str, ours: str, note: str = "") -> Row:
    return {"figure": figure, "paper": paper, "relspace": ours, "note": note}


def _ratio(figures: Row, name: str) -> str:
    return _interval([figures[name], *figures[f"{name}_ci"]])


def _interval(values: Iterable[float]) -> str:
    return "{:.2f} ({:.2f}–{:.2f})".format(*values)
