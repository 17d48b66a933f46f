import numpy as np
import pandas as pd
import pytest

from relspace_cli import AntigenSelector
from tests.relational.panels import read_rows, write_study


def noise(rows=120):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(6, size=(rows, 5)).round(1)).add_prefix("ag")
    return frame.assign(subject=range(rows), group=["case", "control"] * (rows // 2))


def select(project, frame, **data):
    settings = {"permutations": 199, "resamples": 0}
    config = write_study(project, frame.to_csv(index=False), data=data, antigens=settings)
    return " ".join(project.run("select-antigens", config).stdout.split())


def test_a_lost_plate_is_no_finding_and_a_record_of_the_outcome_is_named(project):
    frame = noise()
    frame.loc[0:88:2, "ag3"] = np.nan
    frame["days"] = np.where(frame.group == "case", 0, 200) + np.arange(120)
    said, result = select(project, frame), project.result("antigens.json")
    assert result["significant"] == ["days"]
    assert "The readings of 'days' all but determine the outcome" in result["verdict"]
    assert "missing far more often in one group for 'ag3' (75% against 0%" in said
    lost = [row for row in read_rows(project, "antigen-effects.csv") if row["antigen"] == "ag3"]
    assert [row["measured"] for row in lost] == ["15", "60"]
    assert float(lost[0]["median"]) == frame.ag3[frame.group == "case"].median()


def test_directions_and_methods_and_the_estimator_agrees(project):
    frame = noise(160).assign(age=np.arange(160) % 50, site=np.arange(160) // 80)
    frame = frame.assign(home=frame.subject // 4, ag0=frame.ag0 * np.tile([4, 1], 80))
    frame["ag1"] /= np.tile([3, 1], 80)
    roles = {"cohort": "site", "cluster": "home", "adjust": ["age"], "labels": {"ag0": "MSP1"}}
    said = select(project, frame, **roles)
    assert "Higher in case than in control: MSP1." in said
    assert "Lower in case than in control: ag1." in said
    assert "corrected, and the 95% intervals widened, for its being the best of 5" in said
    result = project.result("antigens.json")
    top, own = result["clearest"], next(x for x in result["antigens"] if x["antigen"] == "ag0")
    assert top["fold_change"] == pytest.approx(own["fold_change"] ** top["share_kept"])
    assert 1 < top["fold_change"] < own["fold_change"]
    page = (project.folder / "results/study/report.html").read_text()
    assert "stratified by cohort and adjusted for age" in page
    assert "random intercept for each cluster" in page

    selector = AntigenSelector(permutations=199).fit(
        frame.filter(regex=r"ag\d"),
        frame.group,
        frame.subject,
        frame.site,
        frame.home,
        frame[["age"]],
    )
    written = pd.read_csv(project.folder / "results/study/antigens.csv")
    assert selector.significant_ == ["ag0", "ag1"]
    for column in ("p_value", "p_adjusted", "fold_change", "auc_low"):
        assert selector.results_[column].tolist() == pytest.approx(written[column].tolist())


def test_weights_are_refused(project):
    config = write_study(project, noise().assign(w=2).to_csv(index=False), data={"weight": "w"})
    assert "data.weight" in project.run("select-antigens", config, code=2).stderr
