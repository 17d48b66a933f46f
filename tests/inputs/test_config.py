"""Reading a config, and what is said when it is wrong."""

import pytest

from relspace_cli.config.data import DataConfig, SplitConfig
from relspace_cli.config.loading import load_config
from relspace_cli.errors import UserError
from relspace_cli.tables.roles import load_study

BASE = "data:\n  path: t.csv\n  outcome: décès\n  subject: null\n"


@pytest.fixture
def read(tmp_path):
    def config(content, *overrides):
        path = tmp_path / "c.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(path, overrides)

    return config


@pytest.mark.parametrize(
    "content",
    [
        BASE.encode("cp1252"),
        BASE.encode("utf-16"),
        BASE.encode("utf-8-sig"),
        BASE.replace("\n", "\r\n"),
        BASE.replace("é", "e\u0301"),
        "---\n" + BASE + "rules:\n",
    ],
)
def test_a_config_saved_another_way(read, content):
    assert read(content) == read(BASE)


def test_values_stay_as_they_were_written(read):
    data = read(BASE + "  missing: [NO, null, 010, 1.10, 1:30, off]\n").data
    assert data.missing == ("NO", "null", "010", "1.10", "1:30", "off")


def test_the_level_no_matches_itself(read, tmp_path):
    (tmp_path / "t.csv").write_bytes("country,décès\nNO,1\nSE,0\nNO,0\n".encode())
    data = read(BASE + "  where: [{variable: country, levels: [NO]}]\n").data
    assert load_study(data, tmp_path).used.tolist() == [True, False, True]


def test_overrides(read):
    config = read(BASE, "rules.min_size=40", "data.exclude=[a, b]", "rules.max_rules=null")
    assert (config.rules.min_size, config.data.exclude) == (40, ("a", "b"))
    assert config.rules.max_rules is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data is required"),
        ("- a\n- b\n", "this is not a config"),
        ("data:\n  path: t.csv\n  outcome: y\n", "data.subject is required.* write null"),
        (BASE + "  exlude: [a]\n", "data: unknown key 'exlude'. Did you mean 'exclude'"),
        (BASE + "  outcome: z\n", "line 5 repeats the key 'outcome'"),
        (BASE + "\tcohort: z\n", "line 5 is not valid YAML"),
        (BASE + "seed: many\n", "seed: 'many' is not allowed"),
        (BASE + "split: {validation_fraction: 1}\n", "validation_fraction: '1' .* not including 1"),
        (BASE + "  where: [{variable: a}]\n", r"data.where\[1\]: .* exactly one of"),
        (BASE + "  where: [{variable: a, min: 5, max: 1}]\n", "min 5 is above max 1"),
        (BASE + "  decimal: comma\n", "data.decimal: 'comma' is not allowed"),
        (BASE + "#" * 1_000_000, "larger than the limit of 1 MB"),
        (BASE + "seed: &a [*a]\n", "not a YAML config"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
            "more than the limit of 200,000 values",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_faulty_configs(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_fault_exits_2_and_names_the_file(project):
    (project.folder / "t.csv").write_text("age,died\n1,0\n2,1\n")
    config = project.configure(data={"path": "t.csv", "outcome": "Died", "subject": None})
    assert project.run("mine-rules", config, code=2).stderr == (
        "Error: study.yaml: data.outcome: t.csv has no column 'Died'. Did you mean 'died'?\n"
    )
    assert not (project.folder / "results").exists()


@pytest.mark.parametrize("section", [DataConfig, SplitConfig])
def test_every_key_is_described(section):
    assert all(field.description for field in section.model_fields.values())
