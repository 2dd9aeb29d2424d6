"""Comments. Writers hold their posts' locks.

Only long threads are in the indexes by time and by rank, which take more space than the comments
do. A short one is read whole.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from rumorwatch_workers.domain.events import Comment, CommentDeletion
from rumorwatch_workers.domain.evidence import EARLIEST_COMMENTS, SAMPLED_COMMENTS, RankedComment
from rumorwatch_workers.domain.versions import latest
from rumorwatch_workers.store import stored_versions
from rumorwatch_workers.store.database import Cursor, as_json

LONGEST_UNINDEXED = SAMPLED_COMMENTS
BY_TIME, BY_RANK = "created_at, rank", "rank"


def _live(post: str) -> str:
    return f"SELECT * FROM comments WHERE post_id = {post} AND text IS NOT NULL"


def _is_indexed(post: str) -> str:
    return f"(SELECT is_indexed FROM ({_live(post)} ORDER BY id LIMIT 1) AS one)"


def leading(post: str, limits: Mapping[str, int | str]) -> str:
    """SQL for rows that include the post's first comments in each order. Some may come twice."""
    firsts = " UNION ALL ".join(
        f"({_live(post)} AND is_indexed ORDER BY {order} LIMIT {limit})"
        for order, limit in limits.items()
    )
    return f"({firsts} UNION ALL {_live(post)} AND NOT {_is_indexed(post)})"


def sampled(post: str) -> str:
    """SQL for all that `sample_comments` could pick from the thread, however long it is."""
    return leading(post, {BY_TIME: EARLIEST_COMMENTS, BY_RANK: SAMPLED_COMMENTS})


def candidates(cursor: Cursor, ids: list[str]) -> dict[str, list[RankedComment]]:
    found = defaultdict[str, list[RankedComment]](list)
    if ids:
        cursor.execute(
            f"""SELECT post, id, text, created_at, rank
                FROM unnest(%s::text[]) AS post, LATERAL {sampled("post")} AS candidate""",
            (ids,),
        )
        for post_id, *comment in cursor.fetchall():
            found[post_id].append(RankedComment._make(comment))
    return found


def store(cursor: Cursor, comments: Sequence[Sequence[Comment | CommentDeletion]]) -> None:
    """Keep the winning version of each, and each post's count, without counting its thread."""
    if not comments:
        return
    cursor.execute(
        """SELECT old.* FROM json_populate_recordset(NULL::comments, %s) AS given, LATERAL (
               SELECT post_id, id, version FROM comments
               WHERE (post_id, id) = (given.post_id, given.id) LIMIT 1) AS old""",
        (as_json({"post_id": sent[0].post_id, "id": sent[0].id} for sent in comments),),
    )
    versions = {(post_id, id_): stored_versions.unpack(stored) for post_id, id_, stored in cursor}
    rows: list[dict[str, Any]] = []
    growth: Counter[str] = Counter()
    for sent in comments:
        stored = versions.get((sent[0].post_id, sent[0].id), "")
        if (winner := latest(sent, stored)) and winner.version != stored:
            comment, version = winner.record, stored_versions.pack(winner.version)
            row = {"post_id": comment.post_id, "id": comment.id, "version": version}
            content = RankedComment.of(comment)._asdict() if isinstance(comment, Comment) else {}
            rows.append(row | content)
            growth[comment.post_id] += bool(content) - bool(stored)
    if not rows:
        return
    long = _grow(cursor, growth)
    cursor.execute(
        """INSERT INTO comments SELECT * FROM json_populate_recordset(NULL::comments, %s)
           ON CONFLICT (post_id, id) DO UPDATE SET (version, text, created_at, rank) =
               (excluded.version, excluded.text, excluded.created_at, excluded.rank)""",
        (as_json(row | {"is_indexed": row["post_id"] in long} for row in rows),),
    )


def _grow(cursor: Cursor, growth: Mapping[str, int]) -> set[str]:
    """Returns those of the posts whose threads are indexed from now on."""
    cursor.execute(
        f"""UPDATE posts SET comments_seen = posts.comments_seen + grown.comments_seen
            FROM json_populate_recordset(NULL::posts, %s) AS grown WHERE posts.id = grown.id
            RETURNING posts.id, posts.comments_seen, {_is_indexed("posts.id")}""",
        (as_json({"id": post_id, "comments_seen": by} for post_id, by in growth.items()),),
    )
    threads = cursor.fetchall()
    long = {id_ for id_, size, is_indexed in threads if is_indexed or size > LONGEST_UNINDEXED}
    if grown := [id_ for id_, _, is_indexed in threads if is_indexed is False and id_ in long]:
        cursor.execute("UPDATE comments SET is_indexed = true WHERE post_id = ANY(%s)", (grown,))
    return long
