"""The wordings that stand for each recent story, and how far grouping has come.

Writers hold `Lock.STORIES`, except that a batch erases the anchors of the posts that it deletes.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from rumorwatch_workers.store.database import Cursor, bigint_array, write_rows
from rumorwatch_workers.store.stories import WINDOW_START, WORDS, Opening, clusters_of

# For so long after a step, other processes leave the next one to the process that took it.
LEASE_SECONDS = 10
# When there are too many anchors, a story that has been retold counts as this much more recent.
RETOLD_HOURS = 12
_WITH_LAST_SEEN = """JOIN story_clusters AS placed USING (cluster) LEFT JOIN stories ON id = story,
    LATERAL (SELECT coalesce(seen_at, (SELECT max(seen_at) FROM story_posts
        WHERE cluster = placed.cluster)) AS last_seen OFFSET 0) AS latest"""


class Progress(NamedTuple):
    position: int
    stamp: str | None
    is_leased: bool


def progress(cursor: Cursor) -> Progress:
    cursor.execute(
        f"""SELECT position, stamp,
                stamp IS NOT NULL AND stamped_at > now() - interval '{LEASE_SECONDS} seconds'
            FROM story_progress"""
    )
    return Progress(*cursor.fetchall()[0])


def advance(cursor: Cursor, position: int, stamp: str) -> None:
    cursor.execute(
        "UPDATE story_progress SET position = %s, stamp = %s, stamped_at = clock_timestamp()",
        (position, stamp),
    )


def invalidate(cursor: Cursor) -> None:
    """Whoever takes the next step reads the anchors' stories again."""
    cursor.execute("UPDATE story_progress SET stamp = NULL")


def add(cursor: Cursor, encoder: str, anchors: Sequence[tuple[Opening, bytes]]) -> None:
    """Each comes with its representation."""
    write_rows(
        cursor,
        """INSERT INTO story_anchors VALUES %s ON CONFLICT (cluster) DO UPDATE
           SET (post_id, encoder, representation) =
               (excluded.post_id, excluded.encoder, excluded.representation)""",
        [(opening.cluster, opening.post_id, encoder, stored) for opening, stored in anchors],
    )


def has_any(cursor: Cursor, story: int) -> bool:
    cursor.execute(f"SELECT FROM story_anchors WHERE cluster = ANY({clusters_of('%s')})", (story,))
    return cursor.rowcount > 0


def remove(cursor: Cursor, clusters: Collection[int]) -> None:
    cursor.execute(
        "DELETE FROM story_anchors WHERE cluster = ANY(%s::bigint[])", (bigint_array(clusters),)
    )


def erase(cursor: Cursor, post_ids: list[str]) -> None:
    """It never waits. The next step removes these rows, with any that were skipped."""
    cursor.execute(
        """UPDATE story_anchors SET representation = NULL WHERE cluster IN (
               SELECT cluster FROM story_anchors WHERE post_id = ANY(%s) FOR UPDATE SKIP LOCKED)""",
        (post_ids,),
    )


def remove_departed(cursor: Cursor, post_ids: list[str]) -> list[int]:
    """The anchors of those posts that have left their cluster. Returns the clusters."""
    cursor.execute(
        """DELETE FROM story_anchors AS anchor WHERE post_id = ANY(%s) AND NOT EXISTS (
               SELECT FROM story_posts
               WHERE (post_id, cluster) = (anchor.post_id, anchor.cluster)) RETURNING cluster""",
        (post_ids,),
    )
    return [cluster for (cluster,) in cursor]


def of_other_encoders(cursor: Cursor, encoder: str, limit: int) -> list[Opening]:
    """The posts of recent stories' anchors that an earlier release encoded."""
    cursor.execute(
        f"""SELECT cluster, post_id, coalesce({WORDS}, '') FROM (
                SELECT cluster, post_id FROM story_anchors {_WITH_LAST_SEEN}
                WHERE encoder <> %s AND representation IS NOT NULL AND last_seen > {WINDOW_START}
                LIMIT %s) AS outdated JOIN posts ON id = post_id""",
        (encoder, limit),
    )
    return [Opening(*row) for row in cursor]


def keep_recent(cursor: Cursor, encoder: str, limit: int) -> dict[int, int]:
    """Removes all other anchors. Returns the story of each that is kept, by its cluster."""
    cursor.execute(
        f"""WITH kept AS MATERIALIZED (
                SELECT cluster, story FROM story_anchors {_WITH_LAST_SEEN}
                WHERE encoder = %s AND last_seen > {WINDOW_START}
                ORDER BY last_seen + (coalesce(size, 1) > 1)::int * interval '{RETOLD_HOURS} hours'
                    DESC LIMIT %s),
            removed AS (DELETE FROM story_anchors WHERE cluster IN (
                SELECT cluster FROM story_anchors EXCEPT SELECT cluster FROM kept))
            SELECT * FROM kept""",
        (encoder, limit),
    )
    return dict(cursor.fetchall())


def representations(cursor: Cursor, clusters: Collection[int]) -> dict[int, bytes]:
    cursor.execute(
        """SELECT cluster, representation FROM story_anchors
           WHERE cluster = ANY(%s::bigint[]) AND representation IS NOT NULL""",
        (bigint_array(clusters),),
    )
    return {cluster: bytes(representation) for cluster, representation in cursor}
