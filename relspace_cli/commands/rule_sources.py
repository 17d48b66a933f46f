"""Where the rules to test or apply come from: an earlier search, or the config."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from relspace_cli.commands.cohort import Split
from relspace_cli.commands.stored import Stored, as_result, read_json
from relspace_cli.config.conditions import Condition
from relspace_cli.config.data import DataConfig
from relspace_cli.config.schema import Config
from relspace_cli.config.validation import WrittenRule
from relspace_cli.errors import UserError, config_key, quote, suggestion
from relspace_cli.rules.applying import SavedRule
from relspace_cli.runtime.console import warn
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, spans_every_value
from relspace_cli.study.study import Study


class _StoredRule(BaseModel):
    id: str
    conditions: tuple[Condition, ...] = Field(min_length=1)
    minimized: bool
    p_search: float | None


class _StoredVariable(BaseModel):
    kind: Literal["numeric", "nominal", "ordered"]
    levels: tuple[str, ...]
    dated: bool = False


class StoredRules(Stored):
    split_sha256: str
    rules: list[_StoredRule]
    variables: dict[str, _StoredVariable]


class _TestedRule(BaseModel):
    id: str
    text: str
    validated: bool | None


class _StoredValidation(Stored):
    split_sha256: str
    rules: list[_TestedRule]


@dataclass(frozen=True)
class RuleSet:
    """Rules to apply, with their columns as they were in learning but without rows."""

    rules: list[SavedRule]
    variables: Mapping[str, Column]
    data: DataConfig

    def chosen(self, ids: Sequence[str]) -> list[SavedRule]:
        """The rules with these ids; all of them if none is given."""
        known = [entry.id for entry in self.rules]
        for name in ids:
            if name not in known:
                raise UserError(
                    f"--rule: there is no rule {quote(name)}. {suggestion(name, known)}"
                )
        return [entry for entry in self.rules if entry.id in ids or not ids]


def saved_rule_set(content: dict[str, Any], path: Path) -> RuleSet:
    stored = as_result(content, StoredRules, "mine-rules", path)
    validated = _validated(path.with_name("validation.json"), stored)
    rules = []
    for entry in stored.rules:
        rule = Rule(entry.conditions)
        rules.append(
            SavedRule(entry.id, rule, entry.p_search, validated.get((entry.id, str(rule))))
        )
    variables = {
        name: Column(name, about.kind, np.empty(0), about.levels, about.dated)
        for name, about in stored.variables.items()
    }
    return RuleSet(rules, variables, stored.config.data)


def _validated(path: Path, mined: StoredRules) -> dict[tuple[str, str], bool | None]:
    """By id and text, if validate-rules has tested rules on the rows that these were held from."""
    with suppress(UserError):
        tested = as_result(read_json(path), _StoredValidation, "validate-rules", path)
        if (tested.data_sha256, tested.split_sha256) == (mined.data_sha256, mined.split_sha256):
            return {(entry.id, entry.text): entry.validated for entry in tested.rules}
    return {}


def written_rule_set(config: Config) -> RuleSet:
    written = _numbered(config.validation.rules)
    return RuleSet([SavedRule(*pair) for pair in written.items()], {}, config.data)


def mined_rules(
    path: Path, cohort: Split, data_sha256: str
) -> tuple[dict[str, Rule], dict[str, Any]]:
    """The minimized rules and the best one, if mined on this very split; and the whole file."""
    if not path.exists():
        raise UserError(
            "there is no such file. Run mine-rules first with the same --out, --seed and --set, "
            "or write rules under validate.rules.",
            path,
        )
    content = read_json(path)
    stored = as_result(content, StoredRules, "mine-rules", path)
    if stored.data_sha256 != data_sha256:
        raise UserError(
            "these rules were mined from different data, so no row is known to be held out. "
            "Restore the table and the data section, or run mine-rules again.",
            path,
        )
    if stored.split_sha256 != cohort.split_sha256:
        raise UserError(
            "these rules were mined on a different split or target, so the rows are not held "
            "out. Restore seed, split, data.where and data.positive, or run mine-rules again.",
            path,
        )
    rules = {
        entry.id: _checked(entry.conditions, cohort.study, f"rule {entry.id} of {path.name}")
        for rank, entry in enumerate(stored.rules)
        if entry.minimized or rank == 0
    }
    return rules, content


def written_rules(written: Sequence[WrittenRule], study: Study) -> dict[str, Rule]:
    return {
        name: _checked(rule.conditions, study, f"validate.rules[{number}]")
        for number, (name, rule) in enumerate(_numbered(written).items(), start=1)
    }


def _numbered(written: Sequence[WrittenRule]) -> dict[str, Rule]:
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
            elif condition.levels and column.levels:  # as the table spells them
                levels = (column.levels[column.position(level)] for level in condition.levels)
                condition = Condition(variable=name, levels=tuple(levels))
        checked.append(condition)
    return Rule(tuple(checked))
