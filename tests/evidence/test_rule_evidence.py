import numpy as np
import pytest
from pytest import approx
from sklearn.tree import DecisionTreeClassifier

from relspace_cli.config.conditions import Condition
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.paper import prepare
from relspace_cli.rules.sampling import capped
from relspace_cli.rules.validation.cards import distribution, rule_card
from relspace_cli.rules.validation.replication import refit
from relspace_cli.rules.validation.rivals import find_rivals
from relspace_cli.rules.validation.stability import Resampling, check_stability
from relspace_cli.rules.validation.tree import MIN_CHI2, grow_tree
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats.comparison import Sample, compare, lift_ratio
from relspace_cli.stats.heterogeneity import heterogeneity
from relspace_cli.study.effects import rule_effect
from relspace_cli.study.rule import Rule
from tests.evidence.tables import RULE, cohort_table, outcome_table, study_of


def test_card_matches_a_direct_count():
    table = cohort_table()
    card = rule_card(RULE, study_of(table))
    inside, wider = table.query("age <= 20 and net == 'no'"), table.query("net == 'no'")
    age = card.conditions[0]
    assert age.loss == approx((wider.sick.mean() - inside.sick.mean()) / table.sick.mean())
    assert age.size_gain == len(wider) - len(inside)
    assert age.coverage == approx(table.query("age <= 20").sick.sum() / table.sick.sum())
    assert card.residual_lift == approx(card.lift + age.loss + card.conditions[1].loss)
    events = inside.groupby("person").sick.sum()
    assert events.nlargest(card.subjects_with_half).sum() >= events.sum() / 2
    assert events.nlargest(card.subjects_with_half - 1).sum() < events.sum() / 2


@pytest.mark.parametrize(
    "condition",
    [
        Condition(variable="weight", min=45.5),
        Condition(variable="season", max=2),
        Condition(variable="ward", levels=("h7", "h31")),
        Condition(variable="weight", missing=False),
    ],
)
def test_distribution_accounts_for_every_row(condition):
    table = cohort_table()
    table["ward"] = "h" + (table.person % 40).astype(str)
    column = study_of(table).variables[condition.variable]
    bars = distribution(condition, column)
    assert sum(bars.rows) + bars.missing == len(table)
    assert sum(bars.meeting) == column.meets(condition).sum()
    assert set(condition.levels) <= set(bars.levels or ())


def test_tree_leaves_are_scikit_learns():
    table = cohort_table(people=600)[["person", "sick", "age", "season", "weight"]].assign(
        site="one"
    )
    table.loc[table.weight.isna() & (table.person % 2 == 0), "sick"] = 1
    table.loc[table.weight > 62, "sick"] = 1
    rows, values = study_of(table), table[["age", "season", "weight"]]
    alpha = 2 * rows.events.var() * MIN_CHI2 / len(table)
    model = DecisionTreeClassifier(max_depth=3, min_samples_leaf=50, ccp_alpha=alpha)
    leaf = model.fit(values, table.sick).apply(values)
    leaves = [node for node in grow_tree(rows, 3, 50) if node.leaf]
    assert any("missing" in str(node) for node in leaves)
    found = {tuple(np.flatnonzero(node.rows(rows.variables))) for node in leaves}
    assert found == {tuple(np.flatnonzero(leaf == number)) for number in np.unique(leaf)}


def rivals_of(rule, learning, held_out, objective="likelihood"):
    return find_rivals(
        {"W1": rule}, learning, held_out, RulesConfig(objective=objective), 0, Runner()
    )


def best_of_each_kind(rivals):
    kinds = (rivals.models, rivals.tree[1:], rivals.variants["W1"][1:])
    return [max((x.group for x in kind), key=lambda x: x.learning_z) for kind in kinds]


POOR = Rule((RULE.conditions[0], Condition(variable="season", max=1)))


def test_rivals_are_chosen_on_learning_rows_and_expose_a_poor_rule():
    learning, held_out = study_of(cohort_table(1)), study_of(cohort_table(2))
    rivals = rivals_of(POOR, learning, held_out, "z")
    swap = next(x for x in rivals.variants["W1"] if (x.dropped, x.added) == ("season", "net"))
    assert swap.group.held_out.comparison.lift == approx(rule_card(RULE, held_out).lift)
    assert all(group.beats_rule for group in best_of_each_kind(rivals))
    assert {x.method: sorted(x.factors)[-1] for x in rivals.models}["backward"] == "net = no"

    elsewhere = rivals_of(POOR, learning, study_of(cohort_table(3, effect=0)), "z")
    for group, before in zip(best_of_each_kind(elsewhere), best_of_each_kind(rivals), strict=True):
        assert group.text == before.text
        assert not group.beats_rule


@pytest.mark.parametrize("kind", ["count", "survival", "continuous", "matched"])
def test_the_rivals_of_any_outcome_find_the_planted_group(kind):
    learning, held_out = (study_of(outcome_table(kind, seed), kind) for seed in (1, 2))
    planted = RULE.rows(learning.variables).sum()
    for group in best_of_each_kind(rivals_of(POOR, learning, held_out)):
        assert "net = no" in group.text and "age <=" in group.text
        assert group.learning_size == approx(planted, rel=0.25)
        assert group.held_out.effect.measure == held_out.outcome.measure
        assert group.beats_rule


def test_rivals_follow_the_direction_and_are_not_scored_without_held_out_rows():
    table = cohort_table().assign(sick=lambda x: 1 - x.sick)
    for group in best_of_each_kind(rivals_of(POOR, study_of(table, direction="low"), None)):
        assert "net = no" in group.text and group.learning_lift < 0.6
        assert group.held_out is group.beats_rule is group.lift_ratio is None


def test_rivals_and_cards_face_only_the_rows_known_to_be_outside():
    table = cohort_table(people=3000, visits=1)
    tested = np.random.default_rng(1).random(3000) < np.where(table.sick, 0.9, 0.2)
    study = study_of(table.assign(lab=table.weight.where(tested)))
    rule = Rule((Condition(variable="lab", max=60),))
    group = rivals_of(rule, study, study).variants["W1"][0].group
    figures = (group.learning_lift, group.held_out.effect.estimate, rule_card(rule, study).lift)
    assert figures == approx((1, 1, 1), abs=0.15)


def test_no_rival_s_interval_implies_a_risk_above_one():
    for seed in range(4):
        learning, held_out = (study_of(cohort_table(seed + x, 200, 1, 5)) for x in (0, 9))
        rivals = rivals_of(RULE, learning, held_out)
        own = rivals.variants["W1"][0].group.held_out
        for rival in (*rivals.models, *rivals.tree, *rivals.variants["W1"]):
            found = rival.group.held_out.comparison
            assert not found.lift_ci or found.lift_ci[1] * found.purity / found.lift <= 1 + 1e-9
            ratio = rival.group.lift_ratio_ci
            assert not ratio or ratio[1] * own.inside.ci[0] <= 1 + 1e-9


def test_real_conditions_return_and_idle_ones_do_not():
    rows, settings = study_of(cohort_table()), RulesConfig(objective="z")
    layout, search = prepare(rows, settings, 0)
    padded = Rule((*RULE.conditions, Condition(variable="weight", max=70)))
    job = Resampling(rows, layout, search.objective, settings, {"W1": padded}, 0)
    found = check_stability(job, 20, Runner())
    age, net, weight = found.rules["W1"].conditions
    assert age.returns == net.returns == 1
    assert weight.returns < 0.5
    assert age.bounds[0].median == approx(20, abs=1)
    assert net.levels == {"no": 1}
    assert check_stability(job, 20, Runner(2)) == found


def test_a_large_table_is_capped_by_whole_subjects():
    rows = study_of(cohort_table(people=12_500))
    sample, settings = capped(rows, RulesConfig(min_size=1000), 0)
    assert (len(sample), settings.min_size) == (50_000, 500)
    assert set(np.bincount(sample.subjects)) == {0, 8}
    assert capped(rows, RulesConfig(min_size=0.05), 0)[1].min_size == 0.05


def test_refit_is_the_best_range_of_at_least_the_same_size():
    table = cohort_table()
    table["age"] = table.age // 4
    rule = Rule((Condition(variable="age", min=2, max=5), RULE.conditions[1]))
    found = refit(rule, "age", study_of(table))
    rest = table[table.net == "no"]
    ranges = (rest[rest.age.between(low, high)] for low in range(15) for high in range(low, 15))
    best = max(
        (rows for rows in ranges if len(rows) >= found.original_size),
        key=lambda rows: (rows.sick.mean() - table.sick.mean()) * len(rows) ** 0.5,
    )
    assert (found.size, found.positives) == (len(best), best.sick.sum())
    assert len(rest.query(found.condition)) == found.size
    assert refit(rule, "weight", study_of(table)) is None


def test_heterogeneity_is_found_only_where_effects_differ():
    def p_value(seed, effects, people=80):
        cohorts = (
            study_of(cohort_table(3 * seed + i, people, effect=x)) for i, x in enumerate(effects)
        )
        return heterogeneity(rule_effect(x, RULE) for x in cohorts).p

    assert sum(p_value(seed, (1.5, 1.5, 1.5)) <= 0.05 for seed in range(60)) <= 7
    assert p_value(0, (0, 3, 3), people=300) < 0.01


def test_intervals_of_lift_and_of_a_ratio_of_lifts_match_the_spread_of_samples():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(400):
        value = rng.random(1500)
        events = rng.random(1500) < np.where(value < 0.2, 0.5, 0.1)
        sample = Sample(events, np.arange(1500), np.zeros(1500, int))
        rule = compare(sample, value < 0.2)
        ratio, interval = lift_ratio(sample, value < 0.3, value < 0.2)
        found.append([(rule.lift, *rule.lift_ci), (ratio, *interval)])
    estimates, low, high = np.log(found).T
    assert (high - low).mean(axis=1) / 3.92 == approx(estimates.std(axis=1), rel=0.1)
