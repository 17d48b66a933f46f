"""`relational-classify` under its defaults, and `predict` with what it saves."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from relspace_cli.api import RelationalClassifier

QUICK = {"folds": 3, "repeats": 1, "permutations": 19}
ANTIGENS = [f"ag{i}" for i in range(8)]


def table(rows=120, effect=1.2, seed=0):
    """Raw readings, of which the first two are higher in cases."""
    random = np.random.default_rng(seed)
    case = np.arange(rows) % 3 == 0
    logs = random.normal(size=(rows, 8)) + effect * np.outer(case, np.arange(8) < 2)
    frame = pd.DataFrame(np.exp(6 + logs).round(1), columns=ANTIGENS)
    return frame.assign(group=np.where(case, "case", "control"))


def classify(project, frame, data=None, **relational):
    frame.to_csv(project.folder / "panel.csv", index=False)
    roles = {"path": "panel.csv", "outcome": "group", "subject": None, **(data or {})}
    config = project.configure(data=roles, relational={**QUICK, **relational})
    return project.run("relational-classify", config), project.result("classification.json")


def read(project, name):
    return pd.read_csv(project.folder / "results/study" / name)


def evaluate(frame, baselines=False, **roles):
    estimator = RelationalClassifier(**QUICK, baselines=baselines, smallest={"max_antigens": 0})
    return estimator.evaluate(frame.drop(columns="group"), frame.group, **roles)


def test_the_default_classifier_from_learning_to_new_rows(project):
    done, result = classify(project, table(), repeats=2)
    rows = read(project, "predictions.csv")
    assert (result["method"], result["repeats"], result["p_value"]) == ("all-pairs", 2, 0.05)
    assert result["auc"] == pytest.approx(
        roc_auc_score(rows.group == "case", rows.probability_case)
    )
    assert result["auc_ci"][0] < result["auc"] < result["auc_ci"][1]
    for column, its in {"predicted": result, **result["baselines"]}.items():
        balanced = balanced_accuracy_score(rows.group, rows[column])
        assert its["balanced_accuracy"] == pytest.approx(balanced)
    assert {"elastic_net", "shrinkage_lda", "pls_da", "sorted-pairs"} < result["baselines"].keys()
    assert "c45_all" not in result["baselines"]
    found = ((rows.group == "case") & (rows.predicted == "case")).sum()
    assert f"case: {found} of 40 found" in done.stdout
    assert read(project, "classification-groups.csv").found[0] == found

    frame, new = table(), table(300, seed=1)
    estimator = RelationalClassifier(**{**QUICK, "repeats": 2})
    evidence = estimator.evaluate(frame[ANTIGENS], frame.group)
    assert (evidence.verdict, evidence.auc) == (result["verdict"], result["auc"])
    assert evidence.predictions.predicted.tolist() == rows.predicted.tolist()

    new.to_csv(project.folder / "new.csv", index=False)
    for file, method in (("classifier", "auto"), ("baseline-classifier", result["saved_baseline"])):
        done = project.run("predict", f"results/study/{file}.json", "new.csv")
        answers = read(project, "predictions-new.csv")
        fitted = RelationalClassifier(method=method).fit(frame[ANTIGENS], frame.group)
        assert answers.predicted.tolist() == fitted.predict(new).tolist()
        expected = fitted.predict_proba(new)[:, 0]
        assert answers.probability_case.to_numpy() == pytest.approx(expected)
        assert expected.mean() == pytest.approx(1 / 3, abs=0.07)
        area = roc_auc_score(new.group == "case", expected)
        assert area > 0.8 and f"AUC {area:.2f}" in done.stdout and "by 'group'" in done.stdout
        assert read(project, "group-performance-new.csv").auc[0] == pytest.approx(area)

    np.log(new[ANTIGENS]).to_csv(project.folder / "logs.csv", index=False)
    assert "another scale" in project.run("predict", "study.yaml", "logs.csv", code=2).stderr
    saved = project.result("classifier.json")
    saved["fitted"]["landmarks"].pop()
    (project.folder / "damaged.json").write_text(json.dumps(saved))
    assert "not a result of" in project.run("predict", "damaged.json", "new.csv", code=2).stderr


@pytest.mark.parametrize("method", ["all-pairs", "sorted-pairs"])
def test_another_scale_is_refused_but_another_mix_of_groups_is_not(method):
    frame, new = table(effect=3), table(60, effect=3, seed=1)
    frame.loc[::4, ANTIGENS[2:]] = 0  # at the detection limit
    raw = RelationalClassifier(method=method).fit(frame[ANTIGENS], frame.group)
    for group, rows in new.groupby("group"):
        assert np.mean(raw.predict(rows) == group) > 0.5
        assert len(raw.predict(rows[:1])) == 1
    logged = RelationalClassifier(method=method).fit(np.log1p(frame[ANTIGENS]), frame.group)
    readings = new[ANTIGENS]
    for model, wrong in ((raw, np.log1p(readings)), (raw, 1000 * readings), (logged, readings)):
        for rows in (wrong, wrong[:3]):
            with pytest.raises(ValueError, match="another scale"):
                model.predict(rows)


def test_each_site_is_reported_within_the_study_and_left_out(project):
    sites = [table(150, 2.5).assign(site="north"), table(150, 0, seed=1).assign(site="south")]
    done, _ = classify(project, pd.concat(sites), {"cohort": "site"}, baselines=False)
    found = read(project, "classification-sites.csv").set_index(["site", "left_out"])
    south = read(project, "predictions.csv")[150:]
    expected = balanced_accuracy_score(south.group, south.predicted)
    assert found.balanced_accuracy["south", "folds"] == pytest.approx(expected)
    north = RelationalClassifier().fit(sites[0][ANTIGENS], sites[0].group)
    expected = balanced_accuracy_score(sites[1].group, north.predict(sites[1]))
    assert found.balanced_accuracy["south", "site"] == pytest.approx(expected)
    assert "Sites differ: case is found in" in done.stdout


def test_antigens_that_only_follow_a_covariate_do_not_beat_chance_given_it():
    beaten = []
    for seed in range(6):
        random, frame = np.random.default_rng(seed), table(150, 0, seed)
        age = random.normal(size=150) + 1.5 * (frame.group == "case")
        frame[ANTIGENS] = frame[ANTIGENS].mul(np.exp(age), axis=0)
        found = evaluate(frame, ["pls_da"], covariates={"age": age})
        assert found.baselines["covariates"]["auc"] > 0.7 and found.auc > 0.65
        assert "chance given age" in found.verdict
        beaten.append(found.p_value <= 0.05)
    assert sum(beaten) <= 1
    assert evaluate(table(150), covariates={"age": random.normal(size=150)}).p_value == 0.05


@pytest.mark.parametrize("lost", [1, 6])
def test_no_classifier_passes_on_readings_lost_in_one_group(lost):
    accuracies = []
    for seed in range(5):
        frame = table(150, 0, seed)
        frame.loc[frame.index[frame.group == "case"][:40], ANTIGENS[:lost]] = np.nan
        found = evaluate(frame, ["random_forest"])
        assert "'ag0'" in found.verdict
        assert found.baselines["missingness"]["balanced_accuracy"] == pytest.approx(0.9)
        accuracies.append([found.auc, found.baselines["random_forest"]["auc"]])
    assert np.mean(accuracies, axis=0).max() < 0.58


def test_columns_that_determine_the_outcome_are_named_in_the_verdict():
    frame = table()
    days = np.random.default_rng(0).uniform(0, 90, len(frame)) + 100 * (frame.group == "control")
    assert "'days' all but determine" in evaluate(frame.assign(days=days)).verdict
    assert "determine" not in evaluate(frame).verdict
    by_plate = evaluate(frame, cohorts=frame.group)
    assert by_plate.p_value == 1 and "cannot be told from cohorts" in by_plate.verdict


def test_noise_in_matched_pairs_has_an_interval_of_real_width():
    frame = table(80, 0).assign(group=["case", "control"] * 40)
    found = evaluate(frame, ["shrinkage_lda", "pls_da"], cohorts=np.arange(80) // 2)
    low, high = found.balanced_accuracy_ci
    assert low < 0.5 < high and high - low > 0.15
    assert found.standing == "same"
