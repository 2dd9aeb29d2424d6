"""Each scored post's current decision. Writers hold the post's lock, then `Lock.CLUSTERS`."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from rumorwatch_workers.domain.verdicts import Decision, Label
from rumorwatch_workers.store.database import Cursor, as_json

FLAGGED = ("alert", "review")
# Of a post joined to its current verdict. After a mere caption comes the text in its images.
EXCERPT = """left(text || CASE WHEN length(text) < 20
    THEN coalesce(substr(searchable, length(text) + 1), '') ELSE '' END, 200)"""


class CurrentVerdict(NamedTuple):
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


_COLUMNS = ", ".join(CurrentVerdict._fields)
_REPLACED = (*CurrentVerdict._fields[1:], "decided_at", "position")


def of(cursor: Cursor, ids: Collection[str]) -> dict[str, CurrentVerdict]:
    cursor.execute(
        f"SELECT {_COLUMNS} FROM standings WHERE post_id = ANY(%s::text[])", (list(ids),)
    )
    return {row[0]: CurrentVerdict(*row) for row in cursor}


def searchable_of(cursor: Cursor, ids: Collection[str]) -> dict[str, str]:
    """Of those posts that have a `search.copy_of`."""
    cursor.execute(
        """SELECT post_id, searchable FROM standings
           WHERE post_id = ANY(%s::text[]) AND searchable IS NOT NULL""",
        (list(ids),),
    )
    return dict(cursor.fetchall())


def store(
    cursor: Cursor, rows: Sequence[CurrentVerdict], searchable: Mapping[str, str | None]
) -> None:
    """Each gets a new position among the changes. `searchable` has the copies that change."""
    cursor.execute(
        f"""INSERT INTO standings ({_COLUMNS}, searchable)
            SELECT {_COLUMNS}, searchable FROM json_populate_recordset(NULL::standings, %s)
            ON CONFLICT (post_id) DO UPDATE
            SET {", ".join(f"{name} = excluded.{name}" for name in _REPLACED)},
                searchable = CASE WHEN excluded.searchable = '' THEN standings.searchable
                    ELSE excluded.searchable END""",
        (as_json(row._asdict() | {"searchable": searchable.get(row.post_id, "")} for row in rows),),
    )


def make_live(cursor: Cursor, ids: list[str]) -> None:
    cursor.execute("UPDATE standings SET may_alert = true WHERE post_id = ANY(%s::text[])", (ids,))


def remove(cursor: Cursor, ids: list[str]) -> None:
    cursor.execute(
        """WITH removed AS (
               DELETE FROM standings WHERE post_id = ANY(%s::text[]) RETURNING post_id)
           INSERT INTO removed_posts SELECT post_id FROM removed
           ON CONFLICT (post_id) DO UPDATE SET position = excluded.position""",
        (ids,),
    )


def resting_on(cursor: Cursor, entries: Collection[str]) -> list[str]:
    """The posts that match, or are allowed by, these entries of the bank."""
    cursor.execute("SELECT post_id FROM standings WHERE entry = ANY(%s::text[])", (list(entries),))
    return [post_id for (post_id,) in cursor]


def scored_by_others(cursor: Cursor, after: str, model: str, limit: int) -> list[str]:
    cursor.execute(
        "SELECT post_id FROM standings WHERE post_id > %s AND model <> %s ORDER BY 1 LIMIT %s",
        (after, model, limit),
    )
    return [post_id for (post_id,) in cursor]


def peak_scores(cursor: Cursor, model: str, days: float) -> list[tuple[float, int, bool, float]]:
    """For each recent post scored by these weights, whatever their thresholds.

    Its highest score, its cluster, whether it is known for a rumor, and when it was posted.
    """
    cursor.execute(
        """WITH peaks AS (
               SELECT max(verdicts.score) AS peak, cluster,
                   coalesce(standings.ruling = 'rumor', bool_or(match IS NOT NULL)) AS known,
                   extract(epoch FROM least(created_at, first_seen_at))::float AS posted
               FROM standings JOIN posts ON id = standings.post_id
               JOIN verdicts ON verdicts.post_id = id AND verdicts.score IS NOT NULL
               WHERE split_part(verdicts.model, '+', 1) = split_part(%s, '+', 1)
               GROUP BY id, standings.post_id)
           SELECT * FROM peaks WHERE posted > (SELECT max(posted) FROM peaks) - %s * 86400""",
        (model, days),
    )
    return cursor.fetchall()
