"""Mining by the default objective, the penalised likelihood ratio."""

from dataclasses import replace

from relspace_cli.config.rules import RulesConfig
from relspace_cli.rules.likelihood.chance import NO_SHUFFLES, shuffle_search
from relspace_cli.rules.likelihood.exact import LikelihoodProblem, prove
from relspace_cli.rules.likelihood.frontier import lift_frontier
from relspace_cli.rules.likelihood.objective import Likelihood
from relspace_cli.rules.likelihood.search import Found
from relspace_cli.rules.likelihood.sequence import LATER_RULE, RuleSearch
from relspace_cli.rules.likelihood.settings import first_objective, has_lift
from relspace_cli.rules.mining.results import MinedRule, Mining, risk_model
from relspace_cli.rules.search.exact import Certificate
from relspace_cli.runtime.tasks import Deadline, Runner
from relspace_cli.study.study import Study


def mine_by_likelihood(learning: Study, settings: RulesConfig, seed: int, runner: Runner) -> Mining:
    """Only rules that pay for their conditions and beat the shuffles are kept."""
    objective = first_objective(learning, settings)
    if settings.search == "exact":
        LikelihoodProblem.of(objective, seed).compile()
    deadline, null = Deadline(settings.time_limit), NO_SHUFFLES
    certificates: list[Certificate] = []

    def proved(given: Likelihood, found: Found) -> Found:
        """To show that noise holds no rule can take days, so only a time limit asks for that."""
        statistic = given.standardised(found.box, found.score) - LATER_RULE * bool(certificates)
        if_cheap = settings.time_limit is None and not null.is_beaten_by(statistic)
        subject = f"rule {len(certificates) + 1}"
        found, certificate = prove(given, found, seed, runner, deadline, subject, if_cheap)
        certificates.append(certificate)
        return found

    search = RuleSearch(
        objective,
        settings,
        prove=proved if settings.search == "exact" else None,
        jobs=runner.jobs,
        until=lambda: bool(runner.signal) or deadline.passed(),
    )
    first = search.best([])
    if first and settings.permutations:
        seconds_left = deadline.seconds_left()
        until = Deadline(settings.time_limit).passed
        null = shuffle_search(
            objective, settings.permutations, seed, runner, until, first.statistic
        )
        deadline = Deadline(seconds_left)
    members = search.extend(first, null) if first and null.is_beaten_by(first.statistic) else []
    complete = null.complete and not search.until()

    rules = [
        replace(
            MinedRule.counted(number, member.rule, learning),
            p_search=null.p_rule(member.statistic),
            score=objective.score(member.box),
            added_score=member.added,
            bounds=member.ranges,
            shrinkage=member.shrinkage,
        )
        for number, member in enumerate(members)
    ]
    points = []
    if members and settings.frontier != "none" and has_lift(learning):
        points = lift_frontier(objective, members[0].terms[0], settings, runner)
    return Mining(
        rules=rules,
        prevalence=float(learning.events.mean()),
        min_size=objective.limits.min_size,
        min_lift=1.0 if settings.min_lift == "auto" else settings.min_lift,
        complete=complete and not runner.signal,
        min_subjects=objective.limits.min_subjects,
        certificates=certificates,
        null=null if null.rules else None,
        p_best=null.p_rule(first.statistic) if first else None,
        lift_frontier=points,
        model=risk_model(rules, learning),
    )
