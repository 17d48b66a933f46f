"""Run one relspace command on a study, and keep the command line beside its results."""

import argparse
import json
import os
import shlex
import sys
from pathlib import Path

from results import Run


def four_codes(known: list[list[str]]) -> dict[str, list[str]]:
    """The paper's gamma and delta reverse the first three, and the first two, antigens of beta."""
    beta = known[:2][-1]
    derived = [beta, beta, beta[:3][::-1] + beta[3:], beta[:2][::-1] + beta[2:]]
    names = ("alpha", "beta", "gamma", "delta")
    return dict(zip(names, known + derived[len(known) :], strict=False))


def other_cohorts(screening: Run, learning: list[str]) -> list[str]:
    """Those kept for replication. A config that names no learning cohort keeps none."""
    rows = screening.rows("screening-numeric.csv") + screening.rows("screening-categorical.csv")
    return sorted({row["cohort"] for row in rows if learning} - {"", *learning})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path, help="the JSON file that the command writes")
    parser.add_argument("command")
    parser.add_argument("study", type=Path)
    parser.add_argument("--codes", nargs=2, metavar=("CODES_JSON", "NAME-NAME"))
    parser.add_argument("--other-cohorts", type=Path, metavar="SCREENING_JSON")
    given, options = parser.parse_known_args()
    study = json.loads(given.study.read_bytes())
    settings = study["settings"]
    given.result.parent.mkdir(parents=True, exist_ok=True)

    if given.codes:
        codes = four_codes([*Run(Path(given.codes[0])).result["codes"].values()])
        chosen = {name: codes[name] for name in given.codes[1].split("-")}
        settings.append(f"relational.codes={json.dumps(chosen, ensure_ascii=False)}")
    if given.other_cohorts:
        others = other_cohorts(Run(given.other_cohorts), study["resolved"]["split"]["learn_cohort"])
        if not others:
            given.result.write_text("null")
            return
        settings.append(f"split.learn_cohort={json.dumps(others, ensure_ascii=False)}")

    sets = [word for setting in settings for word in ("--set", setting)]
    words = [given.command, study["config"], "--out", str(given.result.parent), *sets, *options]
    given.result.with_suffix(".command").write_text(shlex.join(["relspace", *words]), "utf-8")
    with given.result.with_suffix(".txt").open("wb") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
    os.execv(sys.executable, [sys.executable, "-m", "relspace_cli", *words, "--quiet"])


if __name__ == "__main__":
    main()
