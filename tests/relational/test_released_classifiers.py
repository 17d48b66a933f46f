"""Saved classifiers. Those of release 0.2.0 are of synthetic panels, and come with its answers."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from relspace_cli import RelationalClassifier

RELEASED = Path(__file__).with_name("release-0.2.0")
ANSWERS = pd.read_csv(RELEASED / "predictions.csv")


@pytest.mark.parametrize("name", ANSWERS.columns)
def test_a_released_classifier_keeps_its_answers(project, name):
    (file,) = RELEASED.glob(f"{name}.json*")
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    (project.folder / "classifier.json").write_bytes(content)
    table = "new-readings" if name.endswith("readings") else "new-calls"
    project.run("predict", "classifier.json", RELEASED / f"{table}.csv", "--jobs", 1)
    found = pd.read_csv(project.folder / f"predictions-{table}.csv")
    assert found.predicted.tolist() == ANSWERS[name].tolist()
    loaded = RelationalClassifier.load(project.folder)
    assert loaded.predict(pd.read_csv(RELEASED / f"{table}.csv")).tolist() == ANSWERS[name].tolist()


@pytest.mark.parametrize("method", ["all-pairs", "sorted-pairs"])
def test_the_estimator_saves_what_it_and_the_command_can_apply(project, method):
    groups = pd.Series(np.arange(60) % 2 * 8 + 2, name="titre")  # 10 sorts before 2 as text
    logs = np.random.default_rng(0).normal(groups.to_numpy()[:, None] / 8, size=(60, 12))
    readings = np.exp(logs).round(3)
    frame = pd.DataFrame(readings).add_prefix("ag")
    for X in (readings, frame):
        fitted = RelationalClassifier(method=method, select=3).fit(X, groups)
        fitted.save(project.folder / "model")
        loaded = RelationalClassifier.load(project.folder / "model")
        assert loaded.predict(X).tolist() == fitted.predict(X).tolist()
        assert loaded.predict_proba(X) == pytest.approx(fitted.predict_proba(X), abs=1e-12)
        assert (loaded.antigens_, loaded.codes_) == (fitted.antigens_, fitted.codes_)
    frame.assign(titre=groups).to_csv(project.folder / "new.csv", index=False)
    said = project.run("predict", "model/classifier.json", "new.csv", "--jobs", 1).stdout
    found = pd.read_csv(project.folder / "model/predictions-new.csv")
    assert found.predicted.tolist() == fitted.predict(frame).tolist()
    assert "Against the outcome of 60 rows" in said

    (project.folder / "classifier.json").write_text("{}")
    with pytest.raises(ValueError, match="did not write"):
        fitted.save(project.folder)
    with pytest.raises(ValueError, match="not a result"):
        RelationalClassifier.load(project.folder)
