"""Each tested rule in plain words, with the verdict on each of its conditions."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from relspace_cli.config.conditions import Condition
from relspace_cli.render.numbers import counted, log_p_text, ratio_text
from relspace_cli.reports.html.results import Document
from relspace_cli.reports.html.sections import Figure, read_figure

_VERBS = {"validation": "validated", "replication": "replicated"}


class Test(NamedTuple):
    status: str
    label: str
    sentence: str


@dataclass(frozen=True)
class Card:
    id: str
    text: str
    tests: list[Test]
    conditions: list[tuple[str, Test]]
    caution: str
    figures: list[Figure]

    @property
    def passed(self) -> bool:
        """Replication counts only where there are no validation rows."""
        return self.tests[0].status == "passed"

    @property
    def doubtful(self) -> list[str]:
        return [text for text, test in self.conditions if test.status != "passed"]


def rule_cards(folder: Path, validation: Document) -> list[Card]:
    return [_card(folder, rule, validation) for rule in validation["rules"] if rule["cohorts"]]


def _card(folder: Path, rule: Document, validation: Document) -> Card:
    from relspace_cli.stats.comparison import MIN_CLUSTERS  # it loads SciPy, which is slow

    tests = [
        _rule_test(rule[part], verb, validation["parts"][part], part)
        for part, verb in _VERBS.items()
        if rule[part]
    ]
    conditions = [(_text(entry), _condition_test(entry["test"])) for entry in rule["conditions"]]
    few = validation["evidence"]["rules"][rule["id"]]["places"][0]["card"]["subjects_with_half"]
    caution = f"Half of its held-out events come from {counted(few, 'subject')}."
    caution *= 0 < few < MIN_CLUSTERS
    figures = (read_figure(folder, name, rule["id"]) for name in ("rule-card-<id>", "forest-<id>"))
    return Card(rule["id"], rule["text"], tests, conditions, caution, [x for x in figures if x])


def _text(entry: Document) -> str:
    return str(Condition(**{key: entry[key] for key in Condition.model_fields if key in entry}))


def _rule_test(test: Document, verb: str, counts: Document, part: str) -> Test:
    if test["untestable"]:
        return Test(test["status"], f"could not be {verb}", _finding(test))
    subjects = f" of {counted(test['subjects'], 'subject')}" * (test["subjects"] < test["size"])
    sentence = (
        f"Of the {counted(test['size'], f'{part} row')}{subjects} that meet it, "
        f"{test['purity']:.1%} had the event, against {counts['events'] / counts['rows']:.1%} of "
        f"all {part} rows. {_finding(test)}"
    )
    return Test(test["status"], verb if test["status"] == "passed" else f"not {verb}", sentence)


def _condition_test(test: Document) -> Test:
    label = "supported" if test["status"] == "passed" else "not supported"
    return Test(test["status"], label, _finding(test))


def _finding(test: Document) -> str:
    if test["untestable"]:
        return f"There is no test: {test['untestable']}."
    low, high = test["within_cohort_risk_ci"]
    risk, low, high = (
        "infinity" if value is None else ratio_text(value)
        for value in (test["within_cohort_risk"], low, high)
    )
    p = log_p_text(test["log10_p_adjusted"])
    return (
        f"Relative risk {risk} (95% CI {low} to {high}), "
        f"adjusted p {p.replace('<', '< ') if '<' in p else f'= {p}'}."
    )
