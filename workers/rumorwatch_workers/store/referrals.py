"""Referrals: reasons for a post to be in the review queue whatever its verdict.

A referral changes no verdict. Its post waits in the queue until it has a ruling. Writers here
take `Lock.CLUSTERS`, so a caller that locks posts must do that first.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from rumorwatch_workers.domain.versions import DELETED
from rumorwatch_workers.store import clusters, locks
from rumorwatch_workers.store.database import Cursor, dicts, write_rows
from rumorwatch_workers.store.locks import Lock
from rumorwatch_workers.store.stories import clusters_beside

# Each confirmed rumor of a post's author counts as this much more score, up to so many.
OFFENCE_WEIGHT, COUNTED_OFFENCES = 0.1, 4

# Two columns for a query on `standings`. `referrals` says why the story's weightiest posts are
# referred, and `offences` whether the post's author has a confirmed rumor.
REASONS = f"""(SELECT coalesce(jsonb_agg(DISTINCT jsonb_build_object(
                  'kind', kind, 'reason', reason, 'detail', detail)), '[]')
              FROM referrals WHERE post_id IN (
                  SELECT post_id FROM standings AS member
                  WHERE member.cluster = ANY({clusters_beside("standings.cluster")})
                      AND referred AND ruling IS NULL
                  ORDER BY boost DESC LIMIT 3)) AS referrals,
    EXISTS (SELECT FROM post_subjects WHERE is_rumor AND key = (
        SELECT key FROM post_subjects WHERE post_id = standings.post_id AND kind <> 'domain')
    ) AS offences"""


class Referral(NamedTuple):
    post_id: str
    kind: str
    """A post has one referral of each kind, such as `report` or `watch`."""
    reason: str
    """A sentence that the console translates."""
    weight: float = 0
    """It counts in the queue's order as this much more score."""
    detail: str = ""
    """People's words, which are shown as they are."""


def refer(cursor: Cursor, referrals: Sequence[Referral]) -> None:
    """A post that has not come enters the queue when it does. A deleted one never does."""
    if not referrals:
        return
    locks.acquire(cursor, Lock.CLUSTERS)
    write_rows(
        cursor,
        f"""INSERT INTO referrals (post_id, kind, reason, weight, detail)
            SELECT * FROM (VALUES %s) AS new (post_id, kind, reason, weight, detail)
            WHERE NOT EXISTS (SELECT FROM posts WHERE id = post_id AND version = '{DELETED}')
            ON CONFLICT (post_id, kind) DO UPDATE SET (reason, weight, detail) =
                (excluded.reason, excluded.weight, excluded.detail)""",
        list({referral[:2]: referral for referral in referrals}.values()),
    )
    rerank(cursor, [referral.post_id for referral in referrals])


def withdraw(cursor: Cursor, kind: str, ids: Collection[str]) -> None:
    if not ids:
        return
    locks.acquire(cursor, Lock.CLUSTERS)
    cursor.execute(
        "DELETE FROM referrals WHERE post_id = ANY(%s) AND kind = %s RETURNING post_id",
        (list(ids), kind),
    )
    rerank(cursor, [post_id for (post_id,) in cursor])


def rerank(cursor: Cursor, ids: Collection[str]) -> None:
    """Under `Lock.CLUSTERS`. Place these posts in the queue by their referrals and authors."""
    if not ids:
        return
    cursor.execute(
        f"""WITH ranked AS (
                SELECT id, referral.count > 0 AS referred,
                    referral.weight + {OFFENCE_WEIGHT} * offence.count AS boost
                FROM unnest(%s::text[]) AS id,
                LATERAL (SELECT count(*), coalesce(sum(weight), 0) AS weight FROM referrals
                         WHERE post_id = id) AS referral,
                LATERAL (SELECT count(*) FROM (
                    SELECT FROM post_subjects WHERE is_rumor AND key = (
                        SELECT key FROM post_subjects WHERE post_id = id AND kind <> 'domain')
                    LIMIT {COUNTED_OFFENCES}) AS counted) AS offence)
            UPDATE standings SET referred = ranked.referred, boost = ranked.boost FROM ranked
            WHERE post_id = id
                AND (standings.referred, standings.boost) <> (ranked.referred, ranked.boost)
            RETURNING cluster""",
        (list(ids),),
    )
    if moved := {cluster for (cluster,) in cursor}:
        clusters.choose_leaders(cursor, moved)


def follow_posts(cursor: Cursor, ids: Collection[str], former: Mapping[str, int]) -> set[str]:
    """Under `Lock.CLUSTERS`, after these posts have changed. Returns those that are referred.

    `former` has their old clusters.
    """
    cursor.execute(
        """SELECT post_id, cluster FROM referrals LEFT JOIN standings USING (post_id)
           WHERE referrals.post_id = ANY(%s::text[])""",
        (list(ids),),
    )
    referred = dict(cursor.fetchall())
    if homes := set(filter(None, [*referred.values(), *map(former.get, referred)])):
        clusters.choose_leaders(cursor, homes)
    return set(referred)


def of(cursor: Cursor, post_id: str) -> list[dict[str, Any]]:
    """The weightiest first."""
    cursor.execute(
        "SELECT kind, reason, detail FROM referrals WHERE post_id = %s ORDER BY weight DESC, kind",
        (post_id,),
    )
    return dicts(cursor)


def purge(cursor: Cursor, ids: Collection[str]) -> None:
    """Under `Lock.CLUSTERS`, for deleted posts."""
    cursor.execute("DELETE FROM referrals WHERE post_id = ANY(%s::text[])", (list(ids),))
