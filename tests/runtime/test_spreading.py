import threading

import numpy as np
import pandas as pd
import pytest

from relspace_cli.results.folder import columns_csv, csv_bytes
from relspace_cli.runtime.tasks import Runner
from relspace_cli.runtime.workers import on_threads
from relspace_cli.study import spreading
from relspace_cli.study.checks import refused_variables
from relspace_cli.study.leaks import find_leaks
from tests.evidence.tables import study_of


@pytest.mark.parametrize("may_fork", [False, True])
def test_checks_find_the_same_when_spread_over_the_cores(monkeypatch, may_fork):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("x")
    table = table.assign(sick=rng.integers(2, size=400), person=range(400), site="north")
    table = table.assign(row_id=range(400), after=table["sick"] * 9 + table["x0"])
    study = study_of(table)
    alone = refused_variables(study), find_leaks(study)
    assert [*alone[0], *(leak.variable for leak in alone[1])] == ["row_id", "after"]
    monkeypatch.setattr(spreading, "_CELLS_TO_SPREAD", 0)
    monkeypatch.setattr(spreading, "_CELLS_A_TASK", 3 * len(study))
    runner = Runner(2, may_fork=may_fork)
    assert (refused_variables(study, runner), find_leaks(study, (), runner)) == alone


def test_threads_raise_the_error_of_the_first_item_that_has_one():
    later_failed = threading.Event()

    def task(item):
        if item == 0:
            later_failed.wait(10)
        later_failed.set()
        raise ValueError(item)

    with pytest.raises(ValueError, match="0"):
        list(on_threads(task, range(2), lambda: False, 2))


def test_a_listing_is_written_as_any_other_table():
    columns = {"=row": range(4), "a": np.array([0.5, np.nan, 1, 1]), "b": ["=x", True, 1, None]}
    assert columns_csv(columns) == csv_bytes(list(columns), zip(*columns.values(), strict=True))
