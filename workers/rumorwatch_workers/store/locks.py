"""Every lock between processes. Each is released when its transaction ends.

A transaction that needs several takes them in this order, so that none can deadlock:

1. DEPLOYMENT: shared by batches, and exclusive for a change to the live model or the bank.
2. The rows of its posts, in sorted order.
3. CLUSTERS: held only while a batch writes clusters, the queue and alerts.

STORIES is held while posts are placed in stories, or stories are split or merged. It comes before
all three, and no batch takes it.

The others are taken alone, or are never waited for.
"""

from collections.abc import Collection
from enum import StrEnum

from psycopg2.extensions import cursor as Cursor  # noqa: N812

from rumorwatch_workers.store import stored_versions


class Lock(StrEnum):
    """The values are hashed into Postgres's advisory locks, so all releases must agree on them."""

    DEPLOYMENT = "rumorwatch deployment"
    CLUSTERS = "rumorwatch triage"
    LIVE_BATCH = "rumorwatch live"
    """Shared by batches of live events, so that a backfill can give way to them."""
    RELAY = "rumorwatch relay"
    RETRO_MATCH = "rumorwatch sweep"
    WATCHLIST = "rumorwatch watchlist"
    STORIES = "rumorwatch stories"
    CLAIMS = "rumorwatch claims"
    SIGN_IN = "rumorwatch sign-in"
    MIGRATIONS = "rumorwatch migrations"


def acquire(cursor: Cursor, lock: Lock) -> None:
    cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", (lock,))


def share(cursor: Cursor, lock: Lock) -> None:
    cursor.execute("SELECT pg_advisory_xact_lock_shared(hashtext(%s))", (lock,))


def try_acquire(cursor: Cursor, lock: Lock) -> bool:
    return _try_acquire(cursor, lock)


def try_acquire_queue(cursor: Cursor, queue: str) -> bool:
    """Each destination outside Kafka has one, held while a message is sent to it."""
    return _try_acquire(cursor, f"rumorwatch {queue}")


def _try_acquire(cursor: Cursor, lock: str) -> bool:
    cursor.execute("SELECT pg_try_advisory_xact_lock(hashtext(%s))", (lock,))
    return cursor.fetchall() == [(True,)]


def lock_posts(cursor: Cursor, ids: Collection[str], may_alert: bool) -> dict[str, str]:
    """Lock in sorted order, so that batches cannot deadlock. Returns each post's version.

    An id not yet stored gets a row, or a post and its first comment could miss each other.
    """
    cursor.execute(
        """INSERT INTO posts (id, may_alert) SELECT unnest(%s::text[]), %s
           ON CONFLICT (id) DO UPDATE SET may_alert = true
           WHERE excluded.may_alert AND NOT posts.may_alert""",
        (sorted(ids), may_alert),
    )
    cursor.execute("SELECT id, version FROM posts WHERE id = ANY(%s)", (list(ids),))
    return {post_id: stored_versions.unpack(version) for post_id, version in cursor.fetchall()}
