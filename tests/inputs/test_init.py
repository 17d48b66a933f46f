import numpy as np
import pandas as pd
import pyreadstat
import pytest

from relspace_cli.commands.init_view import config_text
from relspace_cli.config.loading import load_config
from relspace_cli.errors import UserError
from relspace_cli.study.checks import check_variables
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.tables.drafting.clues import sentinels
from relspace_cli.tables.drafting.draft import draft_config
from relspace_cli.tables.reading import read_table
from relspace_cli.tables.roles import load_study
from tests.inputs.conftest import cohort, panel


def init(project, table, *options, name="study.csv"):
    table.to_csv(project.folder / name, index=False)
    done = project.run("init", name, *options)
    return done, load_config(project.folder / "study.yaml").data


def line_of(done, column):
    return next(line for line in done.stdout.splitlines() if line.startswith(column))


def test_a_cohort_goes_from_init_to_validated_rules(project):
    table, row = cohort(), np.arange(1200)
    table = table.assign(
        **{"record": row + 1, "note: [a] #1": [f"seen {i}" for i in row]},
        village=np.where(row < 600, "Dielmo", "Ndiop"),
        ethnic_group=row % 7 % 4 + 1,
        age=table.age.fillna(999),
        crp=np.where(row == 17, "<0.5", (row % 50 / 4).astype(str)),
        status=table.attack.map({0: "well", 1: "ill"}),
    )
    done, data = init(project, table, "--outcome", "attack")
    assert (data.subject, data.cohort, data.positive) == ("person", "village", None)
    assert set(data.exclude) == {"record", "note: [a] #1", "crp", "status"}
    assert data.missing == {"age": ("999",)}
    assert "row 18 has '<0.5'" in done.stderr
    assert "3 levels" in line_of(done, "hb") and "numbers" in line_of(done, "dose")
    assert "codes" in line_of(done, "ethnic_group") and "999" in line_of(done, "age")
    assert all(len(line) <= 80 for line in done.stdout.splitlines())

    config = project.folder / "study.yaml"
    config.write_text(config.read_text().replace("# categorical", "categorical"))
    assert load_config(config).data.categorical == ("ethnic_group",)
    project.run("mine-rules", "study.yaml")
    project.run(
        "validate-rules", "study.yaml", "--set", "validate.detailed=0", "--out", "results/study"
    )
    best = project.result("validation.json")["rules"][0]
    assert best["validated"] and {"age", "hb"} <= {x["variable"] for x in best["conditions"]}


@pytest.mark.parametrize("raw", [False, True])
def test_a_panel_keeps_only_its_antigens(project, raw):
    table = panel(raw=raw)
    table.insert(0, "age", np.arange(150) % 60 + 0.5)
    table.insert(0, "sex", np.resize(["F", "M"], 150))
    done, data = init(project, table, "--outcome", "group")
    assert "a panel of 10 antigens" in done.stdout
    assert (data.subject, data.exclude) == (None, ("sex", "age"))
    project.run("encode", "study.yaml")


def test_the_event_is_guessed_unless_it_is_given(project):
    table = cohort(300).assign(attack=lambda t: t.attack.map({0: "survived", 1: "died"}))
    done, data = init(project, table, "--outcome", "attack")
    assert data.positive == ("died",) and "check data.positive" in done.stdout
    options = ("--outcome=attack", "--positive=survived", "--cohort=hb", "--force")
    done, data = init(project, table, *options)
    assert (data.positive, data.cohort) == (("survived",), "hb")


def test_the_path_is_relative_to_the_config(project):
    cohort(90).to_csv(project.folder / "my data.csv", index=False)
    project.run("init", "my data.csv", "--outcome", "attack", "--out", "configs/a.yaml")
    assert load_config(project.folder / "configs/a.yaml").data.path == "../my data.csv"


def test_nothing_is_overwritten_unasked(project):
    cohort(90).to_csv(project.folder / "study.csv", index=False)
    edited = "# Run:\n#   relspace run study.yaml\nseed: 7"
    (project.folder / "study.yaml").write_text(edited)
    assert "--force" in project.run("init", "study.csv", "--outcome=attack", code=2).stderr
    assert (project.folder / "study.yaml").read_text() == edited
    project.run("init", "study.csv", "--outcome=attack", "--out=study.csv", "--force", code=2)
    assert (project.folder / "study.csv").read_text().startswith("person,")
    done = project.run("init", "study.csv", "--outcome=atack", "--force", code=2)
    assert "Did you mean 'attack'?" in done.stderr
    assert (project.folder / "study.yaml").read_text() == edited


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 8, 9], (["8", "9"], True)),
        ([3.1, 12, 17.5, 99.9], (["99.9"], True)),
        ([-99, 0, 15, 40], (["-99"], True)),
        ([99.9], (["99.9"], True)),
        ([1, 2, 4, 8], (["8"], False)),
        ([-1, 0, 1], (["-1"], False)),
        ([0, 40, 95, 99], ([], False)),
        (list(range(10)), ([], False)),
        ([-9, -8.5, 0, 6], ([], False)),
    ],
)
def test_sentinels(values, expected):
    assert sentinels(np.array(values, float), np.full(len(values), 5)) == expected


def drafted(tmp_path, table, outcome="y", **given):
    """The `data` that init writes for a table, as it reads back, and the study that it gives."""
    table.to_csv(tmp_path / "t.csv", index=False)
    given = {"path": "t.csv", "outcome": outcome, **given}
    config = tmp_path / "t.yaml"
    config.write_text(
        config_text(draft_config(read_table(tmp_path / "t.csv"), given, None), config)
    )
    loaded = load_config(config)
    study = load_study(loaded.data, tmp_path)
    if loaded.analysis == "rules":
        check_variables(with_outcome(study, loaded.data).take(study.used))
    return loaded.data, study


def people(rows=600, **columns):
    rng = np.random.default_rng(1)
    table = {"age": rng.uniform(1, 60, rows).round(1), "y": (rng.random(rows) < 0.3) * 1}
    return pd.DataFrame(table).assign(**columns)


def test_init_names_the_analysis_and_ends_with_run(project):
    done, _ = init(project, cohort(90), "--outcome=attack")
    assert done.stdout.splitlines()[-1].strip() == "relspace run study.yaml"
    assert load_config(project.folder / "study.yaml").analysis == "rules"
    assert "P00" not in done.stdout


@pytest.mark.parametrize(
    ("villages", "roles", "excluded"),
    [(30, ("village", None), ("household",)), (3, ("household", "village"), ())],
)
def test_the_unit_above_the_person(tmp_path, villages, roles, excluded):
    row = np.arange(600)
    table = people(person=row // 2, household=row // 10, village=row // (600 // villages))
    data, study = drafted(tmp_path, table)
    assert (data.subject, data.cluster, data.cohort) == ("person", *roles)
    assert data.exclude == excluded and list(study.variables) == ["age"]


def test_years_of_school_are_no_cluster(tmp_path):
    years = np.where(np.arange(600) % 2, 12, np.arange(600) // 2 % 21)
    data, study = drafted(tmp_path, people(school=years))
    assert data.cluster is None and "school" in study.variables


def test_the_period_is_the_visit_and_not_a_date_that_few_rows_have(tmp_path):
    row = np.arange(600)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(row % 6 * 40, "D")
    table = people(person=row // 6, admitted=days.where(row % 3 == 0), visit_date=days)
    assert drafted(tmp_path, table)[0].period == ("visit_date",)
    assert drafted(tmp_path, table.assign(person=row))[0].period == "auto"


@pytest.mark.parametrize("of_survivors", [np.nan, 999])
@pytest.mark.parametrize("name", ["Timetodeathhrs", "v17"])
def test_a_time_to_death_is_left_out(tmp_path, name, of_survivors):
    table = people()
    table[name] = np.where(table.y, np.arange(600) % 97 + 1, of_survivors)
    data, _ = drafted(tmp_path, table)
    assert (data.outcome_type, data.exclude) == ("binary", (name,))


def test_kinds_of_outcome(tmp_path):
    rng = np.random.default_rng(2)
    days = rng.integers(0, 400, 600)

    def guess(table, outcome="y", **given):
        data, study = drafted(tmp_path, table, outcome, **given)
        assert data.time not in study.variables
        return data.outcome_type, data.time, data.positive

    assert guess(people(y=rng.poisson(2, 600), days_at_risk=days))[:2] == ("count", "days_at_risk")
    assert guess(people(y=rng.normal(11, 2, 600).round(1))) == ("continuous", None, None)
    assert guess(people(y=rng.integers(0, 10**5, 600)))[0] == "continuous"
    died = people(y=1 + (rng.random(600) < 0.7), time=days)
    assert guess(died) == ("survival", "time", ("2",))
    assert guess(died, outcome_type="binary")[:2] == ("binary", None)
    assert guess(people(stay=days + 1), time="stay")[:2] == ("survival", "stay")
    assert guess(people(person=np.arange(600) // 6, time=days))[0] == "binary"  # times of visits
    with pytest.raises(UserError, match="survival needs time"):
        guess(people(), outcome_type="survival")


def test_intervals_of_one_follow_up_give_the_time_to_the_first_event(tmp_path):
    first = np.arange(300) + 1
    table = people(
        id=np.arange(600) % 300, tstart=np.r_[first * 0, first], tstop=np.r_[first, first + 50]
    )
    data, study = drafted(tmp_path, table.rename(columns={"y": "status"}), "status")
    assert (data.time, data.exclude) == ("tstop", ("tstart",))
    assert study.used.tolist() == [True] * 300 + [False] * 300


def test_weights_and_matched_sets(tmp_path):
    row = np.arange(600)
    data, study = drafted(tmp_path, people(weight=row % 50 + 40.5, sampling_weight=row % 7 + 0.5))
    assert data.weight == "sampling_weight" and "weight" in study.variables
    assert drafted(tmp_path, people(y=(row % 3 == 0) * 1, stratum=row // 3))[0].matched == "stratum"
    assert drafted(tmp_path, people(stratum=row // 50))[0].matched is None


def test_the_plate_is_the_cohort_and_facts_are_no_antigens(tmp_path):
    row = np.arange(150)
    table = panel(raw=True).assign(
        plate=row // 50, animal=row % 30 + 1, tag=row % 15, days_since_infection=row * 7 % 90 * 3.5
    )
    data, study = drafted(tmp_path, table, "group")
    assert (data.subject, data.cohort) == ("animal", "plate")
    assert list(study.variables) == [f"ag {i}" for i in range(10)]


@pytest.mark.parametrize("names", [("analyte", "mfi"), ("antigen", "x"), ("what", "MFI")])
def test_a_long_table_is_recognised(tmp_path, names):
    wide = panel(raw=True).assign(person=np.arange(150) % 75, visit=np.arange(150) // 75)
    long = wide.melt(["person", "visit", "group"], var_name=names[0], value_name=names[1])
    data, study = drafted(tmp_path, long.assign(beads=np.arange(1500) % 47), "group")
    assert data.long.columns == ("person", "visit", *names)
    assert (data.subject, len(study), len(study.variables)) == ("person", 150, 10)


def test_variable_labels_and_labelled_sentinels_are_written(project):
    table = people(hb=np.where(np.arange(600) % 20, np.arange(600) % 60 + 90, 995))
    pyreadstat.write_dta(
        table,
        project.folder / "study.dta",
        column_labels={"hb": "Haemoglobin: g/L"},
        variable_value_labels={"hb": {995: "refused"}},
    )
    done = project.run("init", "study.dta", "--outcome=y")
    data = load_config(project.folder / "study.yaml").data
    assert (data.labels, data.missing) == ({"hb": "Haemoglobin: g/L"}, {"hb": ("995",)})
    assert "995 taken as missing" in " ".join(done.stdout.split())


def test_dates_that_stand_for_none(tmp_path):
    days = np.resize(["13/04/2021", "02/05/2021", "09/09/9999", "01/01/1900"], 600)
    data, study = drafted(tmp_path, people(onset=days))
    assert set(data.missing["onset"]) == {"09/09/9999", "1900-01-01"}
    assert study.variables["onset"].missing[:4].tolist() == [False, False, True, True]


def test_how_the_file_is_written_goes_into_the_config(project):
    text = "Łódź:2021:rok\n" + people(90, łódź=1).to_csv(index=False, sep=":")
    (project.folder / "study.csv").write_bytes(text.encode("cp1250"))
    options = ("--encoding=cp1250", "--delimiter=:", "--header-row=2")
    project.run("init", "study.csv", "--outcome=y", *options)
    data = load_config(project.folder / "study.yaml").data
    assert list(load_study(data, project.folder).variables) == ["age", "łódź"]
