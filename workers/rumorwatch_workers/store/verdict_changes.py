"""Each post's latest change, for programs that follow the verdicts.

Its position is in `standings`, or in `removed_posts` once the post is gone. Writers hold
`Lock.CLUSTERS` until they commit, so positions become visible in their order. A reader that goes
on from the last position it saw therefore misses nothing.
"""

from typing import NamedTuple

from rumorwatch_workers.domain.verdicts import Decision
from rumorwatch_workers.store.database import Cursor


class Change(NamedTuple):
    post_id: str
    position: int
    decision: Decision | None
    """None if the post was deleted."""


def since(cursor: Cursor, position: int, decision: Decision | None, limit: int) -> list[Change]:
    """In their order. Deletions are there whatever the decision."""
    cursor.execute(
        """(SELECT post_id, position, decision FROM standings WHERE position > %(position)s
                AND (%(decision)s IS NULL OR decision = %(decision)s)
            ORDER BY position LIMIT %(limit)s)
           UNION ALL
           (SELECT post_id, position, NULL FROM removed_posts AS removed
            WHERE position > %(position)s  -- One that expired may be back.
                AND (SELECT position FROM standings WHERE post_id = removed.post_id) IS NULL
            ORDER BY position LIMIT %(limit)s)
           ORDER BY position LIMIT %(limit)s""",
        {"position": position, "decision": decision, "limit": limit},
    )
    return [Change(*row) for row in cursor]


def last_position(cursor: Cursor) -> int:
    cursor.execute(
        """SELECT greatest(0, (SELECT max(position) FROM standings),
                           (SELECT max(position) FROM removed_posts))"""
    )
    return int(cursor.fetchall()[0][0])


def ids_after(cursor: Cursor, after: str, decision: Decision | None, limit: int) -> list[str]:
    """The posts that have this decision, or any, by id."""
    cursor.execute(
        """SELECT post_id FROM standings
           WHERE post_id > %s AND decision = coalesce(%s, decision) ORDER BY post_id LIMIT %s""",
        (after, decision, limit),
    )
    return [post_id for (post_id,) in cursor]
