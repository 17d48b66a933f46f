"""Where the rules to test come from: an earlier search, or the config."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from relspace_cli.commands.cohort import Cohort
from relspace_cli.config.conditions import Condition
from relspace_cli.config.validation import WrittenRule
from relspace_cli.errors import UserError, quote, suggestion
from relspace_cli.reports.files import FORMAT
from relspace_cli.rules.rule import Rule, spans_every_value
from relspace_cli.runtime.console import warn
from relspace_cli.tables.study import Study, config_key


class _StoredRule(BaseModel):
    id: str
    conditions: tuple[Condition, ...]
    minimized: bool


class _StoredRules(BaseModel):
    format: int
    data_sha256: str
    split_sha256: str
    rules: list[_StoredRule]


def mined_rules(path: Path, cohort: Cohort) -> dict[str, Rule]:
    """The minimized rules and the best one, if they were mined on this very split."""
    try:
        stored = _StoredRules.model_validate_json(path.read_bytes())
    except OSError as error:
        raise UserError(
            f"{error.strerror}. Run mine-rules first with the same --out, --seed and --set, "
            "or write rules under validate.rules.",
            path,
        ) from None
    except ValidationError:
        raise UserError("this is not a result of mine-rules. Run that again.", path) from None
    if stored.format > FORMAT:
        raise UserError(f"its format, {stored.format}, needs a newer relspace. Upgrade.", path)
    if stored.data_sha256 != cohort.study.sha256():
        raise UserError(
            "these rules were mined from different data, so no row is known to be held out. "
            "Restore the table and the data section, or run mine-rules again.",
            path,
        )
    if stored.split_sha256 != cohort.record()["split_sha256"]:
        raise UserError(
            "these rules were mined on a different split or target, so the rows are not held "
            "out. Restore seed, split, data.where and data.positive, or run mine-rules again.",
            path,
        )
    return {
        entry.id: _checked(entry.conditions, cohort.study, f"rule {entry.id} of {path.name}")
        for rank, entry in enumerate(stored.rules)
        if entry.minimized or rank == 0
    }


def written_rules(written: Sequence[WrittenRule], study: Study) -> dict[str, Rule]:
    return {
        f"W{number}": _checked(entry.conditions, study, f"validate.rules[{number}]")
        for number, entry in enumerate(written, start=1)
    }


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
