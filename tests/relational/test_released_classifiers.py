"""Classifiers that release 0.2.0 saved, on synthetic panels, with the answers that it gave."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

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
