"""Reading a result that an earlier command saved."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from relspace_cli.config.data import DataConfig
from relspace_cli.errors import UserError
from relspace_cli.results.folder import FORMAT
from relspace_cli.tables.limits import MAX_BYTES
from relspace_cli.tables.text import read_text


class StoredConfig(BaseModel):
    data: DataConfig


class Stored(BaseModel):
    """What every result carries. Fields that a reader does not name are passed over."""

    format: int
    data_sha256: str
    config: StoredConfig


StoredResult = TypeVar("StoredResult", bound=Stored)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path, MAX_BYTES))
    except (json.JSONDecodeError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise UserError("this is not a whole result of relspace. Run its command again.", path)
    if isinstance(content.get("format"), int) and content["format"] > FORMAT:
        raise UserError(f"its format, {content['format']}, needs a newer relspace. Upgrade.", path)
    return content


def as_result(
    content: dict[str, Any], kind: type[StoredResult], command: str, path: Path
) -> StoredResult:
    """Check that JSON holds what `command` writes."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "top level"
        raise UserError(
            f"this is not a result of {command} ({where}: {fault['msg']}). Run that again.", path
        ) from None
