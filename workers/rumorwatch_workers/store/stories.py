"""Which clusters form a story, and each story's figures. Writers hold `Lock.STORIES`.

Most stories have one post. Such a story has no row in `stories` until a moderator edits it.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from rumorwatch_workers.store.database import Cursor, bigint_array

WINDOW_HOURS = 72
WINDOW_START = f"now() - interval '{WINDOW_HOURS} hours'"
# A story's last hour is compared with so many hours before it.
USUAL_HOURS = 6
# More than the matcher reads of a post.
READ_CHARACTERS = 4000
WORDS = f"""left(text || E'\\n' || coalesce((SELECT ocr_text FROM verdicts
    WHERE (verdicts.post_id, verdicts.revision) = (posts.id, posts.revision)), ''),
    {READ_CHARACTERS})"""
"""Of a row of `posts`: its message, and then the text in its images."""


class Opening(NamedTuple):
    """A cluster's first post."""

    cluster: int
    post_id: str
    words: str
    """Empty if it came before the window."""


def story_of(cluster: str) -> str:
    """SQL for the story of the cluster that this SQL gives."""
    return f"""coalesce((SELECT story FROM story_clusters AS placed
                         WHERE placed.cluster = {cluster}), {cluster})"""


def clusters_of(story: str) -> str:
    """SQL for an array of the story's clusters."""
    return f"ARRAY(SELECT cluster FROM story_clusters WHERE story = {story})"


def clusters_beside(cluster: str) -> str:
    """SQL for an array of the cluster and the others of its story."""
    return f"({clusters_of(story_of(cluster))} || {cluster}::bigint)"


def follow_posts(cursor: Cursor, ids: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Count these posts as they are now. Returns their clusters before, and after."""
    cursor.execute(
        "DELETE FROM story_posts WHERE post_id = ANY(%s) RETURNING post_id, cluster", (ids,)
    )
    before = dict(cursor.fetchall())
    cursor.execute(
        f"""INSERT INTO story_posts
            SELECT id, cluster,
                coalesce((SELECT key FROM post_subjects WHERE post_id = id AND kind <> 'domain'),
                         hashtextextended(id, 0)),
                least(created_at, first_seen_at), first_seen_at, comments_seen,
                standings.may_alert OR coalesce(created_at > {WINDOW_START}, false),
                decision IN ('alert', 'review'), ruling
            FROM standings JOIN posts ON id = post_id WHERE post_id = ANY(%s)
            RETURNING post_id, cluster""",
        (ids,),
    )
    return before, dict(cursor.fetchall())


def unplaced(cursor: Cursor, clusters: Collection[int]) -> list[Opening]:
    """Those of the clusters that have no story yet, the earliest first."""
    return _openings(
        cursor,
        """SELECT first.* FROM unnest(%s::bigint[]) AS new, LATERAL (
               SELECT * FROM story_posts WHERE cluster = new ORDER BY posted_at LIMIT 1) AS first
           WHERE NOT EXISTS (SELECT FROM story_clusters WHERE cluster = new)""",
        bigint_array(clusters),
    )


def opening(cursor: Cursor, story: int) -> Opening | None:
    """The story's first post that came within the window."""
    chosen = f"""SELECT * FROM story_posts WHERE cluster = ANY({clusters_of("%s")})
                 AND seen_at > {WINDOW_START} ORDER BY posted_at LIMIT 1"""
    return next(iter(_openings(cursor, chosen, story)), None)


def _openings(cursor: Cursor, chosen: str, parameter: object) -> list[Opening]:
    cursor.execute(
        f"""SELECT cluster, post_id,
                coalesce(CASE WHEN seen_at > {WINDOW_START} THEN {WORDS} END, '')
            FROM ({chosen}) AS chosen JOIN posts ON id = post_id ORDER BY posted_at, cluster""",
        (parameter,),
    )
    return [Opening(*row) for row in cursor]


def place(cursor: Cursor, clusters: Collection[int], story: int) -> None:
    place_each(cursor, dict.fromkeys(clusters, story))


def place_each(cursor: Cursor, homes: Mapping[int, int]) -> None:
    """Each cluster in its story."""
    cursor.execute(
        """INSERT INTO story_clusters SELECT * FROM unnest(%s::bigint[], %s::bigint[])
           ON CONFLICT (cluster) DO UPDATE SET story = excluded.story""",
        (bigint_array(homes), bigint_array(homes.values())),
    )


def of_clusters(cursor: Cursor, clusters: Collection[int]) -> set[int]:
    cursor.execute(
        "SELECT story FROM story_clusters WHERE cluster = ANY(%s::bigint[])",
        (bigint_array(clusters),),
    )
    return {story for (story,) in cursor}


def current_id(cursor: Cursor, story: int) -> int | None:
    """Its own, or that of the story that it was merged into. None if it is gone."""
    cursor.execute(
        """SELECT coalesce((SELECT story FROM story_clusters WHERE story = %(id)s LIMIT 1),
                           (SELECT story FROM story_clusters WHERE cluster = %(id)s))""",
        {"id": story},
    )
    found: int | None = cursor.fetchall()[0][0]
    return found


def clusters(cursor: Cursor, story: int) -> set[int]:
    cursor.execute(f"SELECT {clusters_of('%s')}", (story,))
    return set(cursor.fetchall()[0][0])


def merge(cursor: Cursor, story: int, into: int) -> None:
    cursor.execute("UPDATE story_clusters SET story = %s WHERE story = %s", (into, story))
    summarize(cursor, [into], however_small=True)
    cursor.execute(
        """WITH merged AS (DELETE FROM stories WHERE id = %(story)s RETURNING entry)
           UPDATE stories SET entry = coalesce(stories.entry, merged.entry) FROM merged
           WHERE id = %(into)s""",
        {"story": story, "into": into},
    )


def edited(cursor: Cursor, ids: Collection[int]) -> set[int]:
    """Those that a moderator has split or merged."""
    cursor.execute("SELECT id FROM stories WHERE is_edited AND id = ANY(%s)", (list(ids),))
    return {id_ for (id_,) in cursor}


def mark_edited(cursor: Cursor, ids: Collection[int]) -> None:
    summarize(cursor, ids, however_small=True)
    cursor.execute(
        "UPDATE stories SET is_edited = true, assessed = 0, trend = NULL WHERE id = ANY(%s)",
        (list(ids),),
    )


def name_entry(cursor: Cursor, story: int, entry: str) -> None:
    summarize(cursor, [story], however_small=True)
    cursor.execute("UPDATE stories SET entry = %s WHERE id = %s", (entry, story))


def drop_emptied(cursor: Cursor, clusters: Collection[int]) -> None:
    cursor.execute(
        """DELETE FROM story_clusters AS placed WHERE cluster = ANY(%s::bigint[])
               AND NOT EXISTS (SELECT FROM story_posts WHERE cluster = placed.cluster)""",
        (bigint_array(clusters),),
    )


def figures_of(story: str) -> str:
    """SQL for one row, with the columns of `stories` that are counted from the story's posts."""
    return f"""SELECT count(*) AS size, count(DISTINCT author) AS authors,
            sum(comments) AS comments, count(*) FILTER (WHERE is_flagged) AS flagged,
            count(ruling) AS ruled, mode() WITHIN GROUP (ORDER BY ruling) AS ruling,
            min(post_id) FILTER (WHERE posted_at = first_at) AS first_post,
            min(posted_at) AS first_at, max(posted_at) AS last_at, max(seen_at) AS seen_at,
            bool_or(is_live) AS is_live,
            count(DISTINCT author) FILTER (WHERE age < interval '1 hour') AS burst,
            count(DISTINCT author) FILTER (WHERE age >= interval '1 hour'
                AND age < interval '{1 + USUAL_HOURS} hours') / {USUAL_HOURS}.0 AS usual
        FROM (SELECT *, min(posted_at) OVER () AS first_at,
                  max(posted_at) OVER () - posted_at AS age
              FROM story_posts WHERE cluster = ANY({clusters_of(story)})) AS told"""


def summarize(cursor: Cursor, ids: Collection[int], however_small: bool = False) -> None:
    """Count their figures afresh, and remove those that have no posts left."""
    columns = """size, authors, comments, flagged, ruled, ruling, first_post, first_at, last_at,
        seen_at, is_live, burst, usual"""
    cursor.execute(
        f"""INSERT INTO stories (id, {columns})
            SELECT wanted, figures.* FROM unnest(%(ids)s::bigint[]) AS wanted,
                LATERAL ({figures_of("wanted")}) AS figures
            WHERE size > 0 AND (%(always)s OR (SELECT true FROM stories WHERE id = wanted)
                OR EXISTS (SELECT FROM story_posts WHERE cluster = ANY({clusters_of("wanted")})
                           OFFSET 1))
            ON CONFLICT (id) DO UPDATE SET ({columns}) =
                ({", ".join(f"excluded.{name.strip()}" for name in columns.split(","))});
            DELETE FROM stories WHERE id = ANY(%(ids)s::bigint[])
                AND NOT EXISTS (SELECT FROM story_clusters WHERE story = id)""",
        {"ids": bigint_array(ids), "always": however_small},
    )
