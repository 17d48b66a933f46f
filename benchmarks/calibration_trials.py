"""What happens to one simulated cohort. Each trial depends on its row, seed and number only."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from benchmarks.calibration_studies import (
    PAPER_PREVALENCE,
    SMALL_RULE,
    Design,
    paper_study,
    small_study,
)
from relspace_cli.config.data import SplitConfig
from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.mining.mining import mine
from relspace_cli.rules.search import chance
from relspace_cli.rules.search.axes import make_axes
from relspace_cli.rules.search.layout import Layout
from relspace_cli.rules.search.objective import z_score
from relspace_cli.rules.validation.tree import grow_tree
from relspace_cli.rules.validation.verdicts import validate
from relspace_cli.runtime.seeds import generator
from relspace_cli.runtime.tasks import Runner
from relspace_cli.stats import ALPHA
from relspace_cli.stats.comparison import compare, lift_ratio
from relspace_cli.stats.contingency import ratios
from relspace_cli.stats.logistic import fit_logistic
from relspace_cli.stats.shuffling import OutcomeShuffler
from relspace_cli.study.rule import Rule
from relspace_cli.study.split import Part, split_subjects
from relspace_cli.study.study import Study

DESIGNS = {
    "Independent rows": Design(3000),
    "Repeated, unequal numbers": Design(200, 15, frailty=1),
    "Repeated, numbers related to risk": Design(200, 15, frailty=1, stay_effect=-0.7),
    "Few large clusters": Design(30, 100, frailty=0.7),
    "Cohorts that differ in risk": Design(600, 5, frailty=0.7, risks=(0.04, 0.15, 0.35)),
    "Rare outcome": Design(3000, risks=(0.02,)),
}
PLANTINGS = {
    "Independent rows": ("mixed", False, PAPER_PREVALENCE),
    "Repeated measures": ("mixed", True, PAPER_PREVALENCE),
    "Person-level variables": ("person", True, PAPER_PREVALENCE),
    "Rare outcome (2%)": ("mixed", True, 0.02),
    "Checkerboard": ("checkerboard", True, PAPER_PREVALENCE),
}
RATIOS = ("lift", "relative_risk", "odds_ratio", "within_cohort_risk")
PERMUTATIONS = 39
POPULATION_ROWS = 2_000_000
SETTINGS = RulesConfig(permutations=0)


def null_trial(row, seed, number):
    """No variable matters. Is anything reported all the same?"""
    planted = small_study(DESIGNS[row], False, generator(seed, f"null {row}", number))
    parts, mining, tested = analyse(planted, number)
    by_row = replace(planted, study=_rows_as_subjects(planted.study))
    return {
        "validated": any(rule.validated for rule in tested),
        "p_search": _beats_chance(planted, parts == Part.learning, mining, number),
        "paper": any(
            rule.validation.comparison.log10_p < -3 for rule in analyse(by_row, number)[2]
        ),
    }


def effect_trial(row, seed, number):
    """One rule is real. Do noise conditions pass with it, and do intervals hold the truth?"""
    planted = small_study(DESIGNS[row], True, generator(seed, f"effect {row}", number))
    tested = analyse(planted, number)[2]
    if not tested:
        return {"validated": False, "noise_offered": False, "noise_supported": False}
    real = {condition.variable for condition in SMALL_RULE}
    noise = [
        supported
        for rule in tested
        for condition, supported in zip(rule.rule.conditions, rule.supported, strict=True)
        if condition.variable not in real
    ]
    return {
        "validated": any(rule.validated for rule in tested),
        "noise_offered": bool(noise),
        "noise_supported": any(noise),
    } | _coverage(row, seed, tested[0].rule, tested[0].validation.comparison)


def interval_trial(row, seed, number):
    """The intervals of the planted rule, of a model of its conditions, and of a rival."""
    design = replace(DESIGNS[row], subjects=DESIGNS[row].subjects // 2)  # as many as are held out
    planted = small_study(design, True, generator(seed, f"interval {row}", number))
    sample, rule = Study(planted.study, planted.events).sample, Rule(SMALL_RULE)
    one, other = rule.met(planted.study.variables)
    model = fit_logistic(_predictors(one, other), sample)
    odds_ratios, ratio = _true_model(row, seed)
    return _coverage(row, seed, rule, compare(sample, one & other)) | {
        "main effect": _covers(model.terms[0].odds_ratio_ci, odds_ratios[0]),
        "interaction": _covers(model.terms[2].odds_ratio_ci, odds_ratios[2]),
        "lift_ratio": _covers(lift_ratio(sample, other, one & other)[1], ratio),
    }


def _predictors(one, other):
    return [("one", one), ("other", other), ("both", one & other)]


def _covers(interval, truth):
    """None where relspace declines to give an interval."""
    return interval and bool(interval[0] <= truth <= interval[1])


def _coverage(row, seed, rule, comparison):
    truths = zip(RATIOS, _true_ratios(row, seed, rule), strict=True)
    return {name: _covers(getattr(comparison, f"{name}_ci"), truth) for name, truth in truths}


@lru_cache(1)
def _population(row, seed):
    """A study so large that its figures stand for the truth. Its rows count as independent."""
    design = replace(DESIGNS[row], subjects=POPULATION_ROWS // DESIGNS[row].mean_rows)
    planted = small_study(design, True, generator(seed, f"population {row}"))
    return Study(_rows_as_subjects(planted.study), planted.events)


@lru_cache(1)
def _true_ratios(row, seed, rule):
    population = _population(row, seed)
    cell = 4 * population.sample.cohorts + 2 * ~rule.rows(population.variables) + ~population.events
    cells = np.bincount(cell, minlength=4 * len(DESIGNS[row].risks)).reshape(-1, 4) * 1.0
    (a, b, c, d), rows = cells.T, cells.sum(axis=1)
    return *ratios(cells.sum(axis=0)), (a * (c + d) / rows).sum() / (c * (a + b) / rows).sum()


@lru_cache(1)
def _true_model(row, seed):
    population = _population(row, seed)
    one, other = Rule(SMALL_RULE).met(population.variables)
    model = fit_logistic(_predictors(one, other), population.sample)
    ratio = population.events[other].mean() / population.events[one & other].mean()
    return [term.odds_ratio for term in model.terms], ratio


def recovery_study(row, seed, number):
    """A study of the paper's size, its learning rows, and which of those are in each box."""
    planted = paper_study(*PLANTINGS[row], generator(seed, f"recovery {row}", number))
    learning = _learning(planted, number)
    return planted, learning, [Rule(box).rows(learning.variables) for box in planted.boxes]


def recovery_trial(row, seed, number):
    """Is the first rule a planted box, and is CART's best node?"""
    planted, learning, boxes = recovery_study(row, seed, number)
    _, mining, tested = analyse(planted, number)
    found = bool(tested) and recovers(tested[0].rule.rows(learning.variables), boxes)
    nodes = grow_tree(learning, SETTINGS.max_variables, mining.objective.min_size)
    best = max(
        (node.rows(learning.variables) for node in nodes),
        key=lambda x: z_score(learning.events[x].sum(), x.sum(), mining.objective.prevalence),
    )
    return {
        "recovered": found,
        "validated": found and tested[0].validated,
        "cart": recovers(best, boxes),
    }


def recovers(rows, boxes):
    """Whether these rows overlap one of the boxes with a Jaccard index of 0.8 or more."""
    return any(bool((rows & box).sum() >= 0.8 * (rows | box).sum()) for box in boxes)


def analyse(planted, seed):
    """What `mine-rules` and `validate-rules` do by default, but for the permutations."""
    study, events = planted.study, planted.events
    parts = split_subjects(study, SplitConfig(), seed)
    learning = parts == Part.learning
    mining = mine(study.take(learning), events[learning], SETTINGS, seed, Runner())
    rules = {x.id: x.rule for x in mining.rules if x.minimized or x is mining.rules[0]}
    return parts, mining, validate(rules, study, events, parts)


def _learning(planted, seed):
    parts = split_subjects(planted.study, SplitConfig(), seed)
    return Study(planted.study, planted.events).take(parts == Part.learning)


def _rows_as_subjects(study):
    return replace(study, subjects=np.arange(len(study)))


def _beats_chance(planted, learning, mining, seed):
    """Whether the best `p_search` is at most 0.05. It stops shuffling once that is ruled out."""
    if not mining.rules:
        return False
    study = planted.study.take(learning)
    layout = Layout(make_axes(study.variables, SETTINGS), study.subjects)
    shuffler = OutcomeShuffler(study.subjects, study.cohort.codes)
    trial = chance.Shuffling(layout, planted.events[learning], shuffler, mining.objective, seed)
    best = max(rule.z for rule in mining.rules)
    nulls = [-np.inf] * PERMUTATIONS
    result = chance.PermutationTest(chance.best_z(trial, chance.REAL), nulls, [], True)
    for number in range(PERMUTATIONS):
        nulls[number] = chance.best_z(trial, number)
        if result.p_search(best) > ALPHA:
            return False
    return True
