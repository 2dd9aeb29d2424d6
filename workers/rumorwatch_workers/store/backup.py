"""The whole store to one file, and back, with Postgres's own programs where they work."""

import os
import subprocess
import tempfile
from pathlib import Path

from psycopg2.extensions import make_dsn, parse_dsn

from rumorwatch_workers.domain.errors import RefusedError, SetupError
from rumorwatch_workers.store import table_archive
from rumorwatch_workers.store.database import SCHEMA, Database
from rumorwatch_workers.store.private.postgres_binaries import postgres_binaries


def back_up(database: Database, path: Path) -> None:
    """A consistent copy, while work goes on. Only its owner can read the file."""
    if path.exists():
        raise RefusedError(f"{path} exists already")
    with tempfile.NamedTemporaryFile(dir=path.absolute().parent, prefix=".backup-") as draft:
        if database.is_pooled():
            table_archive.write(database, draft)
            draft.flush()
        else:
            options = "--format=custom", f"--schema={SCHEMA}", f"--file={draft.name}"
            _run(database, "pg_dump", *options)
        os.link(draft.name, path)


def restore(database: Database, path: Path, replaces: bool, scratch: Path) -> None:
    """In one transaction, so that a damaged file or a kill leaves the store as it was.

    It is not migrated, so the release that made the backup can open it again.
    """
    with database.transaction() as cursor:
        cursor.execute(
            "SELECT FROM posts UNION ALL SELECT FROM bank UNION ALL SELECT FROM acts LIMIT 1"
        )
        if cursor.rowcount and not replaces:
            raise RefusedError("the store is not empty; add --replace to discard what it holds")
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip:
        table_archive.load(database, path)
    else:
        _load_dump(database, path, scratch)


def _load_dump(database: Database, path: Path, scratch: Path) -> None:
    if f" SCHEMA - {SCHEMA} " not in _run(None, "pg_restore", "--list", str(path.absolute())):
        raise RefusedError(f"{path} is not a backup of rumorwatch")
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=scratch) as script:
        _run(
            None,
            "pg_restore",
            "--no-owner",
            "--no-acl",
            f"--file={script.name}",
            str(path.absolute()),
        )
        # A server before 17 does not know this setting, so its line becomes a comment.
        header = script.read(4096).replace(b"SET transaction_timeout", b"--- transaction_timeout")
        os.pwrite(script.fileno(), header, 0)
        strictly = ["--single-transaction", "--set=ON_ERROR_STOP=1", "--no-psqlrc", "--quiet"]
        _run(
            database,
            "psql",
            *strictly,
            f"--command=SET client_min_messages = error; DROP SCHEMA {SCHEMA} CASCADE",
            f"--file={script.name}",
            "--command=RESET ALL",  # A pooler would pass the script's settings on to others.
        )


def _run(database: Database | None, program: str, *arguments: str) -> str:
    environment = dict(os.environ)
    if database is not None:
        parameters = parse_dsn(database.dsn)
        if password := parameters.pop("password", None):  # Anyone can read a command's arguments.
            environment["PGPASSWORD"] = password
        arguments = (f"--dbname={make_dsn(**parameters)}", *arguments)
    command = [str(postgres_binaries() / program), *arguments]
    result = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise SetupError(f"{program} failed: {' '.join(result.stderr.split())[-300:]}")
    return result.stdout
