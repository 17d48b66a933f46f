import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from relspace_cli import AntigenSelector, CodeEncoder, RelationalClassifier, RuleMiner, analyse
from relspace_cli.config.panel import AntigensConfig, RelationalConfig
from relspace_cli.config.rules import RulesConfig
from relspace_cli.panels.classifiers.all_pairs import AllPairs
from tests.evidence.tables import cohort_table, outcome_table
from tests.inputs.conftest import cohort, panel

PANEL_ESTIMATORS = [AntigenSelector, CodeEncoder, RelationalClassifier]


def cohort_xy(**options):
    table = cohort(**options)
    return table.drop(columns=["person", "attack"]), table.attack


def panel_xy(**options):
    table = panel(**options)
    return table.drop(columns="group"), table.group


@parametrize_with_checks(
    [
        RuleMiner(permutations=19),
        RuleMiner(outcome_type="continuous", permutations=0),
        *(estimator() for estimator in PANEL_ESTIMATORS),
    ]
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_importing_the_package_loads_no_library():
    script = "import sys, relspace_cli; assert not {'numpy', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("estimator", [RuleMiner, *PANEL_ESTIMATORS])
def test_defaults_are_those_of_the_config(estimator):
    sections = [RulesConfig] if estimator is RuleMiner else [AntigensConfig, RelationalConfig]
    defaults = {key: field.default for x in sections for key, field in x.model_fields.items()}
    if estimator is AntigenSelector:  # it tests its selection only when asked to
        defaults |= {"permutations": 0, "resamples": 0}
    given = {key: x.default for key, x in inspect.signature(estimator).parameters.items()}
    shared = [key for key in given if key in defaults and given[key] is not None]
    assert shared and all(given[key] == defaults[key] for key in shared)


def test_the_miner_finds_the_rules_of_the_command(project):
    table = cohort().assign(site=np.resize(["a"] * 3 + ["b"] * 3, 1200))
    table.to_csv(project.folder / "t.csv", index=False)
    data = {"path": "t.csv", "outcome": "attack", "subject": "person", "cohort": "site"}
    project.run("mine-rules", project.configure(data=data, split={"validation_fraction": 0}))
    miner = RuleMiner().fit(*cohort_xy(), subjects=table.person, cohorts=table.site)
    expected = pd.read_csv(project.folder / "results/study/rules.csv")
    pd.testing.assert_frame_equal(miner.to_frame(), expected[list(miner.to_frame())])
    assert miner.transform(table).sum(axis=0).tolist() == expected["size"].tolist()
    assert miner.export("sql") == (project.folder / "results/study/rules.sql").read_text()


@pytest.mark.parametrize("objective", ["likelihood", "z"])
def test_the_miner_marks_nobody_in_noise(objective):
    X, _ = cohort_xy()
    y = np.random.default_rng(1).random(len(X)) < 0.2
    miner = RuleMiner(objective=objective, permutations=39).fit(X, y)
    assert bool(miner.rules_) == (objective == "z")
    assert not miner.findings_ and not miner.predict(X).any()
    assert miner.predict_proba(X)[:, 1] == approx(y.mean())


DESIGNS = {
    "binary": {"clusters": "house", "periods": "season", "weights": "sampling"},
    "count": {"time": "days"},
    "survival": {"time": "days"},
    "continuous": {},
    "matched": {"matched": "set"},
}


@pytest.mark.parametrize("kind", DESIGNS)
def test_the_miner_learns_and_validates_any_study_as_the_commands_do(kind):
    table = outcome_table(kind, people=150)
    if kind == "binary":
        table = table.assign(house=table.person // 3, sampling=table.person % 4 / 2)
    named = {"subjects": "person", "cohorts": "site", **DESIGNS[kind]}
    roles = {name.removesuffix("s"): column for name, column in named.items()}
    outcome_type = "binary" if kind == "matched" else kind
    config = {
        "data": {"outcome": "sick", "outcome_type": outcome_type, "adjust": "blood", **roles},
        "rules": {"permutations": 39, "frontier": "none"},
        "validate": {"detailed": 0},
    }
    mined = analyse("mine-rules", table, config)
    expected = analyse("validate-rules", table, config, mined).tables["findings"]

    X = table[["age", "net", "blood", "season", "weight"]]
    design = {name: table[column] for name, column in named.items()} | {"covariates": ["blood"]}
    miner = RuleMiner(outcome_type=outcome_type, permutations=39).fit(X, table.sick, **design)
    assert {x.variable for x in miner.rules_[0].rule.conditions} == {"age", "net"}
    assert miner.risk_model_.rules == mined.document["risk_model"]["rules"]
    found = miner.validate(X, table.sick, **design)
    assert found.text.tolist() == expected.text.tolist()
    assert set(found.method) == {"resampling"}
    for name in ("effect", "effect_low", "p_adjusted"):
        assert found[name].tolist() == approx(expected[name].tolist())


def test_probabilities_come_from_the_risk_model_and_new_subjects_validate_it():
    table, new = cohort_table(people=1500, visits=1), cohort_table(1, people=4000, visits=1)
    names = ["age", "net", "blood"]
    miner = RuleMiner(permutations=19).fit(table[names], table.sick, cohorts=table.site)
    risk = pd.Series(miner.predict_proba(new[names], cohorts=new.site)[:, 1])
    assert risk.nunique() == 4
    observed = new.sick.groupby(risk).mean()
    assert observed.tolist() == approx(observed.index.tolist(), abs=0.07)
    found = miner.validate(new[names], new.sick, cohorts=new.site).iloc[0]
    assert (found.method, found.validated, found.supported) == ("held_out", True, [True, True])
    assert found.risk == approx(new.sick[miner.predict(new[names]) == 1].mean())


def test_other_outcomes_and_directions_are_predicted():
    table = outcome_table("continuous")
    X, inside = table[["age", "net"]], (table.age <= 20) & (table.net == "no")
    miner = RuleMiner(outcome_type="continuous", direction="low", permutations=0).fit(
        X, -table.sick
    )
    assert miner.predict(X)[inside].mean() == approx(-table.sick[inside].mean(), rel=0.05)
    assert miner.score(X, -table.sick) > 0.1 and not hasattr(miner, "predict_proba")

    X, y = cohort_xy()
    spared = RuleMiner(direction="low", positive=0, permutations=0).fit(X, y)
    assert (spared.predict(X) == y).mean() > 0.85


def test_the_miner_refuses_a_leak_unless_it_is_allowed():
    X, y = cohort_xy()
    X = X.assign(hours=X.dose.where(y == 1))
    with pytest.raises(ValueError, match=r"'hours' gives away .* name it in allow"):
        RuleMiner().fit(X, y)
    assert RuleMiner(allow=["hours"], permutations=0).fit(X, y).rules_


@pytest.mark.parametrize(
    ("settings", "design", "message"),
    [
        ({"outcome_type": "survival"}, {}, "survival needs time"),
        ({"outcome_type": "count"}, {"time": np.r_[1, -1, np.ones(1198)]}, "data row 2"),
        ({}, {"weights": np.full(1200, np.nan)}, "weights contains NaN"),
        ({}, {"covariates": ["Age"]}, "Did you mean 'age'"),
        ({"outcome_type": "rate"}, {}, "outcome_type"),
    ],
)
def test_faulty_designs(settings, design, message):
    with pytest.raises(ValueError, match=message):
        RuleMiner(**settings).fit(*cohort_xy(), **design)


def test_the_event_is_the_rarer_of_two_named_classes():
    X, y = cohort_xy()
    named = RuleMiner(permutations=0).fit(X, y.map({1: "died", 0: "survived"}))
    assert named.positive_ == "died"
    assert ((named.predict(X) == "died") == RuleMiner(permutations=0).fit(X, y).predict(X)).all()
    assert RuleMiner(permutations=0, positive=0).fit(X, y).rules_[0].purity > 0.9


@pytest.mark.parametrize(
    ("values", "text"),
    [
        (pd.array([True, False, None], "boolean"), "a [b] = True"),
        (pd.array([7, 3, None], "Int64"), "a [b] = 7"),
        (np.array([0.1, 0.3, np.nan], "float32"), "a [b] = 0.1"),
        (pd.Categorical([2, 1, 3]), "a [b] = 2"),
        (pd.Categorical(["z", "b", "m"], ["z", "m", "b"], ordered=True), "a [b] = z"),
        (np.array(["None", 4, None], object), None),
        (pd.to_datetime(["2021-03-14", "2020-01-01", None]), "a [b] = 2021-03-14"),
    ],
)
def test_a_single_column_of_any_type(values, text):
    X = pd.DataFrame({"a [b]": values}).iloc[np.arange(300) % 3]
    first = np.arange(300) % 3 == 0
    y = np.random.default_rng(0).random(300) < np.where(first, 0.8, 0.1)
    if text is None:
        with pytest.raises(ValueError, match="row 1 has 'None'"):
            RuleMiner().fit(X, y)
    else:
        miner = RuleMiner(permutations=19).fit(X, y)
        assert str(miner.rules_[0].rule) == text
        assert miner.predict(X).tolist() == first.tolist()


def test_unseen_levels_and_missing_values_meet_no_condition():
    miner = RuleMiner(max_variables=2, max_rules=1, permutations=0).fit(*cohort_xy())
    new = pd.DataFrame({"hb": ["AA", "SS", None, "AA"], "age": [2, 2, 2, np.nan]})
    assert miner.predict(new).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("estimator", [RuleMiner, *PANEL_ESTIMATORS])
def test_input_is_left_alone_and_matched_by_name(estimator):
    X, y = cohort_xy() if estimator is RuleMiner else panel_xy(raw=True)
    X.iloc[::9, 0] = np.nan
    before = X.copy(), y.copy()
    fitted = estimator().fit(X, y)
    answer = getattr(fitted, "predict", None) or fitted.transform
    np.testing.assert_array_equal(answer(X.iloc[:, ::-1].assign(more=1)), answer(X))
    pd.testing.assert_frame_equal(X, before[0])
    pd.testing.assert_series_equal(y, before[1])
    with pytest.raises(ValueError, match="X has no column"):
        answer(X.rename(columns=str.upper))


def test_pipelines_and_cross_validation():
    X, y = cohort_xy()
    person = cohort().person
    by_person = {"cv": GroupKFold(3), "groups": person, "scoring": "roc_auc"}
    miner = RuleMiner(permutations=19)
    assert cross_val_score(miner, X, y, params={"subjects": person}, **by_person).min() > 0.7
    pipeline = make_pipeline(miner, LogisticRegression())
    assert cross_val_score(pipeline, X, y, **by_person).min() > 0.7

    X, y = panel_xy(raw=True)
    for steps in (
        (AntigenSelector(), RelationalClassifier(method="all-pairs")),
        (AntigenSelector(select=6), CodeEncoder(select=6), LogisticRegression(max_iter=2000)),
    ):
        pipeline = make_pipeline(*steps).set_output(transform="pandas")
        assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.55


def test_selection_and_codes_are_those_of_the_commands(project):
    X, y = panel_xy(raw=True)
    panel(raw=True).to_csv(project.folder / "t.csv", index=False)
    data = {"path": "t.csv", "outcome": "group", "subject": None}
    config = project.configure(data=data, antigens={"permutations": 0, "resamples": 0})
    project.run("select-antigens", config)
    project.run("encode", config)
    selector, result = AntigenSelector().fit(X, y), project.result("antigens.json")
    assert selector.antigens_ == result["selected"]
    assert dict(zip(X, selector.scores_, strict=True)) == result["scores"]
    codes = CodeEncoder().set_output(transform="pandas").fit_transform(X, y)
    expected = pd.read_csv(project.folder / "results/study/codes.csv")
    pd.testing.assert_frame_equal(codes, expected[list(codes)])


def test_a_panel_s_covariates_are_checked_as_in_the_commands():
    X, y = panel_xy()
    names = pd.DataFrame({"name": [f"P{i}" for i in range(len(X))]})
    config = {"data": {"outcome": "group", "subject": None, "adjust": "name"}}
    with pytest.raises(ValueError, match=r"'name' .* identifier"):
        analyse("select-antigens", panel().join(names), config)
    with pytest.raises(ValueError, match=r"'name' .* identifier"):
        AntigenSelector().fit(X, y, covariates=names)


def test_given_codes_and_cutoffs():
    X = pd.DataFrame({"a": [5.0, 20, 30], "b": ["pos", "neg", "pos"]})
    encoder = CodeEncoder(
        codes={"ab": ["a", "b"], "ba": ["b", "a"]}, cutoff={"method": "values", "values": 10}
    )
    assert encoder.fit_transform(X, [0, 1, 1]).tolist() == [[1, 2], [2, 1], [3, 3]]


def test_scores_of_0_1_2_and_a_stray_code_among_calls():
    X, y = panel_xy()
    scored = X * (1 + (np.arange(150) % 2))[:, None]
    assert AntigenSelector().fit(scored, y).antigens_ == AntigenSelector().fit(X, y).antigens_
    X.iloc[0, 0] = 2
    with pytest.raises(ValueError, match="holds 0 and 1, but also 2"):
        AntigenSelector().fit(X, y)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (RuleMiner(max_variables=0), "max_variables: '0' is not allowed"),
        (RuleMiner(categorical=["ag1"]), "Did you mean 'ag 1'"),
        (RelationalClassifier(method="pairs"), "no classifier is named 'pairs'"),
        (AntigenSelector(select=["ag 11"]), "no antigen is named 'ag 11'"),
    ],
)
def test_faulty_parameters(estimator, message):
    X, y = panel_xy()
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y == "mild")


def test_a_classifier_on_two_cores_gives_blas_no_threads_of_its_own(monkeypatch):
    X, y = panel_xy()
    model = RelationalClassifier(method="all-pairs").fit(X, y)
    alone, threads, scores = model.predict(X), set(), AllPairs._scores

    def watched(self, features):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return scores(self, features)

    monkeypatch.setattr(AllPairs, "_scores", watched)
    with threadpool_limits(2):
        assert (model.set_params(n_jobs=2).predict(X) == alone).all()
    assert threads == {1}
