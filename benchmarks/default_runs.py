"""The runs that people really do, with every default, beside an earlier release.

python -m benchmarks.default_runs DATA --earlier CHECKOUT
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from benchmarks.measure import measure, print_table
from relspace_cli.simulate.cohort import simulate_cohort

PROJECT = Path(__file__).resolve().parents[1]
THREE = ("screen-variables", "mine-rules", "validate-rules")
PARTS = ("cohort", "smac", "snps", "genome", "first", "million")
SEED = 18
ROWS_A_PERSON = 28.5


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder

    def config(self, name, path, **data):
        config = self.folder / f"{name}.yaml"
        config.write_text(yaml.safe_dump({"data": {"path": str(path), **data}}))
        return config

    def time(self, config, commands, *options, code=PROJECT, settings=()):
        """The seconds of all the commands, and the megabytes of the largest."""
        self.out = Path(tempfile.mkdtemp(dir=self.folder))
        python = sys.executable if code == PROJECT else code / ".venv" / "bin" / "python"
        start = ["env", "-C", self.folder, f"PYTHONPATH={code}", *settings, python]
        runs = [
            measure(
                [*start, "-m", "relspace_cli", x, config, "--out", self.out, "--quiet", *options]
            )
            for x in commands
        ]
        return sum(run.seconds for run in runs), max(run.megabytes for run in runs)

    def row(self, name, config, commands, *options, earlier=False, settings=(), repeats=1):
        """Medians, with the two releases taking turns."""
        old, new = [], []
        for _ in range(repeats):
            if earlier and self.options.earlier:
                old.append(self.time(config, commands, code=self.options.earlier.resolve())[0])
            new.append(self.time(config, commands, *options, settings=settings))
        seconds, megabytes = map(statistics.median, zip(*new, strict=True))
        before = f"{statistics.median(old):.1f}" if old else "-"
        return name, before, f"{seconds:.1f}", f"{megabytes:,.0f}"

    def compile(self):
        """So that no timing but that of the first run includes it."""
        config = self.cohort_config(100)
        for code in filter(None, (PROJECT, self.options.earlier)):
            self.time(config, THREE, code=code.resolve())

    def cohort_config(self, people):
        path = self.folder / f"cohort-{people}.csv"
        simulate_cohort(people, True, SEED)[0].to_csv(path, index=False)
        return self.config(path.stem, path, outcome="attack", subject="person", cohort="village")

    def whole_analysis(self, name, config):
        yield self.row(f"{name}: screen, mine and validate", config, THREE, earlier=True, repeats=3)
        yield self.row("The same by `run`", config, ["run"], repeats=3)
        yield self.row("`run` on one core", config, ["run"], "--jobs", "1", repeats=3)

    def cohort(self):
        yield from self.whole_analysis("Synthetic cohort, 24,000 × 34", self.cohort_config(840))

    def smac(self):
        keys = {"subject": None, "cohort": "site", "exclude": ["TRANSFUSED", "file_no"]}
        config = self.config(
            "smac", self.options.data.resolve() / "smac.csv", outcome="died", **keys
        )
        yield from self.whole_analysis("smac, 25,941 × 30", config)

    def first(self):
        empty = [f"NUMBA_CACHE_DIR={self.folder / 'empty'}"]
        yield self.row(
            "The first `run` of the cohort, which compiles",
            self.cohort_config(840),
            ["run"],
            settings=empty,
        )

    def snps(self, count=5000):
        """Carrying both of two variants multiplies the odds by 5."""
        rng = np.random.default_rng(SEED)
        frequency = np.r_[0.3, 0.3, rng.uniform(0.05, 0.5, count - 2)]
        path, line = self.folder / "snps.csv", np.full(2 * count + 2, ord(","), dtype=np.uint8)
        line[-1] = ord("\n")
        with path.open("wb") as stream:
            stream.write(",".join([*(f"rs{i}" for i in range(count)), "case\n"]).encode())
            for _ in range(2000):
                genotypes = (rng.random((2, count)) < frequency).sum(axis=0)
                case = rng.logistic() < -1.2 + np.log(5) * genotypes[:2].all()
                line[::2] = ord("0") + np.append(genotypes, case)
                stream.write(line.tobytes())
        config = self.config("snps", path, outcome="case", subject=None)
        name, *cells = self.row(
            f"`mine-rules`, 2,000 × {count:,} synthetic SNPs",
            config,
            ["mine-rules"],
            earlier=count == 5000,
        )
        texts = [
            rule["text"] for rule in json.loads((self.out / "rules.json").read_text())["rules"]
        ]
        found = "found" if texts[:1] == ["rs0 >= 1 and rs1 >= 1"] else "missed"
        yield f"{name}; the planted pair is {found}", *cells

    def genome(self):
        yield from self.snps(100_000)

    def million(self):
        config = self.cohort_config(round(1e6 / ROWS_A_PERSON))
        yield self.row("`run` on a million synthetic rows × 34", config, ["run"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with smac.csv")
    parser.add_argument("--earlier", type=Path, help="a checkout of a release, after make install")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(parser.parse_args(), Path(scratch))
        bench.compile()
        rows = (row for part in bench.options.parts for row in getattr(bench, part)())
        print_table("Default runs", ("Run", "Earlier release, s", "Seconds", "MB"), rows)
