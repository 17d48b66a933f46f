"""Record what a study's runs depend on: study.py TARGET CONFIG TABLE [KEY=VALUE]...

The record is left alone if nothing has changed, so Make rebuilds on content and not on dates.
"""

import hashlib
import json
import sys
from pathlib import Path

from relspace_cli.config.loading import load_config
from relspace_cli.errors import UserError
from relspace_cli.tables.reading import beside


def describe(config: Path, table: str, settings: list[str]) -> dict[str, object]:
    if table:  # as JSON it is also YAML, whatever characters the path holds
        where = json.dumps(str(Path(table).expanduser().resolve()), ensure_ascii=False)
        settings = [f"data.path={where}", *settings]
    resolved = load_config(config, settings)
    names = filter(None, (resolved.data.path, resolved.antigens.cutoff.file))
    files = [beside(config.parent, name) for name in names]
    return {
        "config": str(config),
        "settings": settings,
        "sha256": [hashlib.sha256(file.read_bytes()).hexdigest() for file in files],
        "resolved": resolved.model_dump(mode="json"),
    }


if __name__ == "__main__":
    target, config = map(Path, sys.argv[1:3])
    try:
        text = json.dumps(describe(config, sys.argv[3], sys.argv[4:]), indent=1)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {config}: {error}")
    if not target.exists() or target.read_text() != text:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
