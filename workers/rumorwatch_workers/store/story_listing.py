"""What people read of stories."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from rumorwatch_workers.domain.stories import Order, Story
from rumorwatch_workers.store.comments import BY_RANK, leading
from rumorwatch_workers.store.current_verdicts import EXCERPT
from rumorwatch_workers.store.database import Cursor, dicts
from rumorwatch_workers.store.stories import WINDOW_START, WORDS, clusters_of, figures_of

TREND = "trend"
"""The kind of referral that puts a story in the queue."""

_HOUR_AGO = "now() - interval '1 hour'"
_IN_STORY = f"cluster = ANY({clusters_of('%(story)s')})"
_ORDERS = {
    # The exact growth is counted only for those listed. This supposes an even burst.
    "growth": f"""CASE WHEN last_at > {_HOUR_AGO}
        THEN burst * date_part('epoch', last_at - ({_HOUR_AGO})) ELSE 0 END DESC, size DESC, id""",
    "size": "size DESC, id",
}


class Told(NamedTuple):
    """A cluster of a story, by its first post that has no ruling, or else by its first."""

    cluster: int
    size: int
    ruled: int
    post_id: str
    words: str
    score: float | None
    is_allowed: bool


def top(cursor: Cursor, order: Order, limit: int) -> list[Story]:
    """Of the stories with two posts or more, one of which came within the window."""
    chosen = f"""SELECT * FROM stories WHERE size > 1 AND seen_at > {WINDOW_START}
                 ORDER BY {_ORDERS[order]} LIMIT %s"""
    listed = _summaries(cursor, chosen, limit)
    return sorted(listed, key=lambda story: (-getattr(story, order), -story.size, story.id))


def summary(cursor: Cursor, story: int) -> Story | None:
    unlisted = f"""SELECT id, NULL::text AS entry, figures.* FROM (SELECT %s::bigint AS id) AS one,
                   LATERAL ({figures_of("one.id")}) AS figures WHERE size > 0"""
    found = _summaries(cursor, "SELECT * FROM stories WHERE id = %s", story)
    return next(iter(found or _summaries(cursor, unlisted, story)), None)


def _summaries(cursor: Cursor, chosen: str, parameter: int) -> list[Story]:
    cursor.execute(
        f"""WITH trending AS MATERIALIZED (
                SELECT DISTINCT ON (story) story, reason FROM referrals
                JOIN story_posts USING (post_id) JOIN story_clusters USING (cluster)
                WHERE kind = '{TREND}' AND at > {WINDOW_START} ORDER BY story, at DESC)
            SELECT chosen.id, size, authors, flagged, ruled, chosen.ruling, first_at, last_at,
                first_post, {EXCERPT} AS text, trending.reason AS trend, bank.id AS entry,
                bank.claim,
                (SELECT count(DISTINCT author) FROM story_posts WHERE posted_at > {_HOUR_AGO}
                     AND cluster = ANY({clusters_of("chosen.id")})) AS growth
            FROM ({chosen}) AS chosen
            LEFT JOIN (SELECT id, left(text, 500) AS claim FROM bank) AS bank ON bank.id = entry
            LEFT JOIN trending ON story = chosen.id
            LEFT JOIN standings ON post_id = first_post LEFT JOIN posts ON posts.id = post_id""",
        (parameter,),
    )
    return [Story(**row) for row in dicts(cursor)]


def post_ids(cursor: Cursor, story: int, after: str = "", limit: int | None = None) -> list[str]:
    cursor.execute(
        f"""SELECT post_id FROM standings WHERE {_IN_STORY} AND post_id > %(after)s
            ORDER BY post_id || '' LIMIT %(limit)s""",  # Not by the primary key, through all posts.
        {"story": story, "after": after, "limit": limit},
    )
    return [post_id for (post_id,) in cursor]


def largest_clusters(cursor: Cursor, story: int, limit: int) -> list[Told]:
    cursor.execute(
        f"""SELECT largest.cluster, size, ruled, id, {WORDS}, score,
                EXISTS (SELECT FROM bank WHERE bank.id = entry AND is_allowed)
            FROM (SELECT cluster, count(*) AS size, count(ruling) AS ruled FROM standings
                  WHERE {_IN_STORY} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %(limit)s) AS largest,
            LATERAL (SELECT post_id, score, entry FROM standings
                     LEFT JOIN story_posts USING (post_id) WHERE standings.cluster = largest.cluster
                     ORDER BY standings.ruling IS NOT NULL, posted_at, post_id LIMIT 1) AS first
            JOIN posts ON id = first.post_id ORDER BY size DESC, largest.cluster""",
        {"story": story, "limit": limit},
    )
    return [Told(*row) for row in cursor]


def volume(
    cursor: Cursor, story: int, start: datetime, step: timedelta
) -> list[tuple[int, str, int]]:
    """The number of a step, a decision, and how many posts of that step have it."""
    cursor.execute(
        f"""SELECT floor(extract(epoch FROM posted_at - %(start)s) / %(step)s)::int, decision,
                count(*)
            FROM (SELECT post_id, posted_at FROM story_posts WHERE {_IN_STORY}) AS told
            JOIN standings USING (post_id) GROUP BY 1, 2""",
        {"story": story, "start": start, "step": step.total_seconds()},
    )
    return cursor.fetchall()


def subjects(cursor: Cursor, story: int, are_domains: bool, limit: int) -> list[dict[str, Any]]:
    """Those with the most posts in it, and then the earliest. `rumors` counts any story's."""
    cursor.execute(
        f"""SELECT kind, top.source, value, top.posts,
                CASE WHEN kind = 'author' THEN author END AS name,
                (SELECT count(*) FROM post_subjects WHERE key = top.key AND is_rumor) AS rumors
            FROM (SELECT key, kind, post_subjects.source, value, count(*) AS posts,
                      min(post_id) AS post_id, min(posted_at) AS first_at
                  FROM standings JOIN post_subjects USING (post_id)
                  WHERE {_IN_STORY} AND (kind = 'domain') = %(are_domains)s
                  GROUP BY 1, 2, 3, 4 ORDER BY posts DESC, first_at, key LIMIT %(limit)s) AS top
            JOIN posts ON id = post_id ORDER BY top.posts DESC, first_at, key""",
        {"story": story, "are_domains": are_domains, "limit": limit},
    )
    return dicts(cursor)


def comments(cursor: Cursor, story: int, limit: int) -> list[tuple[str, str]]:
    """A fixed sample from its most discussed posts: each one's post, and the start of its text."""
    cursor.execute(
        f"""SELECT post_id, text FROM (
                SELECT post_id FROM story_posts WHERE {_IN_STORY} AND comments > 0
                ORDER BY comments DESC, post_id LIMIT %(limit)s) AS discussed, LATERAL (
                SELECT left(text, 500) AS text, rank
                FROM {leading("discussed.post_id", {BY_RANK: limit})} AS thread) AS sampled
            ORDER BY rank, post_id LIMIT %(limit)s""",
        {"story": story, "limit": limit},
    )
    return cursor.fetchall()
