import numpy as np
import pytest

from relspace_cli.config.loading import load_config
from relspace_cli.tables.clues import sentinels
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
    project.run("validate-rules", "study.yaml")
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
