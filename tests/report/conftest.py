"""Two studies with awkward names, on which every command has run once."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.conftest import Project
from tests.evidence.tables import cohort_table

MARKUP = "<img src=x onerror=alert(1)>&$a$"
LONG = "=age_in_years_at_the_first_visit_to_the_district_clinic_by_the_attending_nurse"
SITE = "North </td><script>alert(2)</script> Regional Teaching and Referral Hospital"
TERMINAL = os.environ | {"COLUMNS": "80", "FORCE_COLOR": "1", "TERM": "xterm"}
RULES = {
    "data": {
        "outcome": "sick",
        "subject": "person",
        "cohort": "site",
        "where": [{"variable": "person", "levels": [f"private-{i}" for i in range(290)]}],
        "labels": {"sick": "Fever", "weight": "Weight (kg)"},
    },
    "split": {"learn_cohort": SITE, "validation_fraction": 0.5},
    "screen": {"permutations": 19},
    "rules": {"max_variables": 2, "permutations": 19},
    "validate": {
        "confounders": ["weight"],
        "within": [{"variable": "season", "min": 3}],
        "refit": LONG,
        "detailed": 1,
        "resamples": 4,
    },
    "report": {"rows": "visits", "events": "fevers"},
}


def on_screen(output):
    """The lines that a terminal shows."""
    return re.sub(r"\x1b\[[\d;]*m", "", output).splitlines()


def run_all(project, commands):
    shown = [project.run(command, "study.yaml", env=TERMINAL).stdout for command in commands]
    project.shown = dict(zip(commands, map(on_screen, shown), strict=True))
    project.lines = on_screen("".join(shown))
    project.out = project.folder / "results/study"
    return project


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    project, table = Project(tmp_path_factory.mktemp("cohort")), cohort_table()
    table["person"] = "private-" + table.person.astype(str)
    table["site"] = table.site.replace("north", SITE)
    table["kilograms"] = table.weight + 1
    table.loc[(table.season == 1) & (table.index % 3 == 0), "sick"] = 1  # a second rule
    table.loc[0, "weight"] = 987.654  # one person's value
    table.loc[1:3, "sick"] = None
    table.rename(columns={"age": LONG, "net": MARKUP}).to_csv(project.folder / "t.csv", index=False)
    project.configure(**RULES | {"data": RULES["data"] | {"path": str(project.folder / "t.csv")}})
    return run_all(project, ("run",))


@pytest.fixture(scope="session")
def panel(tmp_path_factory):
    project, rng = Project(tmp_path_factory.mktemp("panel")), np.random.default_rng(0)
    groups = rng.integers(2, size=80)
    readings = rng.lognormal(2 * groups[:, None] * [1, 1, 1, 0])
    table = pd.DataFrame(readings, columns=[MARKUP, LONG, "AMA1", "MSP1"])
    table["person"] = [f"private-{i}" for i in range(80)]
    table["group"] = np.array([SITE, "007"])[groups]
    table.loc[0, "MSP1"] = None
    table.to_csv(project.folder / "t.csv", index=False)
    table[table.group == SITE].to_csv(project.folder / "controls.csv", index=False)
    cutoff = {"method": "controls", "file": str(project.folder / "controls.csv"), "sd": 1}
    project.configure(
        data={"path": "t.csv", "outcome": "group", "subject": "person"},
        antigens={"cutoff": cutoff, "missing": "drop", "permutations": 99, "resamples": 10},
        relational={"folds": 2, "permutations": 19},
    )
    return run_all(project, ("run", "encode", "search-codes"))


@pytest.fixture(params=["cohort", "panel"])
def study(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def copied(cohort, project):
    """The cohort's folder, for a test that runs more commands in it."""
    shutil.copytree(cohort.folder, project.folder, dirs_exist_ok=True)
    project.out = project.folder / "results/study"
    return project
