"""Records that were set aside, each with its reason."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from workers.records import DELETED
from workers.store.database import Cursor, Database, dicts, write_rows
from workers.store.outbox import Message, Topic

PUBLISHED_BYTES = 100_000


class Letter(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    """With its partition, -1 for what did not come from Kafka."""
    key: str
    post_id: str
    """The post whose deletion takes it along."""
    reason: str
    record: bytes


class DeadLetter(BaseModel):
    """A message of the dead-letter topic."""

    reason: str
    topic: Topic
    partition: int
    offset: int
    record: str
    """Its first 100,000 bytes, as UTF-8 as far as they are. Empty if its post was deleted."""


def store(cursor: Cursor, letters: Sequence[Letter]) -> list[Message]:
    """Under their posts' locks. Returns a message for each that was not there already."""
    stored = write_rows(
        cursor,
        f"""INSERT INTO dead_letters
            (digest, topic, partition, "offset", key, post_id, reason, record)
            SELECT digest, topic, partition, at, key, post_id, reason,
                CASE WHEN version IS DISTINCT FROM '{DELETED}' THEN record END
            FROM (VALUES %s) AS new (digest, topic, partition, at, key, post_id, reason, record)
            LEFT JOIN posts ON id = post_id ON CONFLICT DO NOTHING
            RETURNING post_id, reason, topic, partition, "offset", coalesce(record, '')""",
        [(hashlib.sha256(repr(letter).encode()).hexdigest(), *letter) for letter in letters],
    )
    messages = []
    for post_id, reason, topic, partition, offset, record in stored:
        text = bytes(record[:PUBLISHED_BYTES]).decode(errors="replace")
        letter = DeadLetter(
            reason=reason, topic=topic, partition=partition, offset=offset, record=text
        )
        messages.append(Message(Topic.DEAD_LETTER, post_id, letter.model_dump_json()))
    return messages


def purge(cursor: Cursor, post_ids: list[str]) -> None:
    cursor.execute("UPDATE dead_letters SET record = NULL WHERE post_id = ANY(%s)", (post_ids,))


def page(cursor: Cursor, before: int | None, limit: int) -> list[dict[str, Any]]:
    """The newest first."""
    cursor.execute(
        """SELECT id, at, topic, partition, "offset", key, reason, record FROM dead_letters
           WHERE id < coalesce(%s, id + 1) ORDER BY id DESC LIMIT %s""",
        (before, limit),
    )
    return [
        row | {"record": row["record"] and bytes(row["record"]).decode(errors="replace")}
        for row in dicts(cursor)
    ]


def every(database: Database) -> Iterator[dict[str, Any]]:
    before = None
    while True:
        with database.transaction() as cursor:
            letters = page(cursor, before, 100)
        if not letters:
            return
        yield from letters
        before = letters[-1]["id"]


def get(cursor: Cursor, id_: int) -> Letter | None:
    """None also if its post was deleted."""
    cursor.execute(
        """SELECT topic, partition, "offset", key, post_id, reason, record FROM dead_letters
           WHERE id = %s AND record IS NOT NULL""",
        (id_,),
    )
    if (row := cursor.fetchone()) is None:
        return None
    topic, partition, offset, key, post_id, reason, record = row
    return Letter(Topic(topic), partition, offset, key, post_id, reason, bytes(record))


def remove(cursor: Cursor, ids: Collection[int]) -> int:
    cursor.execute("DELETE FROM dead_letters WHERE id = ANY(%s::bigint[])", (list(ids),))
    return cursor.rowcount


def count(cursor: Cursor) -> int:
    cursor.execute("SELECT count(*) FROM dead_letters")
    return int(cursor.fetchall()[0][0])


def expire(cursor: Cursor, days: float) -> None:
    cursor.execute("DELETE FROM dead_letters WHERE at < now() - %s * interval '1 day'", (days,))
