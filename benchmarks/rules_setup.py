"""The tables and runs that the rule benchmarks share."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import RELSPACE, Run, measure
from relspace_cli.simulate.cohort import simulate_cohort

PEERS = Path(__file__).parent / "peers"
TUNED_ON = ("smac", "malkenya", "monica", "flchain", "DoctorContacts", "alcohol")
UNSEEN = ("nassCDS", "rwm5yr", "VietNamI", "yrbss", "HI")  # no setting was chosen on these
MEASUREMENTS_TUNED_ON = ("CPS1988-wage", "DoctorContacts-mdu", "rwm5yr-hhninc")
MEASUREMENTS = (*MEASUREMENTS_TUNED_ON, "VietNamI-lnhhexp", "HI-whrswk", "nassCDS-ageOFocc")
BEST_Z = {"objective": "z", "max_levels": 1, "permutations": 0}
BEST_LIFT = {"objective": "lift", "min_lift": 1, "max_levels": 1, "permutations": 0}


@dataclass(frozen=True)
class Bench:
    folder: Path
    peers_python: Path
    only: list[str]

    def wanted(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in names if name in self.only or not self.only]

    def config(self, table: str, rules: dict[str, Any], **data: Any) -> Path:
        """A config that learns on every row of a table."""
        if table in MEASUREMENTS:
            data |= {"outcome": "value", "outcome_type": "continuous"}
        data = {"path": f"{table}.csv", "outcome": "event", "subject": None, **data}
        settings = {"data": data, "split": {"validation_fraction": 0}, "rules": rules}
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(settings))
        return path

    def mine(self, config: Path, *options: str, repeats: int = 1) -> tuple[Run, dict[str, Any]]:
        out = self.folder / "results"
        run = measure([*RELSPACE, "mine-rules", config, "--out", out, *options], repeats)
        return run, json.loads((out / "rules.json").read_text())

    def peer(self, script: str, table: str, *settings: object) -> tuple[Run, float]:
        outcome = "value" if table in MEASUREMENTS else "event"
        arguments = (PEERS / script, self.folder / f"{table}.csv", outcome, *settings)
        run = measure([self.peers_python, *map(str, arguments)])
        return run, json.loads(run.output.splitlines()[-1])["score"]

    def paper_config(self, rules: dict[str, Any], rows: int = 12_000, seed: int = 1) -> Path:
        """The first rows of a synthetic cohort with the paper's 34 variables."""
        path = self.folder / f"cohort-{rows}-{seed}.csv"
        if not path.exists():
            table, _ = simulate_cohort(rows // 26, planted=True, seed=seed)
            table.head(rows).to_csv(path, index=False)
        return self.config(path.stem, rules, outcome="attack", subject="person", cohort="village")


@contextmanager
def open_bench(description: str | None) -> Iterator[Bench]:
    """Export the tables, and have every kernel compiled before anything is timed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with smac.csv and malkenya.csv")
    parser.add_argument("--peers", type=Path, required=True, help="the peers' Python")
    parser.add_argument("--only", nargs="*", default=[], help="run these parts or tables only")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export = [arguments.peers, PEERS / "export_tables.py", arguments.data, folder]
        subprocess.run(export, check=True)
        bench = Bench(Path(folder), arguments.peers, arguments.only)
        for objective in ("lift", "likelihood"):
            rules = {"objective": objective, "search": "exact", "max_rules": 1, "permutations": 0}
            bench.mine(bench.config("monica", rules | {"max_variables": 2}))
        yield bench
