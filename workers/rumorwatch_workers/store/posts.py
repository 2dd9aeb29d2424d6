"""Posts. Every function here expects the caller to hold the posts' locks."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from rumorwatch_workers.domain.events import Post
from rumorwatch_workers.domain.evidence import media_notes
from rumorwatch_workers.domain.post_parts import Passage, Wording
from rumorwatch_workers.domain.versions import DELETED
from rumorwatch_workers.store import stored_versions
from rumorwatch_workers.store.database import Cursor, as_json, dicts

MAX_SOURCE_CHARACTERS = 100
_AS_SENT = "id", "repost_of", "created_at", "edited_at", "author", "author_id", "url", "lang"


class PostState(NamedTuple):
    id: str
    text: str
    """All its words, as in `Evidence`."""
    url: str | None
    source: str | None
    created_at: datetime | None
    may_alert: bool
    comments_seen: int
    revision: int
    fingerprint: str | None
    passages: list[list[Any]] | None
    notes: list[str] | None
    author: str | None
    author_id: str | None


def wording_of(text: str, passages: list[list[Any]] | None) -> Wording:
    return Wording(text, [Passage(*passage) for passage in passages] if passages else ())


def passages_json(wording: Wording) -> str | None:
    return json.dumps(wording.passages) if wording.passages else None


def store_posts(cursor: Cursor, posts: Sequence[tuple[Post, str]], source: str | None) -> None:
    """Each comes with its version. `source` is for those that name none; the first one stays."""
    columns = "version, text, passages, notes, repost_of, created_at, edited_at, author, url, lang"
    cursor.execute(
        f"""UPDATE posts SET ({columns}) = (new.{columns.replace(", ", ", new.")}),
                author_id = coalesce(new.author_id, posts.author_id),
                source = coalesce(posts.source, new.source),
                first_seen_at = CASE WHEN posts.text IS NULL AND posts.revision > 0 THEN now()
                    ELSE posts.first_seen_at END
            FROM json_populate_recordset(NULL::posts, %s) AS new
            WHERE posts.id = new.id AND (posts.version <> new.version
                OR (posts.author_id IS NULL AND new.author_id IS NOT NULL))""",
        (as_json(_row(post, version, source) for post, version in posts),),
    )


def _row(post: Post, version: str, source: str | None) -> dict[str, Any]:
    text, passages = post.wording
    return {name: getattr(post, name) for name in _AS_SENT} | {
        "version": stored_versions.pack(version),
        "text": text,
        "passages": passages or None,
        "notes": media_notes(post.media_left_out) or None,
        "source": (post.source or source or "")[:MAX_SOURCE_CHARACTERS] or None,
    }


def delete_posts(cursor: Cursor, ids: list[str]) -> None:
    """Only the id stays, so that nothing can bring the post back."""
    expire_posts(cursor, ids)
    cursor.execute("UPDATE posts SET version = %s WHERE id = ANY(%s)", (DELETED, ids))


def expire_posts(cursor: Cursor, ids: list[str]) -> None:
    """The id and the version stay, so that an edit can bring the post back and a replay cannot."""
    cursor.execute(
        """UPDATE posts SET text = NULL, passages = NULL, notes = NULL, repost_of = NULL,
               created_at = NULL, edited_at = NULL, author = NULL, author_id = NULL, url = NULL,
               lang = NULL, source = NULL, comments_seen = 0, fingerprint = NULL,
               first_seen_at = now()
           WHERE id = ANY(%(ids)s);
           DELETE FROM comments WHERE post_id = ANY(%(ids)s);
           DELETE FROM verdicts WHERE post_id = ANY(%(ids)s);
           DELETE FROM attention_maps WHERE post_id = ANY(%(ids)s);
           DELETE FROM shadow_scores WHERE post_id = ANY(%(ids)s);
           UPDATE rulings SET text_hash = '', image_names = '{}' WHERE post_id = ANY(%(ids)s)""",
        {"ids": ids},
    )


def expired_among(cursor: Cursor, ids: Collection[str]) -> set[str]:
    """Of posts that have come and are not deleted."""
    if not ids:
        return set()
    cursor.execute("SELECT id FROM posts WHERE id = ANY(%s) AND text IS NULL", (list(ids),))
    return {post_id for (post_id,) in cursor}


def heard_of(cursor: Cursor, ids: Collection[str]) -> set[str]:
    """Those that any event has named, be it only a comment."""
    cursor.execute("SELECT id FROM posts WHERE id = ANY(%s::text[])", (list(ids),))
    return {post_id for (post_id,) in cursor}


def silence(cursor: Cursor, ids: list[str]) -> None:
    """Make them history, which raises no alert until a live event touches it."""
    cursor.execute("UPDATE posts SET may_alert = false WHERE id = ANY(%s::text[])", (ids,))


def states(cursor: Cursor, ids: Collection[str]) -> list[PostState]:
    """Of the posts that have come and are not deleted."""
    cursor.execute(
        f"""SELECT {", ".join(PostState._fields)} FROM posts
            WHERE id = ANY(%s::text[]) AND text IS NOT NULL ORDER BY id""",
        (list(ids),),
    )
    return [PostState(*row) for row in cursor]


def details(cursor: Cursor, post_id: str) -> dict[str, Any] | None:
    """Of a scored post: what its verdict does not hold."""
    cursor.execute(
        """SELECT author, author_id, url, posts.source, created_at, edited_at, repost_of,
               cluster, size AS cluster_size,
               EXISTS (SELECT FROM standings WHERE post_id = repost_of) AS has_original
           FROM posts JOIN standings ON post_id = posts.id JOIN clusters ON clusters.id = cluster
           WHERE posts.id = %s""",
        (post_id,),
    )
    return next(iter(dicts(cursor)), None)


def stored_before(cursor: Cursor, days: float, limit: int) -> list[tuple[str, bool]]:
    """Posts first heard of more than so long ago, and whether they or only comments came.

    One whose alert is about to open or to be retracted stays until that has been told.
    """
    cursor.execute(
        """SELECT id, text IS NOT NULL FROM posts
           WHERE first_seen_at < now() - %s * interval '1 day'
           AND (text IS NOT NULL OR (text IS NULL AND comments_seen > 0)) AND NOT EXISTS (
               SELECT FROM alerts WHERE post_id = posts.id
               AND num_nonnulls(waiting_since, retract_at) > 0) LIMIT %s""",
        (days, limit),
    )
    return cursor.fetchall()


def waiting_comments(cursor: Cursor) -> int:
    """Those whose post has not come."""
    cursor.execute("SELECT sum(comments_seen) FROM posts WHERE text IS NULL AND comments_seen > 0")
    return int(cursor.fetchall()[0][0] or 0)


def longest_awaited(cursor: Cursor, comments: int, limit: int) -> list[str]:
    """The fewest posts that have so many comments waiting for them."""
    cursor.execute(
        """SELECT id FROM (
               SELECT id,
                   sum(comments_seen) OVER (ORDER BY first_seen_at, id) - comments_seen AS earlier
               FROM posts WHERE text IS NULL AND comments_seen > 0
               ORDER BY first_seen_at, id LIMIT %s) AS awaited WHERE earlier < %s""",
        (limit, comments),
    )
    return [post_id for (post_id,) in cursor]


def take_waiting_comments(cursor: Cursor, ids: list[str]) -> list[dict[str, Any]]:
    """Out of the store, as records. Not those whose post has come after all."""
    cursor.execute(
        """WITH awaited AS (
               UPDATE posts SET comments_seen = 0 WHERE id = ANY(%s) AND text IS NULL RETURNING id)
           DELETE FROM comments USING awaited WHERE post_id = awaited.id AND text IS NOT NULL
           RETURNING comments.id, post_id, text, created_at""",
        (ids,),
    )
    return dicts(cursor)
