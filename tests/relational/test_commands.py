import json
import random
from pathlib import Path

import pytest

from tests.relational.panels import read_rows, write_study

QUICK = {"folds": 3, "permutations": 19}
PLANTED = {"ag1", "ag10", "ag11", "ag13", "ag14", "ag15", "ag18"}


def pictures(project):
    files = list((project.folder / "results/study").glob("*.png"))
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in files)
    return {file.stem for file in files}


def test_the_demo_panel_is_what_simulate_writes(project):
    project.run("simulate", "panel")
    groups = [row["group"] for row in read_rows(project, "synthetic-panel.csv", ".")]
    assert [groups.count(name) for name in "ABC"] == [55, 81, 53]
    for name in ("synthetic-panel.csv", "synthetic-panel.truth.json"):
        kept = Path(__file__).parents[2] / "data" / name
        assert (project.folder / name).read_text() == kept.read_text()
    assert "--force" in project.run("simulate", "panel", code=2).stderr


def test_select_antigens_finds_what_was_planted(project):
    config = write_study(project, simulate=["--subjects", 900, "--raw"])
    done = project.run("select-antigens", config)
    result = project.result("antigens.json")
    assert set(result["selected"]) == set(result["significant"]) == PLANTED
    assert {a for a, score in result["scores"].items() if score > result["threshold"]} == PLANTED
    assert result["ideal_accuracy"]["selected"] < result["ideal_accuracy"]["all"] <= 1
    for row in read_rows(project, "antigens.csv"):
        assert (float(row["selection_rate"]) > 0.5) == (row["antigen"] in PLANTED)
    levels = {row["level"] for row in read_rows(project, "antigen-significance.csv")}
    assert len(levels) == 50
    assert len(read_rows(project, "antigen-frequency.csv")) == 4 * 7
    assert len(pictures(project)) == 7
    assert "in 7 of 18 antigens" in done.stdout


def test_encode_gives_the_papers_worked_example(project):
    # The subjects' alpha values are 67, 118 and 41, which fixes their responses.
    alpha, delta = [13, 1, 11, 10, 18, 14, 15], [10, 11, 1, 13, 18, 14, 15]
    beta = [11, 10, 1, 13, 18, 14, 15]
    codes = {
        name: [f"ag{n}" for n in order]
        for name, order in {"alpha": alpha, "beta": beta, "delta": delta}.items()
    }
    lines = [f"P{i},A,{','.join(f'{value:07b}')}" for i, value in enumerate([67, 118, 41])]
    text = "\n".join([f"subject,group,{','.join(codes['alpha'])}", *lines])
    project.run("encode", write_study(project, text, relational={"codes": codes}))
    rows = read_rows(project, "codes.csv")
    assert [list(row.values()) for row in rows] == [
        ["67", "11", "11"],
        ["118", "94", "62"],
        ["41", "49", "81"],
    ]
    pairs = [row for row in read_rows(project, "pairs.csv") if row["pairing"] == "sorted"]
    assert [
        [p[key] for key in ("value_alpha", "value_delta", "row_alpha", "row_delta")] for p in pairs
    ] == [
        ["41", "11", "3", "1"],
        ["67", "62", "1", "2"],
        ["118", "81", "2", "3"],
    ]
    assert pictures(project) == {"relational-space"}


def test_long_codes_stay_exact_or_are_refused(project):
    names = [f"a{i}" for i in range(70)]
    values = [57, 2**70 - 1, 2**69 + 1, 2**64]
    lines = [f"P{i},{'AB'[i % 2]},{','.join(f'{v:070b}')}" for i, v in enumerate(values)]
    text = "\n".join([f"subject,group,{','.join(names)}", *lines])
    config = write_study(project, text, relational={"codes": {"long": names, "short": names[-18:]}})
    project.run("encode", config)
    rows = read_rows(project, "codes.csv")
    assert [int(row["long"]) for row in rows] == values
    assert rows[0]["short"] == "57"  # the paper's equation 11
    assert "70 antigens is too long" in project.run("relational-classify", config, code=2).stderr


def test_derived_codes_put_the_least_frequent_antigen_first(project):
    project.run("encode", write_study(project))
    table = read_rows(project, "panel.csv", ".")
    codes = project.result("codes.json")["codes"]
    counts = [sum(int(row[antigen]) for row in table) for antigen in codes["beta"]]
    assert counts == sorted(counts)
    assert sorted(codes["alpha"]) == sorted(codes["beta"]) and codes["alpha"] != codes["beta"]
    pairs = read_rows(project, "pairs.csv")
    for pairing in ("sorted", "random", "self"):
        points = [pair for pair in pairs if pair["pairing"] == pairing]
        assert sorted(int(point["row_beta"]) for point in points) == list(range(1, 190))
        assert all(table[int(p["row_beta"]) - 1]["group"] == p["group"] for p in points)
        assert all(p["row_alpha"] == p["row_beta"] for p in points) == (pairing == "self")


def test_classify_reports_held_out_figures_beside_the_baselines(project):
    simulate = ["--cohorts", 2, "--samples", 2]
    config = write_study(
        project,
        None,
        simulate,
        {"cohort": "cohort"},
        relational={**QUICK, "method": "sorted-pairs"},
    )
    done = project.run("relational-classify", config)
    result, rows = project.result("classification.json"), read_rows(project, "predictions.csv")
    table = read_rows(project, "panel.csv", ".")
    assert [(r["subject"], r["group"]) for r in rows] == [(r["subject"], r["group"]) for r in table]
    assert len({(row["subject"], row["fold"]) for row in rows}) == 189
    assert {"majority", "cohort", "random_forest", "c45_all", "knn_codes"} < result[
        "baselines"
    ].keys()
    for column, figures in {"predicted": result, **result["baselines"]}.items():
        right = sum(row[column] == row["group"] for row in rows)
        assert figures["accuracy"] == pytest.approx(right / len(rows))
    assert done.stdout.startswith(result["verdict"])
    assert f"{result['balanced_accuracy']:.1%}" in result["verdict"]
    assert f"{result['paper_protocol_accuracy']:.1%}" not in result["verdict"]
    assert pictures(project) == {
        "confusion",
        "roc",
        "classification-null",
        "naive-bayes-bins",
        "smallest-panel",
    }

    project.run(
        "relational-classify", config, "--set", "relational.folds=0", "--out", "results/study"
    )
    result = project.result("classification.json")
    assert result["accuracy"] is result["balanced_accuracy"] is result["p_value"] is None
    assert not (project.folder / "results/study/predictions.csv").exists()


@pytest.mark.parametrize(("effects", "verdict"), [("planted", "beats"), ("none", "does not beat")])
def test_all_pairs_tells_an_effect_from_none(project, effects, verdict):
    settings = {**QUICK, "method": "all-pairs", "baselines": False}
    config = write_study(project, simulate=["--effects", effects], relational=settings)
    assert f"classifier {verdict} chance" in project.run("relational-classify", config).stdout


@pytest.mark.parametrize("classifier", ["svm", "naive-bayes", "c45"])
def test_each_inner_classifier_separates_groups_that_are_apart(project, classifier):
    lines = [f"P{i},{'AB'[i % 2]},{i % 2},{i // 2 % 2},{i // 4 % 2}" for i in range(24)]
    codes = {"alpha": ["x", "y", "z"], "beta": ["x", "z", "y"]}
    settings = {"classifier": classifier, "codes": codes, "folds": 3, "permutations": 2}
    text = "\n".join(["subject,group,x,y,z", *lines[:-4], "P90,A,1,1,1", "P91,B,0,0,0"])
    config = write_study(project, text, relational={**settings, "baselines": False})
    done = project.run("relational-classify", config, "--jobs", 2)
    result = project.result("classification.json")
    assert result["classifier"] == classifier
    assert result["accuracy"] > 0.7
    assert "hold only if they were chosen without" in done.stdout


@pytest.mark.parametrize("command", ["select-antigens", "relational-classify"])
def test_neither_row_order_nor_cores_change_a_result(project, command):
    data = {"subject": None, "exclude": ["subject"]}
    simulate = ["--subjects", 60, "--raw"]
    config = write_study(project, None, simulate, data, relational={"folds": 2, "permutations": 9})
    project.run(command, config, "--out", "first", "--jobs", 1)
    header, *lines = (project.folder / "panel.csv").read_text().splitlines()
    random.Random(0).shuffle(lines)
    (project.folder / "panel.csv").write_text("\n".join([header, *lines]))
    project.run(command, config, "--out", "second", "--jobs", 2)
    file = "antigens.json" if command == "select-antigens" else "classification.json"
    results = [json.loads((project.folder / o / file).read_text()) for o in ("first", "second")]
    assert results[0].pop("data_sha256") != results[1].pop("data_sha256")
    assert results[0] == results[1]


def test_search_codes_traces_the_greedy_steps_and_the_exhaustive_search_does_as_well(project):
    config = write_study(project, antigens={"select": 4}, relational=QUICK)
    project.run("search-codes", config)
    greedy = project.result("code-search.json")
    assert [step["antigens"] for step in greedy["trace"]] == [2, 3, 4]
    (chosen,) = (row for row in read_rows(project, "code-search.csv") if row["chosen"] == "true")
    assert chosen["alpha"].split("; ") == greedy["codes"]["alpha"]
    assert float(chosen["paper_protocol_accuracy"]) == greedy["paper_protocol_accuracy"]
    assert greedy["accuracy"] < greedy["paper_protocol_accuracy"]

    config = project.configure(
        data=greedy["config"]["data"], antigens={"select": 4}, relational={"search": "exhaustive"}
    )
    assert "would take about" in project.run("search-codes", config).stderr
    result = project.result("code-search.json")
    assert (result["spaces_scored"], result["folds"], result["p_value"]) == (300, 3, None)
    assert result["paper_protocol_accuracy"] >= greedy["trace"][-1]["paper_protocol_accuracy"]


def test_a_search_too_large_to_finish_says_how_long_it_would_take(project):
    settings = {"search": "exhaustive", "max_antigens": 12}
    config = write_study(project, antigens={"select": 12}, relational=settings)
    message = project.run("search-codes", config, "--quiet", code=2).stderr
    assert "years" in message and "relational.max_antigens" in message
