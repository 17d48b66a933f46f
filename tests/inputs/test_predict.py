import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from relspace_cli import RelationalClassifier, analyse
from tests.conftest import Project
from tests.evidence.tables import outcome_table
from tests.inputs.conftest import cohort, panel

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

STORED = Path(__file__).parent / "stored"  # in format 1, which every release must open
DATA = {"path": "t.csv", "outcome": "attack", "subject": "person"}
QUICK = {"rules": {"permutations": 39}, "validate": {"detailed": 0, "resamples": 0}}


def predictions(project, folder="results/study", stem="new"):
    path = project.folder / folder / f"predictions-{stem}.csv"
    return pd.read_csv(path, keep_default_na=False)


def apply_stored(project, model, text, *options, code=0):
    (project.folder / "new.csv").write_text(text)
    return project.run("predict", STORED / model, "new.csv", "--out", ".", *options, code=code)


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("mined"))
    cohort().to_csv(project.folder / "t.csv", index=False)
    project.run("mine-rules", project.configure(data=DATA, **QUICK))
    return project


def test_the_learning_rows_get_the_counts_of_mining(mined):
    assert "This table chose the rules" in mined.run("predict", "study.yaml", "t.csv").stdout
    found = predictions(mined, stem="t")
    assert found.person.tolist() == cohort().person.tolist()
    learning = pd.read_csv(mined.folder / "results/study/split.csv").part == "learning"
    rules = mined.result("rules.json")["rules"]
    assert [found[rule["id"]][learning].sum() for rule in rules] == [x["size"] for x in rules]


def test_columns_are_matched_by_name_in_any_format(mined):
    new = cohort(seed=1)
    new.to_csv(mined.folder / "new.csv", index=False)
    other = new.drop(columns="attack").iloc[:, ::-1].assign(extra="<0.5")
    other.to_excel(mined.folder / "other.xlsx", index=False)
    mined.run("predict", "study.yaml", "new.csv")
    mined.run("predict", "results/study/rules.json", "other.xlsx")
    pd.testing.assert_frame_equal(predictions(mined), predictions(mined, stem="other"))
    assert new.attack[predictions(mined).R1 == 1].mean() > 0.7


def test_validation_is_carried_over(mined):
    mined.run("validate-rules", "study.yaml")
    done = mined.run("predict", "study.yaml", "t.csv", "--rule", "R1")
    found = predictions(mined, stem="t")
    assert list(found)[:6] == ["row", "person", "R1", "any_rule", "any_validated", "unknown"]
    assert found.any_validated.equals(found.R1) and "  validated" in done.stdout


@pytest.mark.parametrize(("release", "outcome"), [("0.2.0", "attack"), ("0.3.0", "sick")])
def test_rules_of_an_earlier_release_give_the_predictions_that_it_gave(project, release, outcome):
    old = STORED / f"rules-{release}"
    done = project.run("predict", old / "rules.json", old / "new.csv", "--out", ".")
    name = "predictions-new.csv"
    assert (project.folder / name).read_bytes() == (old / name).read_bytes()
    assert f"meet a rule for '{outcome}'" in done.stdout


def test_a_rule_that_could_not_be_tested_has_not_failed(project):
    old = STORED / "rules-0.2.0"
    validation = json.loads((old / "validation.json").read_text())
    validation["rules"][1] |= {"validated": False, "validation": {"status": "not_evaluable"}}
    (project.folder / "validation.json").write_text(json.dumps(validation))
    (project.folder / "rules.json").write_bytes((old / "rules.json").read_bytes())
    done = project.run("predict", "rules.json", old / "new.csv")
    assert "could not be tested" in done.stdout and "may be noise" not in done.stderr
    assert predictions(project, ".").any_validated.equals(predictions(project, ".").R1)


def test_a_table_with_the_outcome_shows_how_the_rules_do(mined):
    new = cohort(seed=2)
    new.assign(attack=new.attack.where(new.index >= 100)).to_csv(
        mined.folder / "new.csv", index=False
    )
    shown = mined.run("predict", "study.yaml", "new.csv").stdout
    found, new = predictions(mined)[100:], new[100:]
    table = pd.read_csv(mined.folder / "results/study/performance-new.csv", index_col="id")
    assert approx(new.attack[found.R1 == 1].mean()) == table.level.R1
    assert approx(new.attack[(found.R1 + found.unknown) == 0].mean()) == table.level_outside.R1
    assert approx(found.R1[new.attack == 1].mean()) == table.sensitivity.R1
    assert table.auc.model == approx(roc_auc_score(new.attack, found.risk))
    assert found.risk[found.R1 == 1].mean() == approx(0.85, abs=0.06)
    assert "Its AUC is 0." in shown

    new.assign(attack=0).to_csv(mined.folder / "new.csv", index=False)
    assert "were not scored" in mined.run("predict", "study.yaml", "new.csv").stderr
    assert len(predictions(mined)) == 1100
    assert not (mined.folder / "results/study/performance-new.csv").exists()


@pytest.mark.parametrize(
    ("other", "words"),
    [({"outcome": "net"}, "about 'net'"), ({"positive": 0}, "about 'attack = 0'")],
)
def test_a_model_of_another_outcome_in_a_shared_folder_is_refused(mined, other, words):
    config = mined.configure("other", data=DATA | other)
    said = mined.run("predict", config, "t.csv", "--out", "results/study", code=2).stderr
    assert "learned for 'attack'" in said and words in said


@pytest.mark.parametrize(
    ("kind", "column", "roles"),
    [
        ("count", "rate", {"outcome_type": "count", "time": "days"}),
        ("survival", "hazard_ratio", {"outcome_type": "survival", "time": "days"}),
        ("continuous", "mean", {"outcome_type": "continuous", "adjust": "weight"}),
    ],
)
def test_the_model_predicts_each_kind_of_outcome(project, kind, column, roles):
    new = outcome_table(kind, seed=1)
    new.drop(columns="person").to_csv(project.folder / "new.csv", index=False)
    data = {"outcome": "sick", "subject": "person", "cohort": "site", **roles}
    mined = analyse("mine-rules", outcome_table(kind), {"data": data, "rules": {"permutations": 0}})
    mined.save(project.folder / "results/study")
    project.run("predict", "results/study/rules.json", "new.csv")
    found = predictions(project)
    inside = found.R1 == 1
    assert found[column][inside].mean() / found[column][~inside].mean() == approx(np.e, rel=0.25)
    table = pd.read_csv(project.folder / "results/study/performance-new.csv", index_col="id")
    exposure = new.days if "time" in roles else np.ones(len(new))
    assert approx(new.sick[inside].sum() / exposure[inside].sum()) == table.level.R1
    if kind != "survival":
        assert table.level_predicted.model == approx(table.level.model, rel=0.1)


def test_missing_values_unseen_levels_and_rows_out_of_scope(project):
    text = 'hb,age,net,person\nAA,5,NO,a\nAA,999,no,=1+1\nSS,2,yes,"c,d"\n,20,,e\nAS,,no,f\n'
    done = apply_stored(project, "rules.json", text)
    assert (project.folder / "predictions-new.csv").read_text().splitlines() == [
        "row,person,R1,R2,any_rule,unknown,in_scope",
        "1,a,1,1,1,0,1",
        '2,"\'=1+1",0,1,1,0,0',
        '3,"c,d",0,0,0,0,1',
        "4,e,0,0,0,1,0",
        "5,f,0,1,1,0,0",
    ]
    assert "not seen in learning: 'SS'" in done.stderr
    assert "may be noise: 'R2'" in done.stderr


def test_one_row_and_kept_columns(project):
    apply_stored(project, "rules.json", "age;hb;row\n2,5;AA;x\n", "--rule=R1", "--keep=row")
    assert predictions(project, ".").to_dict("records") == [
        {"row": 1, "row_input": "x", "R1": 1, "any_rule": 1, "unknown": 0, "in_scope": 1}
    ]


@pytest.mark.parametrize(
    ("model", "text", "options", "message"),
    [
        ("rules.json", "Age,hb,net\n1,AA,no\n", (), "new.csv: it has no column 'age'"),
        ("rules.json", "age,hb,net\nbaby,AA,no\n", (), "row 1 has 'baby'"),
        ("rules.json", "age,hb,net\n2020-01-31,AA,no\n", (), "now holds dates"),
        ("rules.json", "age,hb,net\n1,AA,no\n", ("--rule=R9",), "no rule 'R9'"),
        ("classifier.json", "a,b\n0,900\n", (), "no column 'c'"),
        ("classifier.json", "a,b,c\n350,900,0\n", (), "held calls of 0 or 1 in learning"),
        ("classifier.json", "a,b,c\n" + "0,1,0\n" * 20, (), "held raw readings in learning"),
    ],
)
def test_faulty_new_rows(project, model, text, options, message):
    assert message in apply_stored(project, model, text, *options, code=2).stderr
    assert not list(project.folder.glob("predictions*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: json.dumps(model)[:-9], "not a whole result"),
        (lambda model: json.dumps({**model, "format": 2}), "needs a newer relspace"),
        (lambda model: json.dumps({**model, "groups": list("abcd")}), "count for each group"),
        (lambda model: json.dumps({"format": 1, "accuracy": 1}), "no saved rules or classifier"),
    ],
)
def test_faulty_models(project, change, message):
    model = json.loads((STORED / "classifier.json").read_text())
    (project.folder / "model.json").write_text(change(model))
    assert message in project.run("predict", "model.json", "new.csv", code=2).stderr


def test_rules_written_in_the_config_need_no_earlier_run(project):
    (project.folder / "new.csv").write_text("age,country\n1,NO\n9,NO\n2,SE\n")
    assert (
        "Run mine-rules"
        in project.run("predict", project.configure(data=DATA), "new.csv", code=2).stderr
    )
    parts = [{"variable": "age", "max": 5}, {"variable": "country", "levels": ["NO", "DK"]}]
    config = project.configure(data=DATA, validate={"rules": [{"conditions": parts}]})
    assert "no row has 'DK'" in project.run("predict", config, "new.csv").stderr
    assert predictions(project).W1.tolist() == [1, 0, 0]


@pytest.mark.parametrize("method", ["sorted-pairs", "all-pairs"])
def test_a_stored_classifier_keeps_its_answers(project, method):
    model = json.loads((STORED / "classifier.json").read_text())
    model["settings"]["method"] = method
    (project.folder / "model.json").write_text(json.dumps(model))
    text = "id,c,b,a\n1,neg,100,0\n2,pos,100.5,1\n3,pos,900,\n4,,,\n"
    apply_stored(project, project.folder / "model.json", text)
    found = predictions(project, ".")
    assert found.predicted.tolist() == ["low", "high", "high", ""]
    assert found.missing_readings.tolist() == [0, 0, 1, 3]


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("relational-classify", {}),
        ("relational-classify", {"classifier": "naive-bayes", "naive_bayes": {"bins": 4}}),
        ("search-codes", {"neighbours": 5}),
    ],
)
def test_a_saved_classifier_answers_as_the_learned_one_does(project, command, settings):
    learning, new = panel(raw=True), panel(90, seed=1, raw=True)
    new.loc[::5, "ag 1"] = np.nan
    learning.to_csv(project.folder / "t.csv", index=False)
    new.iloc[:, ::-1].to_csv(project.folder / "new.csv", index=False)
    config = project.configure(
        data={"path": "t.csv", "outcome": "group", "subject": None},
        relational={"folds": 0, "baselines": False, **settings},
    )
    project.run(command, config)
    (project.folder / "t.csv").unlink()
    done = project.run("predict", config, "new.csv")
    assert "not been shown to beat chance" in done.stderr
    learned = RelationalClassifier(**settings).fit(learning.drop(columns="group"), learning.group)
    assert predictions(project).predicted.tolist() == learned.predict(new).tolist()
    assert (predictions(project).predicted == new.group).mean() > 0.6
