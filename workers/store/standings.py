"""Where each scored post stands now. Writers hold the post's lock, and then the triage lock."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from workers.store.database import Cursor, write_rows
from workers.verdict import Decision, Label

FLAGGED = ("alert", "review")
# Of a post joined to its standing. After a mere caption comes the text in its images.
EXCERPT = """left(text || CASE WHEN length(text) < 20 THEN substr(searchable, length(text) + 1)
                          ELSE '' END, 200)"""


class Standing(NamedTuple):
    post_id: str
    model: str
    score: float | None
    decision: Decision
    ruling: Label | None
    entry: str | None
    may_alert: bool
    cluster: int
    cluster_basis: int | None
    source: str | None


_COLUMNS = ", ".join(Standing._fields)


def lock(cursor: Cursor) -> None:
    """Clusters and alerts span posts, so one batch at a time changes them. Lock no post after."""
    cursor.execute("SELECT pg_advisory_xact_lock(hashtext('rumorwatch triage'))")


def of(cursor: Cursor, ids: Collection[str]) -> dict[str, Standing]:
    cursor.execute(
        f"SELECT {_COLUMNS} FROM standings WHERE post_id = ANY(%s::text[])", (list(ids),)
    )
    return {row[0]: Standing(*row) for row in cursor}


def store(cursor: Cursor, rows: Sequence[tuple[Standing, str]]) -> None:
    """Each comes with the text that searches look in."""
    columns = (*Standing._fields, "searchable")
    write_rows(
        cursor,
        f"""INSERT INTO standings ({", ".join(columns)}) VALUES %s ON CONFLICT (post_id) DO UPDATE
            SET {", ".join(f"{name} = excluded.{name}" for name in columns)},
                decided_at = DEFAULT""",
        [(*standing, searchable) for standing, searchable in rows],
    )


def make_live(cursor: Cursor, ids: list[str]) -> None:
    cursor.execute("UPDATE standings SET may_alert = true WHERE post_id = ANY(%s::text[])", (ids,))


def remove(cursor: Cursor, ids: list[str]) -> None:
    cursor.execute("DELETE FROM standings WHERE post_id = ANY(%s::text[])", (ids,))


def resting_on(cursor: Cursor, entries: Collection[str]) -> list[str]:
    """The posts that match, or are allowed by, these entries of the bank."""
    cursor.execute("SELECT post_id FROM standings WHERE entry = ANY(%s::text[])", (list(entries),))
    return [post_id for (post_id,) in cursor]


def scored_by_others(cursor: Cursor, model: str, after: str, limit: int) -> list[str]:
    cursor.execute(
        "SELECT post_id FROM standings WHERE post_id > %s AND model <> %s ORDER BY 1 LIMIT %s",
        (after, model, limit),
    )
    return [post_id for (post_id,) in cursor]


def recent(
    cursor: Cursor, days: float, after: str, limit: int
) -> list[tuple[str, str, str, list[memoryview]]]:
    """By id: each post's text, OCR text and perceptual hashes."""
    cursor.execute(
        """SELECT id, text, ocr_text, ARRAY(
               SELECT likeness FROM post_images JOIN image_analyses USING (digest)
               WHERE post_images.post_id = id AND likeness IS NOT NULL)
           FROM posts JOIN verdicts ON (verdicts.post_id, verdicts.revision) = (id, posts.revision)
           WHERE id > %s AND first_seen_at > now() - %s * interval '1 day' ORDER BY id LIMIT %s""",
        (after, days, limit),
    )
    return cursor.fetchall()


def peak_scores(cursor: Cursor, model: str, days: float) -> list[tuple[float, int, bool, float]]:
    """For each recent post scored by these weights, whatever their thresholds.

    Its highest score, its cluster, whether it is known for a rumor, and when it was posted.
    """
    cursor.execute(
        """WITH own AS (
               SELECT max(verdicts.score) AS peak, cluster,
                   coalesce(standings.ruling = 'rumor', bool_or(match IS NOT NULL)) AS known,
                   extract(epoch FROM least(created_at, first_seen_at))::float AS posted
               FROM standings JOIN posts ON id = standings.post_id
               JOIN verdicts ON verdicts.post_id = id AND verdicts.score IS NOT NULL
               WHERE split_part(verdicts.model, '+', 1) = split_part(%s, '+', 1)
               GROUP BY id, standings.post_id)
           SELECT * FROM own WHERE posted > (SELECT max(posted) FROM own) - %s * 86400""",
        (model, days),
    )
    return cursor.fetchall()
