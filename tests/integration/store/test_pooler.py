"""Through PgBouncer in transaction mode, where clients take turns on the server's sessions."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from psycopg2.extensions import make_dsn, parse_dsn

from ops.servers import free_port, serving
from rumorwatch_workers.application import Application
from rumorwatch_workers.domain.errors import RefusedError
from rumorwatch_workers.environment.settings import Settings
from rumorwatch_workers.store.backup import back_up, restore
from rumorwatch_workers.store.database import Database
from rumorwatch_workers.store.locks import Lock
from rumorwatch_workers.store.private.server import ROOT_STAND_IN
from tests.integration.store.test_database import ask
from tests.samples import ENGLISH, RUMOR, events, stored
from tests.signals import rule
from tests.stories import tell

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
CONFIGURATION = """
[databases]
pooled = host={host} dbname={dbname} user={user} password={password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen_port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""
LEFT_IN_SESSION = """SELECT name FROM pg_settings WHERE source = 'session'
                     AND name NOT IN ('application_name', 'client_encoding')
                     AND name <> 'transaction_isolation'  -- Each transaction resets it.
                     UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory'
                     AND pid = pg_backend_pid()"""

pytestmark = pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")


@pytest.fixture
def pooled(database_url, tmp_path):
    port = free_port()
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        Path(file.name).write_text(
            CONFIGURATION.format(**parse_dsn(database_url), listen_port=port)
        )
        command = [PGBOUNCER, file.name]
        if os.geteuid() == 0:  # It refuses root, and must reach the server's socket.
            os.chown(file.name, ROOT_STAND_IN, ROOT_STAND_IN)
            command = ["setpriv", f"--reuid={ROOT_STAND_IN}", *command]
        dsn = make_dsn(host="127.0.0.1", port=port, dbname="pooled", user="anyone")
        with serving(command, port, tmp_path / "pgbouncer.log"), closing(Database(dsn)) as database:
            database.migrate()
            yield database


def left_for_other_clients(pooled):
    return [row for _ in range(4) for row in ask(pooled.dsn, LEFT_IN_SESSION)]


def test_pipeline_works_and_leaves_nothing_in_the_shared_sessions(pooled, scorer):
    with (
        closing(Database(pooled.dsn)) as other,
        pooled.turn(Lock.RETRO_MATCH) as has_turn,
        other.turn(Lock.RETRO_MATCH) as other_has_turn,
    ):
        assert (has_turn, other_has_turn) == (True, False)
    with closing(Application(Settings(), pooled, scorer)) as application:
        for post_id in "abc":
            application.ingest.take_events(events({"id": post_id, "text": RUMOR}))
        assert list(stored(application)) == ["a", "b", "c"]
    assert left_for_other_clients(pooled) == []


def test_either_kind_of_backup_is_restored_whole(pooled, database, application, query, tmp_path):
    def rows():
        names = query("SELECT tablename FROM pg_tables WHERE schemaname = 'rumorwatch'")
        return {name: query(f"SELECT r::text FROM {name} AS r ORDER BY 1") for (name,) in names}

    application.accounts.add("owner", "ana", "admin", "correct horse battery")
    application.accounts.start_session("ana")
    tell(application, {"id": "a", "text": f"{RUMOR}\t\\N\n\\.", "comments": [{"id": 1}]})
    rule(application, "a", remembers=True)
    before = rows()
    back_up(pooled, tmp_path / "pooled")
    back_up(database, tmp_path / "direct")
    for name in "direct", "pooled":
        restore(pooled, tmp_path / name, replaces=True, scratch=tmp_path)
        assert rows() == before
        tell(application, {"id": "b", "text": ENGLISH})
        rule(application, "b")
        assert list(stored(application)) == ["a", "b"]
    assert left_for_other_clients(pooled) == []


def test_damaged_archive_leaves_the_store_as_it_was(pooled, application, tmp_path):
    tell(application, {"id": "a", "text": RUMOR})
    back_up(pooled, path := tmp_path / "backup")
    whole = path.read_bytes()
    middle = whole.index(b"verdicts") + 60
    for damaged in whole[:-100], whole[:middle] + bytes(8) + whole[middle + 8 :]:
        path.write_bytes(damaged)
        with pytest.raises(RefusedError, match="could not be loaded"):
            restore(pooled, path, replaces=True, scratch=tmp_path)
        assert list(stored(application)) == ["a"]
