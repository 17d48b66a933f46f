"""The results of `validate-rules`, for files and for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from relspace_cli.render.numbers import counted, log_p_text, part_text, ratio_text
from relspace_cli.render.terminal import say, show_table
from relspace_cli.results.folder import csv_bytes
from relspace_cli.results.records import flat_cells
from relspace_cli.rules.validation.verdicts import TestedRule, Verdict

_RATIOS = ("lift", "relative_risk", "odds_ratio", "within_cohort_risk")
_COLUMNS = (
    *("status", "rows", "size", "positives", "subjects", "unknown", "purity"),
    *(ratio + end for ratio in _RATIOS for end in ("", "_low", "_high")),
    *("chi2", "chi2_clustered", "log10_p", "p_adjusted", "untestable"),
)
_WORDS = {True: "yes", False: "no", None: "-"}


def validation_document(tested: Sequence[TestedRule]) -> dict[str, Any]:
    return {"verdict": _verdict(tested), "rules": [rule_entry(rule) for rule in tested]}


def rule_entry(tested: TestedRule) -> dict[str, Any]:
    conditions = zip(tested.rule.conditions, tested.supported, tested.conditions, strict=True)
    return {
        "id": tested.id,
        "text": str(tested.rule),
        "conditions": [
            {**condition.model_dump(), "supported": supported, "test": test and _figures(test)}
            for condition, supported, test in conditions
        ],
        "validated": tested.validated,
        "replicated": tested.replicated,
        "validation": tested.validation and _figures(tested.validation),
        "replication": tested.replication and _figures(tested.replication),
        "cohorts": {name: _figures(verdict) for name, verdict in tested.cohorts.items()},
    }


def _figures(verdict: Verdict) -> dict[str, Any]:
    return {
        "status": verdict.status,
        **asdict(verdict.comparison),
        "unknown": verdict.unknown,
        "p_adjusted": 10**verdict.log10_p_adjusted,
        "log10_p_adjusted": verdict.log10_p_adjusted,
    }


def validation_files(tested: Sequence[TestedRule]) -> dict[str, bytes | None]:
    overall = (
        (rule.id, str(rule.rule), part, all(rule.supported), *_cells(verdict))
        for rule in tested
        for part, verdict in (("validation", rule.validation), ("replication", rule.replication))
        if verdict
    )
    conditions = (
        (rule.id, str(condition), *_cells(verdict))
        for rule in tested
        for condition, verdict in zip(rule.rule.conditions, rule.conditions, strict=True)
        if verdict
    )
    cohorts = (
        (rule.id, name, *_cells(verdict))
        for rule in tested
        for name, verdict in rule.cohorts.items()
    )
    return {
        "validation.csv": csv_bytes(("id", "text", "part", "all_supported", *_COLUMNS), overall),
        "validation-conditions.csv": csv_bytes(("id", "condition", *_COLUMNS), conditions),
        "validation-cohorts.csv": csv_bytes(("id", "cohort", *_COLUMNS), cohorts),
    }


def _cells(verdict: Verdict) -> list[Any]:
    figures = dict(flat_cells(_figures(verdict)))
    return [figures[column] for column in _COLUMNS]


def _verdict(tested: Sequence[TestedRule]) -> str:
    if not tested:
        return "There are no rules to test: the search found none."
    total = counted(len(tested), "rule")
    sentences = []
    if tested[0].validation:
        passed = [rule for rule in tested if rule.validated]
        whole = sum(all(rule.supported) for rule in passed)
        sentences.append(
            f"{len(passed)} of {total} validated, {whole} with every condition supported."
            if passed
            else f"No rule was validated, of {total} tested."
        )
    if tested[0].replication:
        sentences.append(f"{sum(bool(rule.replicated) for rule in tested)} of {total} replicated.")
    return " ".join(sentences) or (
        "Nothing was tested, because no rows are held out. Set split.validation_fraction."
    )


def show_validation(tested: Sequence[TestedRule], parts: Mapping[str, Mapping[str, int]]) -> None:
    say(_verdict(tested), bold=True)
    if not tested or not tested[0].cohorts:
        return
    for part in ("validation", "replication"):
        if parts[part]["rows"]:
            say(f"{part.capitalize()} on {part_text(parts[part])}.")
    show_table(
        ("rule", "condition", "risk ratio (95% CI)", "p, Holm", "supported"),
        (row for rule in tested for row in _condition_rows(rule)),
        left=(0, 1),
    )
    for part, outcome in (("validation", "validated"), ("replication", "replicated")):
        if parts[part]["rows"]:
            show_table(
                ("rule", "rows", "events", "lift (95% CI)", "RR in cohort", "p, Holm", outcome),
                (
                    _rule_row(rule.id, getattr(rule, part), getattr(rule, outcome))
                    for rule in tested
                ),
            )
    if len(tested[0].cohorts) > 1:
        show_table(
            ("rule", "passed in", "failed in", "not evaluable in"),
            map(_cohort_row, tested),
            left=(0, 1, 2, 3),
        )
    for rule in tested:
        for verb, verdict in (("tested", rule.validation), ("replicated", rule.replication)):
            if verdict and verdict.comparison.untestable:
                say(f"{rule.id} could not be {verb}: {verdict.comparison.untestable}.")
    say("A condition's risk ratio compares the rule with rows that fail that condition alone.")


def _condition_rows(tested: TestedRule) -> Iterator[list[str]]:
    rows = zip(tested.rule.conditions, tested.conditions, tested.supported, strict=True)
    for i, (condition, verdict, supported) in enumerate(rows):
        assert verdict  # some rows are held out
        yield ["" if i else tested.id, str(condition), *_test_cells(verdict), _WORDS[supported]]


def _rule_row(name: str, verdict: Verdict, passed: bool | None) -> list[str]:
    figures = verdict.comparison
    lift = ratio_text(figures.lift, figures.lift_ci)
    risk, p = ratio_text(figures.within_cohort_risk), _test_cells(verdict)[1]
    return [name, f"{figures.size:,}", f"{figures.positives:,}", lift, risk, p, _WORDS[passed]]


def _test_cells(verdict: Verdict) -> tuple[str, str]:
    figures = verdict.comparison
    if figures.untestable:
        return "not testable", "-"
    risk = ratio_text(figures.within_cohort_risk, figures.within_cohort_risk_ci)
    return risk, log_p_text(verdict.log10_p_adjusted)


def _cohort_row(tested: TestedRule) -> list[str]:
    def having(status: str) -> str:
        names = [name for name, verdict in tested.cohorts.items() if verdict.status == status]
        if len(names) == len(tested.cohorts):
            return "all"
        text = ", ".join(names)
        return counted(len(names), "cohort") if len(names) > 1 and len(text) > 60 else text

    return [tested.id, *map(having, ("passed", "failed", "not_evaluable"))]
