"""Where the rules to test or apply come from: an earlier search, or the config."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, field_validator

from relspace_cli.commands.stored import Stored, as_result, read_json
from relspace_cli.config.conditions import Condition
from relspace_cli.config.data import DataConfig
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.rules.applying import SavedRule
from relspace_cli.rules.risk import RULE_TERMS, RiskModel
from relspace_cli.rules.validation.sources import numbered
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule


class _StoredRule(BaseModel):
    id: str
    conditions: tuple[Condition, ...] = Field(min_length=1)
    minimized: bool
    p_search: float | None


class _StoredVariable(BaseModel):
    kind: Literal["numeric", "nominal", "ordered"]
    levels: tuple[str, ...]
    dated: bool = False
    aliases: dict[str, str] = {}
    unit: Literal["days"] | None = None


class StoredRules(Stored):
    split_sha256: str
    rules: list[_StoredRule]
    variables: dict[str, _StoredVariable]
    table_rows: int | None = None
    risk_model: RiskModel | None = None


class _Test(BaseModel):
    status: str


class _TestedRule(BaseModel):
    id: str
    conditions: tuple[Condition, ...]
    validated: bool | None
    validation: _Test | None

    @field_validator("conditions", mode="before")
    @classmethod
    def _without_tests(cls, entries: Any) -> Any:
        keys = Condition.model_fields
        if not (isinstance(entries, list) and all(isinstance(x, dict) for x in entries)):
            return entries
        return [{key: entry[key] for key in keys if key in entry} for entry in entries]


class _StoredValidation(Stored):
    split_sha256: str
    rules: list[_TestedRule]


@dataclass(frozen=True)
class SavedRules:
    """Rules to apply, with their columns as they were in learning but without rows."""

    rules: list[SavedRule]
    variables: Mapping[str, Column]
    data: DataConfig
    model: RiskModel | None = None  # the paper's objectives have none
    table_rows: int | None = None  # of the table that chose the rules
    data_sha256: str | None = None

    def chosen(self, ids: Sequence[str]) -> list[SavedRule]:
        """The rules with these ids; all of them if none is given."""
        known = [entry.id for entry in self.rules]
        for name in ids:
            if name not in known:
                raise UserError(
                    f"--rule: there is no rule {quote(name)}. {suggestion(name, known)}"
                )
        return [entry for entry in self.rules if entry.id in ids or not ids]


def saved_rule_set(content: dict[str, Any], path: Path) -> SavedRules:
    stored = as_result(content, StoredRules, "mine-rules", path)
    tested = _tested(path.with_name("validation.json"), stored)
    variables = {
        name: Column(name, values=np.empty(0), **about.model_dump())
        for name, about in stored.variables.items()
    }
    rules = []
    for entry in stored.rules:
        rule = _worded(entry.conditions, variables)
        saved, test = SavedRule(entry.id, rule, entry.p_search), tested.get(entry.id)
        if test and test.validation and _worded(test.conditions, variables) == rule:
            evaluable = test.validation.status != "not_evaluable"
            saved = replace(saved, validated=test.validated, evaluable=evaluable)
        rules.append(saved)
    model, data = stored.risk_model, stored.config.data
    if model and not _is_whole(model, stored):
        raise UserError("its risk model does not match its rules. Run mine-rules again.", path)
    return SavedRules(rules, variables, data, model, stored.table_rows, stored.data_sha256)


def _is_whole(model: RiskModel, stored: StoredRules) -> bool:
    """Whether nothing that the model needs has been edited away."""
    return (
        model.rules.keys() <= {entry.id for entry in stored.rules}
        and all(terms.keys() == set(RULE_TERMS) for terms in model.rules.values())
        and all(x.basis.variable in stored.variables for x in model.covariates)
    )


def _worded(conditions: Sequence[Condition], variables: dict[str, Column]) -> Rule:
    """Release 0.2.0 wrote a date as the number YYYYMMDD."""
    dated = {name: column for name, column in variables.items() if column.dated}
    return Rule(
        tuple(dated[x.variable].worded(x) if x.variable in dated else x for x in conditions)
    )


def _tested(path: Path, mined: StoredRules) -> dict[str, _TestedRule]:
    """By id, if validate-rules has tested rules on the rows that these were held from."""
    with suppress(UserError):
        tested = as_result(read_json(path), _StoredValidation, "validate-rules", path)
        if (tested.data_sha256, tested.split_sha256) == (mined.data_sha256, mined.split_sha256):
            return {entry.id: entry for entry in tested.rules}
    return {}


def written_rule_set(config: Config) -> SavedRules:
    written = numbered(config.validation.rules)
    return SavedRules([SavedRule(*pair) for pair in written.items()], {}, config.data)


def read_mined(path: Path, data_sha256: str) -> dict[str, Any]:
    """What `mine-rules` stored, if that comes from this very table."""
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
    return content
