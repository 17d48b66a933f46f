from dataclasses import replace

import numpy as np
import pytest

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.rounding import shortest
from relspace_cli.rules.search.axes import make_axes
from relspace_cli.rules.search.hypercube import hypercube, quick_search
from relspace_cli.rules.search.layout import SWEPT_AXES, Layout, bitsets_of, count_rows
from relspace_cli.rules.search.minimizing import greedy_cover
from relspace_cli.rules.search.objective import FEASIBLE
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, spans_every_value
from tests.rules.naive import best_value, make_study, random_study, with_events
from tests.rules.test_exact import random_settings


def quick(**settings):
    return RulesConfig(
        **{"objective": "z", "permutations": 0, "min_lift": 1, "min_size": 20} | settings
    )


@pytest.mark.parametrize("seed", range(10))
def test_bitsets_select_the_same_rows_as_comparisons(seed):
    rng = np.random.default_rng(seed)
    study, events = random_study(rng, 700, variables=6, values=200)
    layout = Layout(make_axes(study.variables, RulesConfig(missingness=True)), study.subjects)
    among = rng.random(700) < 0.8
    grid = layout.grid(events, among)
    boxes = np.full((50, 2, 4), -1)
    for box in boxes:
        for slot, number in zip(box, rng.choice(len(layout.axes), 2), strict=True):
            axis = layout.axes[number]
            count = min(axis.positions, rng.integers(1, 4)) if axis.nominal else 2
            picks = rng.choice(axis.positions + (not axis.nominal), count, replace=False)
            slot[: 1 + count] = number, *sorted(picks)
    inside = np.array([layout.rows_of(box) & among for box in boxes])
    found, sizes = count_rows(grid, bitsets_of(grid, boxes))
    assert sizes.tolist() == inside.sum(1).tolist()
    assert found.tolist() == (inside & events).sum(1).tolist()


@pytest.mark.parametrize("seed", range(8))
def test_sweeping_a_wide_table_finds_the_same_boxes_as_its_bitsets(seed, monkeypatch):
    monkeypatch.setattr("relspace_cli.rules.search.layout.SWEPT_BYTES", 0)
    rng = np.random.default_rng(seed)
    study, events = random_study(rng, 600, variables=SWEPT_AXES + 10, values=60)
    many = Column("many", "nominal", rng.integers(30, size=600) * 1.0, tuple(map(str, range(30))))
    study.variables["many"] = many  # more levels than a sweep counts
    events |= many.values == 27
    settings = quick(missingness=bool(seed % 2), objective=("z", "lift")[seed // 4], min_size=10)
    layout, search = prepare(with_events(study, events), settings, seed)
    grid = layout.grid(events, rng.random(600) < 0.9)
    assert grid.bins.size
    swept, plain = (
        quick_search(replace(search, grid=each))
        for each in (grid, grid._replace(bins=np.empty((0, 0), np.uint8)))
    )
    assert swept.scores.tolist() == plain.scores.tolist()
    assert (swept.boxes == plain.boxes).all()


@pytest.mark.parametrize("seed", range(40))
def test_one_variable_step_is_exact(seed):
    rng = np.random.default_rng(seed)
    study, events = random_study(rng, 300, variables=1, values=60)
    settings = random_settings(rng, study, search="hypercube", min_subjects=1, require=[])
    rules = mine(with_events(study, events), settings, seed, Runner()).rules
    found = getattr(rules[0], settings.objective) if rules else None
    assert found == pytest.approx(best_value(study, events, settings))


@pytest.mark.parametrize("seed", range(40))
def test_rules_keep_to_the_language(seed):
    rng = np.random.default_rng(100 + seed)
    study, events = random_study(rng, 200, variables=5, values=25)
    settings = random_settings(rng, study, search="hypercube", max_rules=15, min_added_z=None)
    rules = mine(with_events(study, events), settings, seed, Runner()).rules
    for mined in rules:
        conditions = {condition.variable: condition for condition in mined.rule.conditions}
        assert len(conditions) == len(mined.rule.conditions) <= settings.max_variables
        assert set(settings.require) <= conditions.keys()
        assert mined.size >= settings.min_size
        assert mined.lift >= settings.min_lift - 1e-9
        assert mined.subjects >= settings.min_subjects
        for name, condition in conditions.items():
            column = study.variables[name]
            assert not spans_every_value(condition, column)
            assert condition.missing is None or settings.missingness
            assert column.kind != "nominal" or len(condition.levels) <= settings.max_levels
            side, ends = settings.one_sided.get(name), (condition.min, condition.max)
            assert side is None or None in {"high": ends[1:], "low": ends[:1], "either": ends}[side]
            if step := settings.steps.get(name):
                assert all(round(end / step, 9) % 1 == 0 for end in ends if end is not None)
            others = Rule(tuple(x for x in conditions.values() if x is not condition))
            if others.conditions and name not in settings.require:
                assert others.rows(study.variables).sum() > mined.size  # it is not idle
    assert len({mined.rule.rows(study.variables).tobytes() for mined in rules}) == len(rules)
    values = [getattr(mined, settings.objective) for mined in rules]
    assert np.all(np.diff(values) <= 1e-9)


@pytest.mark.parametrize("seed", range(15))
def test_scores_are_those_of_the_boxes(seed):
    rng = np.random.default_rng(200 + seed)
    study, events = random_study(rng, 400, variables=6, values=80)
    layout, search = prepare(
        with_events(study, events), random_settings(rng, study, min_lift=1), seed
    )
    pool, complete = hypercube(search, Runner(), lambda: False)
    assert complete
    for box, score in zip(*(part[pool.scores > FEASIBLE] for part in pool), strict=True):
        inside = layout.rows_of(box)
        value = search.objective.value(events[inside].sum(), inside.sum())
        assert search.objective.value_of_score(score) == pytest.approx(value)


def test_finds_a_box_whose_variables_have_no_marginal_effect():
    rng = np.random.default_rng(0)
    values = rng.integers(10, size=(12, 4000)) * 1.0
    study = make_study([Column(f"x{i}", "numeric", row) for i, row in enumerate(values)])
    events = rng.random(4000) < np.where((values[3] < 5) == (values[8] < 5), 0.4, 0.1)
    rules = mine(with_events(study, events), quick(max_variables=2), 0, Runner()).rules
    assert {str(x.rule) for x in rules} == {"x3 <= 4 and x8 <= 4", "x3 >= 5 and x8 >= 5"}


def test_long_decimals_print_bounds_that_select_the_same_rows():
    x = np.linspace(0.001, 0.004, 300) + 1e-13
    events = (x > 0.00213) & (x < 0.00291)
    study = make_study([Column("x", "numeric", x)])
    (mined,) = mine(with_events(study, events), quick(), 0, Runner()).rules
    low, _, _, _, high = str(mined.rule).split()
    assert ((x >= float(low)) & (x <= float(high))).tolist() == events.tolist()
    assert max(len(low), len(high)) <= len("0.00213")


@pytest.mark.parametrize(
    ("excluded", "included", "bound"),
    [
        (88, 103, 100),
        (-1, 3, 0),
        (4, 5, 5),
        (0.1, 0.3, 0.3),
        (-2.5, -2.26, -2.3),
        (1e-9, 3e-9, 3e-9),
    ],
)
def test_shortest(excluded, included, bound):
    assert shortest(excluded, included) == bound


def test_being_measured_is_a_condition_only_when_allowed():
    rng = np.random.default_rng(1)
    events = rng.random(400) < 0.3
    measured = rng.random(400) < np.where(events, 0.9, 0.2)
    study = make_study(
        [Column("test", "numeric", np.where(measured, 5.0 + rng.integers(2, size=400), np.nan))]
    )
    texts = [
        str(mine(with_events(study, events), quick(missingness=allowed), 0, Runner()).rules[0].rule)
        for allowed in (True, False)
    ]
    assert texts[0] == "test was measured"
    assert texts[1] in ("test = 5", "test = 6")


def test_greedy_cover_takes_the_largest_gain_until_nothing_is_left():
    held = np.array([[1, 1, 0, 0, 0, 0], [0, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0]], dtype=bool)
    assert greedy_cover(held) == [1, 2]


def test_p_search_tells_an_effect_from_noise():
    rng = np.random.default_rng(3)
    values = rng.normal(size=(5, 600))
    study = make_study([Column(f"x{i}", "numeric", row) for i, row in enumerate(values)])

    def p_search(risk):
        events = rng.random(600) < risk
        return (
            mine(with_events(study, events), quick(permutations=19), 0, Runner()).rules[0].p_search
        )

    assert p_search(np.where(values[0] > 1, 0.7, 0.2)) == 0.05
    assert np.median([p_search(0.25) for _ in range(5)]) > 0.15
