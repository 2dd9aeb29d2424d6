"""The words of recent posts, for a search of stored posts."""

from typing import NamedTuple

from rumorwatch_workers.store import comments
from rumorwatch_workers.store.database import Cursor

_IS_RECENT = "text IS NOT NULL AND first_seen_at > now() - %(days)s * interval '1 day'"


class PostWords(NamedTuple):
    id: str
    text: str
    ocr_text: str
    comments: list[str]
    """Those of its sample, and perhaps a few more."""


def page(cursor: Cursor, after: str, days: float, limit: int) -> list[PostWords]:
    """By id."""
    cursor.execute(
        f"""SELECT id, text, ocr_text,
                ARRAY(SELECT DISTINCT text FROM {comments.sampled("posts.id")} AS sample)
            FROM posts JOIN verdicts ON (verdicts.post_id, verdicts.revision) = (id, posts.revision)
            WHERE id > %(after)s AND {_IS_RECENT} ORDER BY id LIMIT %(limit)s""",
        {"after": after, "days": days, "limit": limit},
    )
    return [*map(PostWords._make, cursor)]


def newest(cursor: Cursor, days: float, limit: int) -> set[str]:
    cursor.execute(
        f"SELECT id FROM posts WHERE {_IS_RECENT} ORDER BY first_seen_at DESC LIMIT %(limit)s",
        {"days": days, "limit": limit},
    )
    return {post_id for (post_id,) in cursor}
