"""Tables that hold the counts which the papers print: printed_data.py FOLDER/NAME.csv"""

import csv
import sys
from pathlib import Path

Columns = dict[str, list[object]]

GROUP_A, SUBJECTS = 55, 189  # paper 1
INTERVAL = 6, 14  # its Figure 4


def example() -> Columns:
    """The three subjects whose α codes are 67, 118 and 41, then the pattern of equation 11."""
    positives = [{13, 14, 15}, {1, 11, 13, 14, 18}, {1, 10, 15}, {13, 14, 15, 18}]
    calls = {f"ag{n}": [int(n in subject) for subject in positives] for n in range(1, 19)}
    return {"group": [*"AAAB"], **calls}


def binomial() -> Columns:
    """Figure 4 does not say how many subjects are positive, so there are antigens for any number.

    Antigen `n34_6` has 34 positives, 6 of them in group A.
    """
    low, high = INTERVAL
    others = SUBJECTS - GROUP_A
    columns: Columns = {"group": _runs({"A": GROUP_A, "B": others})}
    for total in range(high + 1, others + low):
        for own in (low - 1, low, high, high + 1):
            rest = _runs({1: total - own, 0: others - total + own})
            columns[f"n{total}_{own}"] = _runs({1: own, 0: GROUP_A - own}) + rest
    return columns


def rule() -> Columns:
    """Table 5's counts. The rows outside the rule take every whole value in the paper's ranges."""
    inside, outside = 1232 + 457, 7977 + 37171

    def column(within: int, values: range) -> list[object]:
        return [within] * inside + [values[row % len(values)] for row in range(outside)]

    return {
        "attack": _runs({1: 1232, 0: 457}) + _runs({1: 7977, 0: 37171}),
        "haemoglobin": _runs({"AA": inside, "AS": outside}),
        "age": column(3, range(98)),
        "previous_malariae": column(0, range(45)),
        "year": column(2000, range(1990, 2009)),
    }


def factors() -> Columns:
    """Table 8's counts of exposed, unexposed and missing rows: without an attack, and with one."""
    counts = {
        "age": ((3036, 16384, 55), (3011, 1343, 3)),
        "blood_group": ((7597, 10547, 1331), (1952, 2063, 342)),
        "year": ((12677, 6798, 0), (3591, 766, 0)),
        "semester": ((9814, 9661, 0), (2282, 2075, 0)),
    }
    columns: Columns = {"attack": _runs({0: 19475, 1: 4357})}
    for name, outcomes in counts.items():
        columns[name] = []
        for exposed, unexposed, missing in outcomes:
            columns[name] += _runs({"exposed": exposed, "unexposed": unexposed, "": missing})
    return columns


def _runs(lengths: dict[object, int]) -> list[object]:
    return [value for value, length in lengths.items() for _ in range(length)]


if __name__ == "__main__":
    target = Path(sys.argv[1])
    table = {make.__name__: make for make in (example, binomial, rule, factors)}[target.stem]()
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("w", newline="") as stream:
        csv.writer(stream).writerows([table, *zip(*table.values(), strict=True)])
