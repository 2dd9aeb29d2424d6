"""The store's rows as a zip file of COPY streams, for where pg_dump cannot be used.

pg_dump changes its session's settings outside any transaction, and behind a pooler that session
is other clients' too. This works within one transaction, and leaves nothing in the session.
"""

import zlib
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import psycopg2
from psycopg2.sql import SQL, Composed, Identifier
from pydantic import BaseModel, ValidationError

from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.store.database import NO_DEADLINE, SCHEMA, Database

CONTENTS = "rumorwatch.json"
_EXACTLY = f"{NO_DEADLINE}; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3"
# Those that refer to another come last.
_TABLES = f"""
    SELECT relname, ARRAY(SELECT attname::text FROM pg_attribute
        WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
    FROM pg_class AS class
    WHERE relnamespace = '{SCHEMA}'::regnamespace AND relkind = 'r' AND relname <> 'alembic_version'
    ORDER BY EXISTS (SELECT FROM pg_constraint
        WHERE conrelid = class.oid AND confrelid NOT IN (0, conrelid)), relname"""


class Contents(BaseModel):
    revision: str
    tables: dict[str, list[str]]
    """Each one's columns."""
    sequences: dict[str, int]


def write(database: Database, file: IO[bytes]) -> None:
    with database.snapshot() as cursor, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        cursor.execute(f"{_EXACTLY}; SELECT version_num FROM alembic_version")
        ((revision,),) = cursor.fetchall()
        cursor.execute(_TABLES)
        tables = dict(cursor.fetchall())
        for table, columns in tables.items():
            with archive.open(table, "w", force_zip64=True) as member:
                cursor.copy_expert(_copy(table, columns, "TO STDOUT"), member)
        cursor.execute(
            """SELECT sequencename, last_value FROM pg_sequences
               WHERE schemaname = %s AND last_value IS NOT NULL""",
            (SCHEMA,),
        )
        contents = Contents(revision=revision, tables=tables, sequences=dict(cursor.fetchall()))
        archive.writestr(CONTENTS, contents.model_dump_json())


def load(database: Database, path: Path) -> None:
    """In place of all that the store holds. Raises RefusedError, and then nothing has changed."""
    try:
        with ZipFile(path) as archive:
            contents = Contents.model_validate_json(archive.read(CONTENTS))
            with database.emptied(contents.revision) as cursor:
                for table, columns in contents.tables.items():
                    cursor.execute(SQL("SELECT FROM {}").format(Identifier(table)))
                    if cursor.rowcount:  # A migration's first row.
                        cursor.execute(SQL("DELETE FROM {}").format(Identifier(table)))
                    with archive.open(table) as member:
                        cursor.copy_expert(_copy(table, columns, "FROM STDIN"), member)
                for sequence in contents.sequences.items():
                    cursor.execute("SELECT setval(%s, %s)", sequence)
    except (BadZipFile, KeyError, ValidationError, zlib.error, psycopg2.Error) as error:
        cause = type(error).__name__  # Its message may quote a post.
        raise RefusedError(f"{path} could not be loaded as a backup ({cause})") from error


def _copy(table: str, columns: list[str], direction: str) -> Composed:
    names = SQL(", ").join(map(Identifier, columns))
    return SQL("COPY {} ({}) {}").format(Identifier(table), names, SQL(direction))
