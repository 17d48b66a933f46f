"""relspace replaces or deletes only the files that it wrote."""

import shutil
from pathlib import Path

import pytest

from relspace_cli.errors import UserError
from relspace_cli.results.folder import publish
from relspace_cli.results.ownership import Ledger
from tests.runtime.conftest import COHORT

RELEASE = Path(__file__).parents[1] / "report" / "release-0.2.0"
PANEL = COHORT.with_name("synthetic-panel.csv")
MINE = b"name,dose\nmine,1\n"


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def refused(project, *arguments):
    """The message of a command that must change nothing, and start no work."""
    before = visible(project.folder)
    message = project.run(*arguments, code=2).stderr
    assert visible(project.folder) == before
    assert not list(project.folder.glob(".*.checkpoint"))
    return message


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("mine-rules", "rules.csv"),
        ("mine-rules", "frontier.csv"),  # only the exact search writes it; the others deleted it
        ("screen-variables", "report.html"),
        ("run", "forest-R7.png"),  # of the last step
    ],
)
def test_a_file_in_the_way_is_refused_before_the_work(project, cohort, command, name):
    (project.folder / name).write_bytes(MINE)
    assert f"would replace '{name}'" in refused(project, command, cohort(), "--out", ".")


def test_an_input_is_never_replaced(project):
    shutil.copy(PANEL, project.folder / "antigens.csv")
    data = {"path": "antigens.csv", "outcome": "group", "subject": "subject"}
    config = project.configure(data=data)
    assert "reads that file" in refused(project, "select-antigens", config, "--out", ".")

    publish(project.folder / "own", {"codes.csv": PANEL.read_bytes()})
    (project.folder / "link.csv").symlink_to("own/codes.csv")
    config = project.configure(data=data | {"path": "link.csv"})
    assert "reads that file" in refused(project, "encode", config, "--out", "own")


def test_results_may_lie_among_the_users_files_until_one_is_edited(project, panel):
    (project.folder / "notes.csv").write_bytes(MINE)
    config = panel()
    project.run("encode", config, "--out", ".")
    project.run("encode", config, "--out", ".", "--set", "antigens.select=4")
    assert (project.folder / "notes.csv").read_bytes() == MINE
    with (project.folder / "codes.csv").open("a") as stream:
        stream.write("checked by hand\n")
    assert "'codes.csv'" in refused(project, "encode", config, "--out", ".")


def test_commands_at_once_keep_track_of_each_others_files(project, panel, start):
    config = panel()
    options = ("--set", "antigens.permutations=9", "--set", "antigens.resamples=2", "--out", "out")
    runs = [start("relspace_cli", x, config, *options) for x in ("encode", "select-antigens")]
    assert [run.wait() for run in runs] == [0, 0]
    written = visible(project.folder / "out")
    assert {"codes.csv", "antigens.csv", "report.html"} <= written.keys()
    assert all(map(Ledger(project.folder / "out").lists, written))


def test_a_file_that_appears_during_a_run_is_kept(tmp_path):
    publish(tmp_path, {"ours.csv": b"1", "stale.csv": b"1"})
    (tmp_path / "theirs.csv").write_bytes(MINE)
    with pytest.raises(UserError, match=r"theirs\.csv"):
        publish(tmp_path, {"ours.csv": b"2", "theirs.csv": b"2"})
    assert (tmp_path / "ours.csv").read_bytes() == b"1"
    publish(tmp_path, {"ours.csv": b"2", "stale.csv": None, "theirs.csv": None})
    assert visible(tmp_path) == {"ours.csv": b"2", "theirs.csv": MINE}


def test_files_stay_its_own_if_a_run_dies_between_two(tmp_path, monkeypatch):
    def die_at_second(path, target):
        if target.name == "b.csv":
            raise KeyboardInterrupt
        return path.rename(target)

    publish(tmp_path, {"a.csv": b"1", "b.csv": b"1"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die_at_second)
        publish(tmp_path, {"a.csv": b"2", "b.csv": b"2"})
    assert visible(tmp_path) == {"a.csv": b"2", "b.csv": b"1"}
    publish(tmp_path, {"a.csv": b"3", "b.csv": b"3"})
    assert set(visible(tmp_path).values()) == {b"3"}


@pytest.mark.parametrize("kind", ["rules", "panel"])
def test_a_folder_of_release_0_2_0_is_its_own_but_for_what_the_user_put_there(tmp_path, kind):
    folder = shutil.copytree(RELEASE / kind, tmp_path / kind)
    names = list(visible(folder))
    assert len(names) > 20
    assert not list(filter(Ledger(folder).is_users, names))
    tables = [name for name in names if name.endswith(".csv")]
    for name in tables:
        (folder / name).write_bytes(MINE)
    assert list(filter(Ledger(folder).is_users, names)) == tables


def test_a_command_runs_again_in_a_folder_of_release_0_2_0(project):
    shutil.copytree(RELEASE, project.folder, dirs_exist_ok=True)
    project.run("encode", "panel.yaml", "--out", "panel")
    assert Ledger(project.folder / "panel").lists("codes.csv")


def test_predict_replaces_only_its_own_answers(project):
    shutil.copytree(RELEASE, project.folder, dirs_exist_ok=True)
    command = ("predict", "rules/rules.json", "cohort.csv", "--out", ".")
    answers = project.folder / "predictions-cohort.csv"
    answers.write_bytes(MINE)
    assert "did not write" in refused(project, *command)
    answers.write_text("row,person,R1,any_rule,unknown\n1,7,0,0,0\n")  # as 0.2.0 wrote them
    project.run(*command)
    assert answers.read_text().count("\n") > 100


def test_force_replaces_only_what_init_and_simulate_wrote(project):
    for name in ("real.csv", "other.truth.json", "own.yaml"):
        (project.folder / name).write_bytes(MINE)
    for table in ("real.csv", "other.csv"):
        assert "did not write" in refused(project, "simulate", "panel", "--out", table, "--force")
    project.run("simulate", "panel", "--out", "a.csv")
    first = (project.folder / "a.csv").read_bytes()
    project.run("simulate", "panel", "--out", "a.csv", "--force", "--seed", 1)
    assert (project.folder / "a.csv").read_bytes() != first

    init = ("init", "a.csv", "--outcome", "group", "--force")
    assert "did not write" in refused(project, *init, "--out", "own.yaml")
    project.run(*init)
    project.run(*init)
