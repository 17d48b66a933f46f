"""`RuleMiner.validate`: the tests of `validate-rules`, without its further evidence."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from relspace_cli.api.studies import Described
from relspace_cli.config.schema import Config
from relspace_cli.errors import UserError
from relspace_cli.results.table import Document
from relspace_cli.rules.validation.analysis import analyse
from relspace_cli.rules.validation.coverage import rule_sets
from relspace_cli.rules.validation.document import validation_document
from relspace_cli.rules.validation.tables import FINDINGS
from relspace_cli.rules.validation.verdicts import testing_rows, validate
from relspace_cli.runtime.tasks import Runner
from relspace_cli.study.columns import Column
from relspace_cli.study.outcomes.kinds import with_outcome
from relspace_cli.study.rule import Rule
from relspace_cli.study.split import Part


def validated_within(described: Described, mined: Document, runner: Runner) -> Document:
    """On the rows that chose the rules."""
    config = Config.model_validate({**mined["config"], "validate": {"detailed": 0}})
    if config.rules.objective != "likelihood":
        raise UserError(
            f"these rows chose the rules, and objective {config.rules.objective} has no correction "
            "for that. Pass the rows of other subjects."
        )
    return analyse(described.study, config, runner, mined).document


def validated_elsewhere(
    described: Described, variables: dict[str, Column], rules: Mapping[str, Rule]
) -> Document:
    study = replace(with_outcome(described.study, described.data), variables=variables)
    parts = np.where(study.used, Part.validation, Part.unused)
    tested, tested_on = validate(rules, study, parts), testing_rows(study, parts, "held_out")
    return validation_document(tested, rule_sets(tested, tested_on), study, tested_on)


def findings_frame(validation: Document) -> pd.DataFrame:
    """findings.csv, and which of each rule's conditions are `supported`."""
    rows = FINDINGS.rows(validation)
    frame = pd.DataFrame(rows, columns=FINDINGS.header(rows))
    supported = {
        rule["id"]: [condition["supported"] for condition in rule["conditions"]]
        for rule in validation["rules"]
    }
    return frame.assign(supported=frame["id"].map(supported))
