"""Rules as SQL, R and pandas code, to be run on the user's own table.

The table reaches that code as the file has it, so each export repeats what reading did to the
columns that the rules use: missing codes, the spellings of a level, numbers, dates and durations.
"""

import json
from collections.abc import Callable, Mapping
from importlib.resources import files

from relspace_cli.config.conditions import Condition
from relspace_cli.rules.mining.exports.scripts import PYTHON, R
from relspace_cli.rules.mining.exports.sql import sql_term
from relspace_cli.runtime.console import printable
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.tables.dates import NO_DATE
from relspace_cli.tables.present import MISSING


def export_files(rules: Mapping[str, Rule], variables: Variables) -> dict[str, bytes]:
    """`rules` are by id, and `variables` are the columns that they were found in."""

    def written(
        file: str, layout: str, joint: str, term: Callable[[Condition, Column], str]
    ) -> tuple[str, bytes]:
        code = "".join(
            layout.format(
                id=name,
                text=printable(str(rule)),
                terms=joint.join(term(part, variables[part.variable]) for part in rule.conditions),
            )
            for name, rule in rules.items()
        )
        template = files(__name__).joinpath(f"{file}.template").read_text(encoding="utf-8")
        # A JSON string is also one of R and of Python.
        template = template.replace("<MISSING>", ", ".join(map(json.dumps, MISSING)))
        template = template.replace("<NO_DATE>", json.dumps(f"^({NO_DATE})$"))
        return file, template.replace("<RULES>", code).encode()

    sql = ',\n  -- {text}\n  CASE WHEN {terms}\n  THEN 1 ELSE 0 END AS "{id}"'
    r = "\n  # {text}\n  rules${id} <-\n    {terms}"
    python = '\n    # {text}\n    rules["{id}"] = (\n        {terms}\n    )'
    return dict(
        [
            written("rules.sql", sql, "\n    AND ", sql_term),
            written("rules.R", r, " &\n    ", R.term),
            written("rules.py", python, "\n        & ", PYTHON.term),
        ]
    )
