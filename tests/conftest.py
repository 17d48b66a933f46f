import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml


@dataclass
class Project:
    """A user's folder, in which commands run as they do from a shell."""

    folder: Path

    def run(self, *arguments, code=0, env=None):
        """Python's warnings, which users never see, are switched on here and fail the test."""
        done = subprocess.run(
            [sys.executable, "-m", "relspace_cli", *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            env={**(os.environ if env is None else env), "PYTHONWARNINGS": "default::UserWarning"},
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        assert not re.search(r":\d+: \w*Warning: ", done.stderr), done.stderr
        return done

    def configure(self, name="study", **sections):
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(sections))
        return f"{name}.yaml"

    def result(self, file, name="study"):
        text = (self.folder / "results" / name / file).read_text()
        return json.loads(text, parse_constant=pytest.fail)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
