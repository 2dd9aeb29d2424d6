"""Connections, transactions and migrations."""

import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import psycopg2.errors
from psycopg2.extensions import connection as Connection  # noqa: N812
from psycopg2.extensions import cursor as Cursor  # noqa: N812
from psycopg2.extensions import make_dsn, parse_dsn
from psycopg2.extras import execute_values
from pydantic_core import to_json

from rumorwatch_workers.domain.errors import ServiceDownError, SetupError
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.store import locks
from rumorwatch_workers.store.locks import Lock

__all__ = ["Cursor", "Database", "dicts", "open_database", "write_rows"]

# A schema of its own, since a platform's database already has posts and comments.
SCHEMA = "rumorwatch"
MIGRATIONS = Path(__file__).with_name("migrations")
DEADLINE = "10min"
NO_DEADLINE = "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
# For each transaction, since behind a pooler the next one may be on another client's session.
# Compiling pays only for long analytical queries. The deadlines keep a frozen worker from holding
# its posts' locks for ever.
TRANSACTION_SETTINGS = f"""
    SET LOCAL search_path = {SCHEMA}; SET LOCAL TimeZone = UTC; SET LOCAL jit = off;
    SET LOCAL statement_timeout = '{DEADLINE}';
    SET LOCAL idle_in_transaction_session_timeout = '{DEADLINE}'"""
CONNECTION_DEFAULTS = {
    "application_name": "rumorwatch",
    "client_encoding": "UTF8",
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "tcp_user_timeout": "60000",
}


class Database:
    """Each thread gets a connection of its own, and a new one after an outage."""

    def __init__(self, dsn: str, revive: Callable[[], str] | None = None) -> None:
        """`revive` starts the server again if it has died, and says where it then listens."""
        self._revive = revive
        try:
            self.dsn = make_dsn(**CONNECTION_DEFAULTS | parse_dsn(dsn))
        except psycopg2.ProgrammingError:  # Its message would quote the password.
            raise SetupError("RUMORWATCH_DATABASE_URL is not a postgresql:// URL") from None
        self._thread = threading.local()
        self._connections: weakref.WeakSet[Connection] = weakref.WeakSet()

    def transaction(self) -> AbstractContextManager[Cursor]:
        """Commits unless the block raises. Raises ServiceDownError if it may be tried again."""
        return self._transaction("connection")

    @contextmanager
    def turn(self, lock: Lock) -> Iterator[bool]:
        """Yields whether it got the lock. The block may run transactions while it holds it."""
        with self._transaction("lock_connection") as cursor:
            cursor.execute(NO_DEADLINE)
            yield locks.try_acquire(cursor, lock)

    @contextmanager
    def _transaction(self, slot: str) -> Iterator[Cursor]:
        try:
            connection = getattr(self._thread, slot, None)
            if connection is None or connection.closed:
                connection = self._connect()
                setattr(self._thread, slot, connection)
                self._connections.add(connection)
            with connection, connection.cursor() as cursor:
                cursor.execute(TRANSACTION_SETTINGS)
                yield cursor
        except psycopg2.Error as error:
            # A connection that breaks in the middle of an answer raises the bare DatabaseError.
            is_down = isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError)
            if not is_down and type(error) is not psycopg2.DatabaseError:
                raise
            raise ServiceDownError(f"Postgres: {str(error).strip().splitlines()[0]}") from error

    def _connect(self) -> Connection:
        try:
            return psycopg2.connect(self.dsn)
        except psycopg2.OperationalError:
            if self._revive is None:
                raise
        self.dsn = make_dsn(self.dsn, **parse_dsn(self._revive()))
        return psycopg2.connect(self.dsn)

    def migrate(self) -> None:
        """Bring the tables up to date, in one transaction. Several processes may try at once."""
        if self._revision() == max(MIGRATIONS.glob("versions/v*.py")).name[1:4]:
            return  # Without importing Alembic, which takes half a second.
        with self._migrated("head", empties=False):
            pass

    def emptied(self, revision: str) -> AbstractContextManager[Cursor]:
        """A transaction in which the store is a new one, of this revision."""
        return self._migrated(revision, empties=True)

    @contextmanager
    def _migrated(self, revision: str, empties: bool) -> Iterator[Cursor]:
        import alembic.command
        import alembic.config
        import alembic.util
        import sqlalchemy

        engine = sqlalchemy.create_engine(
            "postgresql+psycopg2://", creator=self._connect, poolclass=sqlalchemy.NullPool
        )
        try:
            with engine.begin() as connection:
                connection.exec_driver_sql(f"{TRANSACTION_SETTINGS}; {NO_DEADLINE}")
                cursor = cast(Cursor, connection.connection.cursor())
                locks.acquire(cursor, Lock.MIGRATIONS)
                if empties:
                    connection.execute(sqlalchemy.schema.DropSchema(SCHEMA, cascade=True))
                if not sqlalchemy.inspect(connection).has_schema(SCHEMA):
                    connection.execute(sqlalchemy.schema.CreateSchema(SCHEMA))
                config = alembic.config.Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                alembic.command.upgrade(config, revision)
                yield cursor
        except alembic.util.CommandError as error:
            raise SetupError(f"a newer rumorwatch made this database: {error}") from error
        except sqlalchemy.exc.DBAPIError as error:
            raise SetupError(f"cannot set up the tables: {error.orig}") from error

    def _revision(self) -> str | None:
        with suppress(psycopg2.errors.UndefinedTable), self.transaction() as cursor:
            cursor.execute("SELECT max(version_num) FROM alembic_version")
            return str(cursor.fetchall()[0][0])
        return None

    def ping(self) -> None:
        """Raises ServiceDownError unless the server answers."""
        with self.transaction() as cursor:
            cursor.execute("SELECT 1")

    def is_pooled(self) -> bool:
        """Whether a pooler stands before the server. It gives clients made-up process ids."""
        with self.transaction() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            return cursor.fetchall() != [(cursor.connection.get_backend_pid(),)]

    @contextmanager
    def snapshot(self) -> Iterator[Cursor]:
        """A transaction whose queries all see the same moment."""
        with self.transaction() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield cursor

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()


@contextmanager
def open_database(settings: Settings, migrates: bool = True) -> Iterator[Database]:
    """The user's Postgres or else the private one."""
    with ExitStack() as exits:
        if settings.database_url is None:
            from rumorwatch_workers.store.private.server import private_postgres, revive

            dsn = exits.enter_context(private_postgres(settings.home))
            database = Database(dsn, partial(revive, settings.home))
        else:
            database = Database(settings.database_url.get_secret_value())
        exits.callback(database.close)
        if migrates:
            database.migrate()
        yield database


def write_rows(
    cursor: Cursor,
    statement: str,
    rows: Sequence[Sequence[Any]],
    template: str | None = None,
) -> list[Any]:
    """Run a statement that has `VALUES %s` on many rows at once. Returns what it returns."""
    fetch = "RETURNING" in statement
    return execute_values(cursor, statement, rows, template, page_size=1000, fetch=fetch) or []


def as_json(rows: Iterable[Mapping[str, Any]]) -> str:
    """For `json_populate_recordset`, which takes many rows far sooner than `write_rows` does.

    A column that a row lacks is null. Bytes must be given as `bytea` spells them.
    """
    return to_json(list(rows)).decode()


def bytea(data: bytes) -> str:
    return f"\\x{data.hex()}"


def dicts(cursor: Cursor) -> list[dict[str, Any]]:
    """The rows just selected, by column name."""
    names = [column.name for column in cursor.description or ()]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def bigint_array(keys: Collection[int]) -> str:
    """As one literal, which Postgres parses ten times as fast as an ARRAY[…]."""
    return "{" + ",".join(map(str, keys)) + "}"
