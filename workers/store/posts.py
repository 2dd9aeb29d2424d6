"""Posts and their comments. Every function here expects the caller to hold the posts' locks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from workers.records import DELETED, Comment, CommentDeletion, Post
from workers.scoring.evidence import EARLIEST_COMMENTS, SAMPLED_COMMENTS, RankedComment
from workers.store.database import Cursor, write_rows
from workers.verdict import AlertState, Decision


class PostState(NamedTuple):
    id: str
    text: str
    url: str | None
    may_alert: bool
    comments_seen: int
    revision: int
    fingerprint: str | None
    decision: Decision | None
    alert: AlertState | None


def lock(cursor: Cursor, ids: Collection[str], may_alert: bool) -> dict[str, str]:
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
    return dict(cursor.fetchall())


def store_posts(cursor: Cursor, posts: Sequence[Post]) -> None:
    write_rows(
        cursor,
        """UPDATE posts SET (version, text, created_at, edited_at, author, url, lang) =
               (new.version, new.text, new.created_at, new.edited_at, new.author, new.url, new.lang)
           FROM (VALUES %s) AS new (id, version, text, created_at, edited_at, author, url, lang)
           WHERE posts.id = new.id""",
        [
            (p.id, p.version, p.text, p.created_at, p.edited_at, p.author, p.url, p.lang)
            for p in posts
        ],
        "(%s, %s, %s, %s::timestamptz, %s::timestamptz, %s, %s, %s)",
    )


def delete_posts(cursor: Cursor, ids: list[str]) -> None:
    """Only the id stays, so that a replay cannot bring the post back."""
    cursor.execute(
        """UPDATE posts SET version = %(deleted)s, text = NULL, created_at = NULL, edited_at = NULL,
               author = NULL, url = NULL, lang = NULL, comments_seen = 0, fingerprint = NULL
           WHERE id = ANY(%(ids)s);
           DELETE FROM comments WHERE post_id = ANY(%(ids)s);
           DELETE FROM verdicts WHERE post_id = ANY(%(ids)s);
           DELETE FROM attention_maps WHERE post_id = ANY(%(ids)s);
           DELETE FROM outbox WHERE key = ANY(%(ids)s)""",
        {"ids": ids, "deleted": DELETED},
    )


def store_comments(cursor: Cursor, comments: Sequence[Comment | CommentDeletion]) -> None:
    """Keep the greater version of each, and each post's count, without counting its thread."""
    if not comments:
        return
    cursor.execute(
        """SELECT post_id, id, version FROM unnest(%s::text[], %s::text[]) AS given (post, comment),
           LATERAL (SELECT * FROM comments WHERE post_id = post AND id = comment LIMIT 1) AS old""",
        ([comment.post_id for comment in comments], [comment.id for comment in comments]),
    )
    versions = {(post_id, id_): version for post_id, id_, version in cursor}
    rows = []
    growth: Counter[str] = Counter()
    for comment in comments:
        stored = versions.get((comment.post_id, comment.id), "")
        if comment.version > stored:
            is_live = isinstance(comment, Comment)
            content = RankedComment.of(comment)[1:] if isinstance(comment, Comment) else [None] * 3
            rows.append((comment.post_id, comment.id, comment.version, *content))
            growth[comment.post_id] += is_live - bool(stored)
    write_rows(
        cursor,
        """INSERT INTO comments (post_id, id, version, text, created_at, rank) VALUES %s
           ON CONFLICT (post_id, id) DO UPDATE SET (version, text, created_at, rank) =
               (excluded.version, excluded.text, excluded.created_at, excluded.rank)""",
        rows,
    )
    write_rows(
        cursor,
        """UPDATE posts SET comments_seen = comments_seen + grown.by
           FROM (VALUES %s) AS grown (id, by) WHERE posts.id = grown.id""",
        list(growth.items()),
    )


def states(cursor: Cursor, ids: Collection[str]) -> list[PostState]:
    """Of the posts that have come and are not deleted."""
    cursor.execute(
        """SELECT posts.id, text, url, may_alert, posts.comments_seen, posts.revision, fingerprint,
               decision, alerts.state
           FROM posts
           LEFT JOIN verdicts ON (verdicts.post_id, verdicts.revision) = (posts.id, posts.revision)
           LEFT JOIN alerts ON alerts.post_id = posts.id
           WHERE posts.id = ANY(%s) AND text IS NOT NULL ORDER BY posts.id""",
        (list(ids),),
    )
    return [PostState(*row) for row in cursor]


def comment_candidates(cursor: Cursor, ids: list[str]) -> dict[str, list[RankedComment]]:
    """All that `sample_comments` could pick from each thread, however long the thread is."""
    cursor.execute(
        """SELECT post, id, text, created_at, rank FROM unnest(%s::text[]) AS post, LATERAL (
               (SELECT * FROM comments WHERE post_id = post AND text IS NOT NULL
                ORDER BY created_at, rank LIMIT %s)
               UNION ALL
               (SELECT * FROM comments WHERE post_id = post AND text IS NOT NULL
                ORDER BY rank LIMIT %s)
           ) AS candidate""",
        (ids, EARLIEST_COMMENTS, SAMPLED_COMMENTS),
    )
    candidates = defaultdict(list)
    for post_id, *comment in cursor:
        candidates[post_id].append(RankedComment(*comment))
    return candidates
