"""Clusters of near-duplicate posts. Writers hold the triage lock."""

from collections.abc import Collection, Mapping, Sequence

from workers.matching.shingles import SAME_CLUSTER, agreement, band_keys
from workers.store.database import Cursor, write_rows

HALF_LIFE_SECONDS = 3600
HEAT_NOW = f"""heat * power(0.5, least(extract(epoch FROM now() - heated_at)::float
                                       / {HALF_LIFE_SECONDS}, 100))"""


def find_or_found(cursor: Cursor, signatures: Sequence[bytes]) -> list[int]:
    """For each, the cluster whose first post is most like it, or else a new one."""
    if not signatures:
        return []
    keys = [band_keys(signature) for signature in signatures]
    cursor.execute(
        """SELECT wanted, id, signature FROM unnest(%s::bigint[]) AS wanted, LATERAL (
               SELECT id, signature FROM cluster_keys JOIN clusters ON id = cluster
               WHERE key = wanted LIMIT 1) AS found""",
        ("{" + ",".join(map(str, {key for own in keys for key in own})) + "}",),
    )
    known = {key: (id_, bytes(signature)) for key, id_, signature in cursor}
    cursor.execute("SELECT nextval('cluster_ids') FROM generate_series(1, %s)", (len(signatures),))
    chosen, founded, new_keys = [], [], []
    for signature, own, (new_id,) in zip(signatures, keys, cursor.fetchall(), strict=True):
        near = {known[key] for key in own if key in known}
        best, id_ = max(((agreement(signature, s), n) for n, s in near), default=(0, 0))
        if best < SAME_CLUSTER:
            id_ = new_id
            founded.append((id_, signature))
            for key in own:
                if key not in known:
                    known[key] = (id_, signature)
                    new_keys.append((key, id_))
        chosen.append(id_)
    write_rows(cursor, "INSERT INTO clusters (id, signature) VALUES %s", founded)
    write_rows(cursor, "INSERT INTO cluster_keys VALUES %s", sorted(new_keys))
    return chosen


def grow(cursor: Cursor, growth: Mapping[int, int], heat: Mapping[int, float]) -> None:
    """One that shrinks to nothing goes."""
    sizes = write_rows(
        cursor,
        f"""UPDATE clusters SET size = size + by, heat = {HEAT_NOW} + more, heated_at = now()
            FROM (VALUES %s) AS change (cluster, by, more) WHERE id = cluster RETURNING id, size""",
        [(id_, by, float(heat.get(id_, 0))) for id_, by in growth.items() if by],
    )
    if empty := [id_ for id_, size in sizes if not size]:
        cursor.execute("DELETE FROM clusters WHERE id = ANY(%s) RETURNING signature", (empty,))
        keys = [key for (signature,) in cursor for key in band_keys(bytes(signature))]
        cursor.execute(
            "DELETE FROM cluster_keys WHERE key = ANY(%s::bigint[]) AND cluster = ANY(%s)",
            (keys, empty),
        )


def choose_leaders(cursor: Cursor, ids: Collection[int]) -> None:
    """A cluster is in the review queue while it has a flagged post that nobody has ruled on."""
    cursor.execute(
        """UPDATE clusters SET (leader, gravity) = (
               SELECT post_id, (decision = 'alert')::int + coalesce(score, 0) FROM standings
               WHERE cluster = id AND decision IN ('alert', 'review') AND ruling IS NULL
               ORDER BY decision, score DESC NULLS LAST LIMIT 1)
           WHERE id = ANY(%s::bigint[])""",
        (list(ids),),
    )


def unruled_members(cursor: Cursor, cluster: int, besides: str) -> dict[str, str]:
    """Each one's message and OCR text, folded, by post id. The post named is there in any case."""
    cursor.execute(
        """SELECT post_id, searchable FROM standings
           WHERE cluster = %s AND (ruling IS NULL OR ruling = 'unsure' OR post_id = %s)""",
        (cluster, besides),
    )
    return dict(cursor.fetchall())
