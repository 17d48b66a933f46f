import resource
import signal
import subprocess
import sys

import pytest

from tests.runtime.conftest import wait_for, wait_for_task

RESULTS = "results/study"


@pytest.mark.parametrize(
    ("number", "objective"),
    [(signal.SIGINT, "z"), (signal.SIGTERM, "likelihood"), (signal.SIGKILL, "likelihood")],
)
def test_resuming_gives_the_uninterrupted_result(project, cohort, start, number, objective):
    config = cohort(objective=objective, permutations=99, max_variables=3)
    folder = project.folder / RESULTS
    project.run("mine-rules", config)
    finished = (folder / "rules.json").read_bytes()

    process = start("relspace_cli", "mine-rules", config, "--jobs", 1, stderr=subprocess.PIPE)
    wait_for_task(process, "Shuffling", folder / ".mine-rules.checkpoint")
    process.send_signal(number)
    assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
    assert (folder / "rules.json").read_bytes() == finished
    if number != signal.SIGKILL:
        partial = project.result("rules.partial.json")
        assert partial["rules"] or objective == "likelihood"  # which lists only tested rules
        assert not partial["complete"]

    other = project.run("mine-rules", config, "--resume", "--seed", 1, "--out", RESULTS, code=2)
    assert "other settings" in other.stderr
    (folder / "rules.json").unlink()
    assert "Resuming after" in project.run("mine-rules", config, "--resume").stderr
    assert (folder / "rules.json").read_bytes() == finished
    assert not [*folder.glob("*.partial.json"), *folder.glob(".*.checkpoint")]


def test_an_interrupted_proof_has_a_true_bound_and_resumes(project, cohort, start):
    config = cohort(
        search="exact", objective="z", max_rules=1, max_variables=3, bins=32, permutations=0
    )
    project.run("mine-rules", config)
    finished = project.result("rules.json")

    process = start("relspace_cli", "mine-rules", config, "--jobs", 1, stderr=subprocess.PIPE)
    assert any("Proving rule 1" in line for line in process.stderr)
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    stopped = project.result("rules.partial.json")["certificate"]
    assert not stopped["optimal"]
    assert stopped["best"] <= finished["certificate"]["best"] <= stopped["upper_bound"]
    project.run("mine-rules", config, "--resume")
    assert project.result("rules.json") == finished


def test_a_second_run_in_one_folder_is_refused(project, cohort, start):
    config = cohort(permutations=100_000)
    process = start("relspace_cli", "mine-rules", config, "--jobs", 1)
    wait_for((project.folder / RESULTS / ".mine-rules.checkpoint").exists, process)
    assert "already running" in project.run("mine-rules", config, code=2).stderr
    assert process.poll() is None


@pytest.mark.parametrize("room", [1000, 200_000])  # fails the checkpoint, or split.csv
def test_a_full_disk_leaves_earlier_results_whole(project, cohort, room):
    config, folder = cohort(permutations=0), project.folder / RESULTS
    project.run("mine-rules", config)
    before = {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "relspace_cli",
            "mine-rules",
            config,
            "--seed",
            "1",
            "--out",
            folder,
        ],
        cwd=project.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 2
    assert "cannot write there" in done.stderr
    assert {path.name: path.read_bytes() for path in folder.glob("[!.]*")} == before
    assert not list(folder.glob(".*.csv.*"))


@pytest.mark.parametrize(
    "relational",
    [{"search": "exhaustive", "folds": 0, "max_antigens": 6}, {"permutations": 79, "folds": 5}],
)
def test_a_code_search_keeps_its_best_and_resumes(project, panel, start, relational):
    config = panel(**relational)
    project.run("search-codes", config)
    finished = project.result("code-search.json")

    process = start("relspace_cli", "search-codes", config, "--jobs", 1, stderr=subprocess.PIPE)
    stage = "Shuffl" if relational["folds"] else "Scoring"
    wait_for_task(process, stage, project.folder / RESULTS / ".search-codes.checkpoint")
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    partial = project.result("code-search.partial.json")
    assert partial["codes"].keys() == finished["codes"].keys()
    assert partial["paper_protocol_accuracy"] <= finished["paper_protocol_accuracy"]
    assert "Resuming after" in project.run("search-codes", config, "--resume").stderr
    assert project.result("code-search.json") == finished
