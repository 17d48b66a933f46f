import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]


@pytest.fixture
def make(tmp_path):
    def make(*arguments, code=0):
        environment = [f"VENV={sys.prefix}", "--old-file", f"{sys.prefix}/.installed"]
        done = subprocess.run(
            ["make", *environment, f"PAPER_OUT={tmp_path}", *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | {"MAKEFLAGS": ""},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return make


def read(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def own_panel(folder, seed):
    calls = np.random.default_rng(seed).integers(2, size=(30, 4))
    rows = (f"{'ill' if n % 2 else 'well'},{','.join(map(str, x))}\n" for n, x in enumerate(calls))
    (folder / "my sera.csv").write_text("status,AMA 1,MSP-1,EBA's,CSP\n" + "".join(rows))


def test_every_table_and_figure_of_both_papers_is_a_target(make, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "configs/paper/tools")
    planned = re.findall(r"exhibit\.py \S+/(paper\d)/([\w-]+)\.", make("--dry-run", "paper"))
    for paper, tables, figures in (("paper1", 14, "12346789"), ("paper2", 11, "123")):
        wanted = {f"table-{n + 1:02}" for n in range(tables)} | {f"figure-{n}" for n in figures}
        assert {name for folder, name in planned if folder == paper} == {*wanted, "recomputed"}
        assert set(__import__(paper).EXHIBITS) == {*wanted, "recomputed"}


def test_the_synthetic_study_is_marked_and_rebuilt_only_after_a_change(make, tmp_path):
    table, figure = tmp_path / "paper1/table-07.csv", tmp_path / "paper1/figure-7.png"
    assert "--jobs 1" in make("-j2", table, figure)
    assert {row["data"] for row in read(table)} == {"synthetic data"}
    drawn = tmp_path / "runs/panel/codes/relational-space.png"
    assert Image.open(figure).height > Image.open(drawn).height

    built = table.stat().st_mtime_ns
    (tmp_path / "data/synthetic-panel.csv").touch()
    assert "run.py" not in make(table, figure)
    assert table.stat().st_mtime_ns == built
    make(table, "PANEL_SET='relational.codes.alpha=[ag2, ag3]'")
    assert read(table)[0]["most_significant_first"] == "(ag2, ag3)"


def test_a_users_table_needs_only_its_column_names(make, tmp_path):
    config, table = tmp_path / "mine.yaml", tmp_path / "paper1/table-07.csv"
    config.write_text("data: {path: my sera.csv, outcome: status, subject: null}")
    own_panel(tmp_path, seed=0)
    make(table, f"PANEL_CONFIG={config}", "PANEL_SET=antigens.select=4")
    assert {row["data"] for row in read(table)} == {"your data (my sera.csv)"}
    _, beta, gamma, delta = (row["most_significant_first"][1:-1].split(", ") for row in read(table))
    assert sorted(beta) == ["AMA 1", "CSP", "EBA's", "MSP-1"]
    assert (gamma, delta) == ([beta[n] for n in (2, 1, 0, 3)], [beta[n] for n in (1, 0, 2, 3)])

    study = tmp_path / "runs/panel/study.json"
    before = study.read_text()
    own_panel(tmp_path, seed=1)
    make(study, f"PANEL_CONFIG={config}", "PANEL_SET=antigens.select=4")
    assert study.read_text() != before
    assert "absent.csv" in make(table, "PANEL=absent.csv", code=2)


def test_paper_2_maps_its_files_and_recomputes_its_figures_when_no_rule_is_found(make, tmp_path):
    visits = "".join(f"{n % 2},{n // 2 % 10},{'ab'[n // 20 % 2]}\n" for n in range(400))
    (tmp_path / "visits.csv").write_text("fever,age,site\n" + visits)
    config = tmp_path / "mine.yaml"
    config.write_text("data: {path: visits.csv, outcome: fever, subject: null}")
    settings = "rules.min_lift=1.9 rules.permutations=0 screen.signal_intensity=false"
    make("paper-2", f"COHORT_CONFIG={config}", f"COHORT_SET={settings}")

    index = (tmp_path / "paper2/index.md").read_text("utf-8")
    assert "your data (visits.csv)" in index and "synthetic" not in index
    assert re.search(r"\[Table 5\].*Empty.*validate-rules", index)
    assert re.search(r"\[Table 2\].*screening-numeric.csv.*screen-variables", index)
    assert all((tmp_path / "paper2" / link).exists() for link in re.findall(r"\(<(.*?)>\)", index))

    rows = read(tmp_path / "paper2/recomputed.csv")
    assert len(rows) == 18
    assert [row["relspace"] for row in rows if row["relspace"] != row["paper"]] == [
        "4.13 (3.99–4.28)",  # these three compare the rule with the rows outside it
        "12.56 (11.25–14.02)",
        "3149.02",
        "12.10 (11.22–13.04)",  # printed as 12.1
        "1.08 (1.01–1.16)",  # misprinted
    ]


def test_fixed_codes_get_one_baseline_and_are_never_called_held_out(make, tmp_path):
    table = tmp_path / "paper1/table-08.csv"
    settings = "relational.permutations=0 relational.folds=2 'relational.baselines=[knn_codes]'"
    make(table, "SPACES=delta-alpha", f"PANEL_SET={settings}")
    searched, fixed = read(table)
    assert (searched["space"], fixed["space"]) == ("searched for", "delta, alpha")
    assert searched["held_out_accuracy"] and fixed["fixed_codes_cv_accuracy"]
    assert not fixed["held_out_accuracy"]
    methods = read(tmp_path / "runs/panel/space-delta-alpha/classification.csv")
    assert [row["method"] for row in methods] == ["relational", "majority", "knn_codes"]
