import pytest

from relspace_cli.errors import UserError
from relspace_cli.runtime.checkpoints import Checkpoint
from relspace_cli.runtime.tasks import Interrupted, Runner


def scaled(shared, item):
    factor, calls = shared
    calls.append(item)
    return factor * item


def runner(folder, resume=True, identity=b"same"):
    return Runner(checkpoint=Checkpoint(folder / ".run.checkpoint", identity, resume))


def test_a_record_cut_at_any_byte_resumes_to_the_same_results(tmp_path):
    runner(tmp_path).map(scaled, (2, []), range(4))
    path = tmp_path / ".run.checkpoint"
    whole, repeated = path.read_bytes(), []
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        calls = []
        assert runner(tmp_path).map(scaled, (2, calls), range(4)) == [0, 2, 4, 6]
        assert path.read_bytes() == whole
        repeated.append(len(calls))
    assert set(repeated) == {0, 1, 2, 3, 4}


def test_later_stages_are_redone_when_an_earlier_one_gets_further(tmp_path):
    def run(most):
        calls, one = [], runner(tmp_path)
        first = list(one.stream(scaled, (1, calls), range(5), until=lambda: len(calls) >= most))
        return one.map(scaled, (sum(first), []), [1])

    assert [run(3), run(0), run(9), run(0)] == [[3], [3], [10], [10]]


def test_a_state_goes_on_from_its_snapshot(tmp_path):
    def count(one, stop_at):
        def advance(state):
            state.append(stop_at)
            one.signal = 2 * (len(state) == stop_at)
            return len(state) < 5

        return one.evolve([], advance)

    assert count(runner(tmp_path), 3) == [3, 3, 3]
    assert count(runner(tmp_path), 9) == [3, 3, 3, 9, 9]
    assert count(runner(tmp_path, resume=False), 9) == [9] * 5


def test_another_runs_checkpoint_is_refused_and_kept(tmp_path):
    runner(tmp_path).map(scaled, (2, []), range(4))
    before = (tmp_path / ".run.checkpoint").read_bytes()
    with pytest.raises(UserError, match="other data, other settings"):
        runner(tmp_path, identity=b"other")
    assert (tmp_path / ".run.checkpoint").read_bytes() == before


def test_no_task_starts_after_a_signal():
    calls = []
    with pytest.raises(Interrupted):
        Runner(signal=15).map(scaled, (1, calls), range(3))
    assert calls == []
