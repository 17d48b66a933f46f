"""Held-out balanced accuracy of both relational methods and the baselines.

    python -m benchmarks.panel_accuracy DATA_FOLDER [--sets tuned untouched] [--seed N]

`all-pairs` was designed on the tuned set and on other synthetic panels. The untouched set was fixed
before any result on it was seen. It holds other outcomes of the public panels, a COVID-19 panel,
scikit-learn's bundled tables as stand-ins for panels of other shapes, and synthetic panels.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets

from benchmarks.measure import print_table
from benchmarks.panel_studies import real_panels, run, simulated


def tuned(folder: Path, _work: Path) -> dict[str, dict[str, Any]]:
    studies = {name: {"data": data} for name, data in real_panels(folder).items()}
    file = str(folder.resolve() / "vivax23_negative_controls.csv")
    cutoff = {"method": "controls", "file": file, "sd": 2, "log": True}
    studies["vivax23, by controls"] = {**studies["vivax23"], "antigens": {"cutoff": cutoff}}
    return studies


def untouched(folder: Path, work: Path) -> dict[str, dict[str, Any]]:
    panels = real_panels(folder)
    recent = {
        **panels["vivax23"],
        "outcome": "recent_infection",
        "exclude": ["group", "age", "sex"],
    }
    timing = {
        **panels["falciparum111"],
        "outcome": "t_bin",
        "where": [{"variable": "exposure", "levels": ["Previously exposed", "Primary infected"]}],
        "exclude": ["sample_id", "t_id", "t_d", "exposure"],
    }
    covid = folder.resolve() / "as-saved" / "atyeo_covid.csv"
    clinical = covid.read_text(encoding="utf-8-sig").split(",")[2:13]
    sections = {
        "vivax23, recent infection": recent,
        "falciparum111, time since infection": timing,
        "atyeo_covid": {
            "path": str(covid),
            "outcome": "Outcome",
            "subject": "SampleID",
            "exclude": clinical,
        },
    }
    for name in ("breast_cancer", "wine", "digits"):
        path = work / f"{name}.csv"
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(path, index=False)
        sections[name] = {"path": str(path), "outcome": "target", "subject": None}
    sections["synthetic, 300 × 60"] = simulated(
        work, "--subjects", 300, "--antigens", 60, "--raw", "--seed", 101
    )
    sections["synthetic, repeated samples"] = simulated(work, "--samples", 3, "--seed", 102)
    return {name: {"data": data} for name, data in sections.items()}


def accuracies(work: Path, config: dict[str, Any], seed: int, jobs: int) -> dict[str, float]:
    scores = {}
    for method in ("all-pairs", "sorted-pairs"):  # one seed gives both the same folds
        settings = {"method": method, "permutations": 0, "baselines": method == "sorted-pairs"}
        settled = {**config, "seed": seed, "relational": settings}
        _, result = run(work, "relational-classify", settled, jobs)
        scores[method] = result["balanced_accuracy"]
    return scores | {name: each["balanced_accuracy"] for name, each in result["baselines"].items()}


def report(title: str, results: dict[str, dict[str, float]]) -> None:
    """Both methods, and the three baselines with the best means."""
    names = [name for name in next(iter(results.values())) if name != "cohort"]
    means = {name: np.mean([scores[name] for scores in results.values()]) for name in names}
    shown = [*names[:2], *sorted(names[2:], key=means.get, reverse=True)[:3]]
    rows = {**results, "**Mean**": means}
    cells = ([panel, *(f"{rows[panel][name]:.3f}" for name in shown)] for panel in rows)
    print_table(title, ["Panel", *shown], cells)


def main() -> None:
    sets = {"tuned": tuned, "untouched": untouched}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=sets, default=list(sets))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for title in given.sets:
            studies = sets[title](given.folder, Path(scratch))
            results = {
                name: accuracies(Path(scratch), config, given.seed, given.jobs)
                for name, config in studies.items()
            }
            report(f"The {title} set", results)


if __name__ == "__main__":
    main()
