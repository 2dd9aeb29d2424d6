"""How much text the store holds for some posts."""

from collections.abc import Collection

from rumorwatch_workers.store import comments
from rumorwatch_workers.store.database import Cursor


def scored_bytes(cursor: Cursor, ids: Collection[str]) -> dict[str, int]:
    """About as much as scoring each would read: its words, its images' and its comments'."""
    cursor.execute(
        f"""SELECT id, coalesce(octet_length(post.text), 0) + coalesce(octet_length(ocr_text), 0)
                + CASE WHEN post.comments_seen = 0 THEN 0 ELSE (
                    SELECT coalesce(sum(octet_length(text)), 0)
                    FROM {comments.sampled("post.id")} AS sample) END
            FROM posts AS post
            LEFT JOIN verdicts ON (post_id, verdicts.revision) = (post.id, post.revision)
            WHERE id = ANY(%s)""",
        (list(ids),),
    )
    return dict(cursor.fetchall())
