"""Running each export on a CSV file, as its users would. All return the rules' columns."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from io import StringIO
from pathlib import Path

import duckdb
import pandas as pd
import pytest

AS_TEXT = {"dtype": str, "keep_default_na": False}


def in_pandas(code, path, typed):
    scope = {}
    exec(code["rules.py"], scope)
    data = pd.read_csv(path, **({} if typed else AS_TEXT))
    before = data.copy()
    selected = scope["relspace_rules"](data)
    pd.testing.assert_frame_equal(data, before)
    return selected


def in_r(code, path, typed):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    (path.parent / "rules.R").write_bytes(code["rules.R"])
    classes = "NA" if typed else '"character"'
    script = (
        'options(warn = 2); source("rules.R"); '
        f'data <- read.csv("{path.name}", check.names = FALSE, colClasses = {classes}); '
        "write.csv(relspace_rules(data))"
    )
    return _csv_from(["Rscript", "-e", script], cwd=path.parent)


def in_sqlite(code, path, typed):
    with closing(sqlite3.connect(":memory:")) as database:
        frame = pd.read_csv(path, **({} if typed else AS_TEXT))
        frame.to_sql("data", database, index=False)
        return pd.read_sql(code["rules.sql"].decode(), database).sort_values("row", key=_number)


@contextmanager
def _duckdb(path, typed):
    with duckdb.connect(config={"threads": 1}) as database:
        database.read_csv(str(path), header=True, sep=",", all_varchar=not typed).create("data")
        yield database


def in_duckdb(code, path, typed):
    with _duckdb(path, typed) as database:
        return database.sql(code["rules.sql"].decode()).df().sort_values("row", key=_number)


def in_postgres(psql, code, path, typed):
    """The columns get the types that DuckDB finds."""
    with _duckdb(path, typed) as database:
        columns = [
            '"{}" {}'.format(name.replace('"', '""'), kind.replace("DOUBLE", "DOUBLE PRECISION"))
            for name, kind, *_ in database.sql("DESCRIBE data").fetchall()
        ]
        database.table("data").write_csv(str(path.with_name("typed.csv")), header=False)
    script = (
        f"CREATE TEMPORARY TABLE data ({', '.join(columns)});\n"
        f"\\copy data FROM 'typed.csv' CSV\n{code['rules.sql'].decode()}"
    )
    return _csv_from(psql, cwd=path.parent, input=script).sort_values("row", key=_number)


@contextmanager
def postgres_server():
    """Starts a server that listens only on a socket in a private folder. Gives psql's command."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    found = max(debian, default=None) or shutil.which("initdb")
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        if os.getuid() == 0:  # the server refuses to run as root
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        settings = ("--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        subprocess.run([programs / "initdb", *settings, "data"], **options)
        control = (programs / "pg_ctl", "--pgdata=data", "--wait")
        listening = f"-c listen_addresses= -c unix_socket_directories={folder} -c port=5432"
        subprocess.run([*control, "--log=log", "-o", listening, "start"], **options)
        try:
            connection = f"host={folder} port=5432 user=test dbname=postgres client_encoding=UTF8"
            yield [programs / "psql", "-X", "--quiet", "--csv", "-vON_ERROR_STOP=1", connection]
        finally:
            subprocess.run([*control, "--mode=immediate", "stop"], **options)


def _number(column):
    return column.astype(int)


def _csv_from(command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    if done.returncode:
        raise ValueError(done.stderr)
    return pd.read_csv(StringIO(done.stdout))
