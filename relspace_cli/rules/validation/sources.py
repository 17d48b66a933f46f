"""The rules to test: those of an earlier search, or those of the config."""

from collections.abc import Sequence

from relspace_cli.config.conditions import Condition
from relspace_cli.config.validation import WrittenRule
from relspace_cli.errors import UserError, config_key, quote, suggestion
from relspace_cli.results.table import Document
from relspace_cli.results.wording import condition_of
from relspace_cli.rules.split import Split
from relspace_cli.runtime.console import warn
from relspace_cli.study.rule import Rule, spans_every_value
from relspace_cli.study.study import Study


def mined_rules(mined: Document, split: Split) -> dict[str, Rule]:
    """The minimized rules and the best one, if they were mined on this very split."""
    if mined["split_sha256"] != split.split_sha256:
        raise UserError(
            "the rules in rules.json were mined on a different split or target, so the rows are "
            "not held out. Restore seed, split, data.where and data.positive, or run mine-rules "
            "again."
        )
    return {
        entry["id"]: _checked(
            [condition_of(condition) for condition in entry["conditions"]],
            split.study,
            f"rule {entry['id']} of rules.json",
        )
        for rank, entry in enumerate(mined["rules"])
        if entry["minimized"] or rank == 0
    }


def written_rules(written: Sequence[WrittenRule], study: Study) -> dict[str, Rule]:
    with config_key("validate.rules"):
        for part in (part for rule in written for part in rule.conditions):
            for level in part.levels if part.variable in study.variables else ():
                study.variables[part.variable].check_named(level)
    return {
        name: _checked(rule.conditions, study, f"validate.rules[{number}]")
        for number, (name, rule) in enumerate(numbered(written).items(), start=1)
    }


def numbered(written: Sequence[WrittenRule]) -> dict[str, Rule]:
    return {f"W{number}": Rule(entry.conditions) for number, entry in enumerate(written, start=1)}


def _checked(conditions: Sequence[Condition], study: Study, source: str) -> Rule:
    checked = []
    for condition in conditions:
        name = condition.variable
        with config_key(source):
            if name not in study.variables:
                raise UserError(
                    f"{quote(name)} is not among the variables. {suggestion(name, study.variables)}"
                )
            column = study.variables[name].take(study.used)
            if spans_every_value(condition, column):
                warn(f"{source}: every value meets '{condition}', so it means 'was measured'.")
                condition = Condition(variable=name, missing=False)
            else:
                condition = column.worded(condition)
        checked.append(condition)
    return Rule(tuple(checked))
