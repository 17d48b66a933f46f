"""Columns that name people, and rows that are copies."""

import numpy as np
import pandas as pd
import pytest

from relspace_cli.errors import UserError
from relspace_cli.study.checks import check_variables

ROW = np.arange(600)


def study_of(load, table, **data):
    return load(table.to_csv(index=False), **data)


def visits(**columns):
    """200 people, seen three times each."""
    rng = np.random.default_rng(0)
    table = {"person": ROW // 3, "z": rng.normal(size=600), "y": rng.integers(2, size=600)}
    return pd.DataFrame({**table, **columns})


def texts(numbers):
    return [f"Secret {number}" for number in numbers]


@pytest.mark.parametrize(
    ("name", "values", "data"),
    [
        ("x", texts((ROW // 3).clip(1)), {}),  # two people share a name
        ("x", texts(np.where(ROW % 50, ROW // 3, 1000 + ROW)), {}),  # some names are mistyped
        ("x", np.where(ROW < 45, texts(ROW // 3), ""), {}),  # known for a few
        ("x", texts(ROW // 12), {}),  # households of four
        ("x", ROW // 12, {"categorical": "x"}),
        ("x", texts(ROW // 60), {"cluster": "area"}),
        ("surname", texts(ROW // 3 % 8), {}),
        ("village", ROW // 15, {}),
        ("card_no", 7 * (ROW // 3).clip(2), {}),
    ],
)
def test_what_all_but_identifies_is_refused_without_being_quoted(load, name, values, data):
    extra = {"area": ROW // 60} if "cluster" in data else {}
    study = study_of(load, visits(**{name: values}, **extra), subject="person", **data)
    with pytest.raises(UserError, match=f"'{name}' is an identifier") as caught:
        check_variables(study)
    assert "Secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", np.random.default_rng(1).integers(90, size=200).repeat(3)),
        ("height", np.random.default_rng(1).normal(160, 9, 200).repeat(3)),
        ("district", texts(ROW // 30)),
        ("drug_name", texts(ROW % 12)),
        ("diagnosis", texts(np.random.default_rng(1).zipf(1.6, 200).repeat(3))),
        ("family", np.random.default_rng(1).geometric(0.2, 200).repeat(3)),  # its size
    ],
)
def test_facts_about_people_are_variables(load, name, values):
    study = study_of(load, visits(**{name: values}), subject="person")
    check_variables(study)
    assert name in study.variables


def test_a_name_is_no_covariate(load):
    with pytest.raises(UserError, match=r"data\.adjust: column 'x' is an identifier"):
        study_of(load, visits(x=texts(ROW // 3)), subject="person", adjust="x")


def test_no_name_reaches_the_results_of_a_written_rule(project):
    table = visits(who=texts((ROW // 3).clip(1)))
    table["y"] = (table.person % 4 == 0) | (table.z > 1)
    table.to_csv(project.folder / "t.csv", index=False)
    config = project.configure(
        data={"path": "t.csv", "outcome": "y", "subject": "person"},
        validate={"rules": [{"conditions": [{"variable": "z", "min": 0.5}]}], "resamples": 0},
    )
    done = project.run("validate-rules", config)
    assert "identifiers, and so no variables: 'who'" in done.stderr
    written = [path for path in (project.folder / "results").rglob("*") if path.is_file()]
    assert written and not any(b"Secret" in path.read_bytes() for path in written)


def measured(rows=300, risk=0.4, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).round(2), columns=list("abc"))
    return table.assign(y=(rng.random(rows) < risk) * 1)


def discrete(rows, columns, seed):
    """Correlated columns of few values, and an outcome that mostly follows them."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(rows, 1)) + rng.normal(0, rng.uniform(0.2, 2), (rows, columns + 1))
    table = pd.DataFrame(np.digitize(latent[:, 1:], [-0.5, 1])).add_prefix("x")
    return table.assign(y=(latent[:, 0] > rng.uniform(0, 2)) * 1)


@pytest.mark.parametrize(
    "copied",
    [
        pd.concat([measured()] * 3),
        pd.concat([measured(), measured()[:60]]),
        pd.concat([measured(900, 0.03), measured(900, 0.03).query("y == 1")]),
        pd.concat([discrete(300, 3, 0)] * 2),
    ],
)
def test_copies_are_refused_unless_they_are_one_persons(load, copied):
    with pytest.raises(UserError, match=r"rows repeat another row .* as row \d+ does row \d+"):
        study_of(load, copied)
    with pytest.raises(UserError, match="rows repeat another row"):
        study_of(load, copied.assign(id=range(len(copied))), subject="id")
    assert study_of(load, copied.assign(id=copied.index), subject="id").used.all()


def test_a_few_copies_are_pointed_out(load, caplog):
    assert len(study_of(load, pd.concat([measured(900), measured(900)[:15]]))) == 915
    assert "15 of 915 rows repeat" in caplog.text


@pytest.mark.parametrize("columns", [1, 3, 6, 12])
@pytest.mark.parametrize("rows", [40, 300, 3000])
def test_rows_that_coincide_by_chance_are_no_copies(load, caplog, rows, columns):
    for seed in range(3):
        assert study_of(load, discrete(rows, columns, seed)).used.all()
    assert "repeat" not in caplog.text


def test_neighbours_may_share_every_variable(load, caplog):
    table = measured(100).loc[np.arange(600) // 6].assign(y=measured(600).y.to_numpy())
    assert study_of(load, table).used.all() and "repeat" not in caplog.text


@pytest.mark.parametrize("condition", [{"levels": "nobody"}, {"min": 3}])
def test_a_faulty_filter_on_names_lists_none(load, condition):
    with pytest.raises(UserError, match=r"data\.where") as caught:
        study_of(load, visits(x=texts(ROW // 3)), where=[{"variable": "x", **condition}])
    assert "Secret" not in str(caught.value)
