"""Time and memory of reading a large table, of `init` and of `predict`.

Run as `python -m benchmarks.input_speed [--rows N] [--repeats N]`.
"""

import argparse
import gzip
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.measure import RELSPACE, measure, print_table

COLUMNS = 34
LOAD = """
import sys
from pathlib import Path
from relspace_cli.config.data import DataConfig
from relspace_cli.tables.roles import load_study
load_study(DataConfig(path=sys.argv[1], outcome="event", subject="person"), Path())
"""


def cohort(rows: int, full_precision: bool = False) -> pa.Table:
    """A subject, an event, 8 columns of levels and 24 of numbers, of which 5% are missing."""
    rng = np.random.default_rng(0)
    columns = {"person": np.char.add("P", (np.arange(rows) // 10).astype(str))}
    for i in range(8):
        columns[f"level{i}"] = rng.choice(["no", "yes"] if i < 4 else ["AA", "AS", "SS"], rows)
    for i in range(COLUMNS - 10):
        values = rng.normal(50, 15, rows)
        values = values if full_precision else values.round(i % 3)
        columns[f"x{i}"] = pa.array(values, mask=rng.random(rows) < 0.05)
    high = [columns[f"x{i}"].to_numpy(zero_copy_only=False) > 65 for i in range(6)]
    risky = high[0] & (columns["level0"] == "yes") | high[1] & high[2] | high[3] & ~high[4]
    columns["event"] = (rng.random(rows) < np.where(risky, 0.6, 0.05)).astype(int)
    return pa.table(columns)


def panel(rows: int) -> pa.Table:
    """Three groups and 33 antigens as raw readings, of which 7 bear on the group."""
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=rows)
    columns = {"group": np.array(["A", "B", "C"])[groups]}
    for i in range(COLUMNS - 1):
        positive = rng.random(rows) < 0.3 + 0.4 * (i < 7) * (groups == i % 3)
        columns[f"ag{i}"] = np.exp(rng.normal(4 + 3 * positive, 0.5)).round()
    return pa.table(columns)


def as_csv(table: pa.Table) -> bytes:
    stream = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(quoting_style="none"))
    return stream.getvalue().to_pybytes()


def write_tables(folder: Path, rows: int) -> None:
    table = cohort(rows)
    text = as_csv(table)
    (folder / "cohort.csv").write_bytes(text)
    (folder / "semicolons.csv").write_bytes(text.translate(bytes.maketrans(b",.", b";,")))
    (folder / "cohort.csv.gz").write_bytes(gzip.compress(text, 1))
    pyarrow.parquet.write_table(table, folder / "cohort.parquet")
    (folder / "precise.csv").write_bytes(as_csv(cohort(rows, full_precision=True)))
    (folder / "panel.csv").write_bytes(as_csv(panel(rows)))
    (folder / "small-cohort.csv").write_bytes(as_csv(cohort(5000)))
    (folder / "small-panel.csv").write_bytes(as_csv(panel(300)))


def timings(folder: Path, repeats: int) -> Iterator[list[str]]:
    def row(task: str, table: str, *command: str | Path) -> list[str]:
        run, size = measure(command, repeats), (folder / table).stat().st_size / 1e6
        return [task, f"{size:.1f}", f"{run.seconds:.1f}", f"{run.megabytes:.0f}"]

    for task, table in {
        "Read a CSV": "cohort.csv",
        "Read it with semicolons and decimal commas": "semicolons.csv",
        "Read it gzipped": "cohort.csv.gz",
        "Read it as Parquet": "cohort.parquet",
        "Read a CSV whose numbers have 17 digits": "precise.csv",
    }.items():
        yield row(task, table, sys.executable, "-c", LOAD, folder / table)

    for table in ("cohort.csv", "small-cohort.csv"):
        init = ["init", folder / table, "--outcome=event", "--force", "--out", folder / "c.yaml"]
        yield row(f"init {table}", table, *RELSPACE, *init)
    measure([*RELSPACE, "mine-rules", folder / "c.yaml", "--out", folder / "rules"])
    for table in ("cohort.csv", "small-cohort.csv"):
        predict = ["predict", folder / "rules" / "rules.json", folder / table]
        yield row(f"predict {table} with rules", table, *RELSPACE, *predict)

    for method in ("sorted-pairs", "all-pairs"):
        config = folder / f"{method}.yaml"
        config.write_text(
            "data: {path: small-panel.csv, outcome: group, subject: null}\n"
            f"relational: {{method: {method}, permutations: 0, baselines: false}}\n"
        )
        measure([*RELSPACE, "relational-classify", config, "--out", folder / method])
        for table in ("panel.csv", "small-panel.csv"):
            predict = ["predict", folder / method / "classifier.json", folder / table]
            yield row(f"predict {table} with {method}", table, *RELSPACE, *predict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_tables(Path(name), arguments.rows)
        print_table(
            f"Input: {arguments.rows:,} rows of {COLUMNS} columns",
            ("Task", "File, MB", "Seconds", "Peak memory, MB"),
            timings(Path(name), arguments.repeats),
        )


if __name__ == "__main__":
    main()
