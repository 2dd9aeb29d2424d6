"""Clusters of near-duplicate posts. Writers hold `Lock.CLUSTERS`."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from rumorwatch_workers.store.database import Cursor, as_json, bigint_array, bytea, write_rows
from rumorwatch_workers.store.stories import clusters_beside, story_of

HALF_LIFE_SECONDS = 3600
HEAT_NOW = f"""heat * power(0.5, least(extract(epoch FROM now() - heated_at)::float
                                       / {HALF_LIFE_SECONDS}, 100))"""


class Sketch(NamedTuple):
    """Of a text's MinHash. Near-duplicates share a key, and most bytes of their signatures."""

    signature: bytes
    keys: Sequence[int | None]
    """One for each band."""


def with_keys(cursor: Cursor, sketches: Sequence[Sketch]) -> dict[int | None, tuple[int, bytes]]:
    """By key, the id and signature of the cluster that has it."""
    bands = [*zip(*(sketch.keys for sketch in sketches), strict=True)]
    cursor.execute(
        " UNION ALL ".join(
            f"""SELECT key{band}, id, signature FROM clusters
                WHERE key{band} = ANY((SELECT %s::bigint[])::bigint[])"""
            for band in range(len(bands))
        ),
        [*map(bigint_array, bands)],
    )
    return {key: (id_, bytes(signature)) for key, id_, signature in cursor}


def new_ids(cursor: Cursor, count: int) -> list[int]:
    cursor.execute("SELECT nextval('cluster_ids') FROM generate_series(1, %s)", (count,))
    return [id_ for (id_,) in cursor]


def grow(
    cursor: Cursor, growth: Mapping[int, int], heat: Mapping[int, float], new: Mapping[int, Sketch]
) -> None:
    """It creates those that are `new`, and removes those that shrink to nothing."""
    if new:
        created = [
            {"id": id_, "size": growth[id_], "heat": heat[id_]} | _columns(sketch)
            for id_, sketch in new.items()
        ]
        columns = ", ".join(created[0])
        cursor.execute(
            f"""INSERT INTO clusters ({columns})
                SELECT {columns} FROM json_populate_recordset(NULL::clusters, %s)""",
            (as_json(created),),
        )
    sizes = write_rows(
        cursor,
        f"""UPDATE clusters SET size = size + by, heat = {HEAT_NOW} + more, heated_at = now()
            FROM (VALUES %s) AS change (cluster, by, more) WHERE id = cluster RETURNING id, size""",
        [(id_, by, float(heat.get(id_, 0))) for id_, by in growth.items() if by and id_ not in new],
    )
    if empty := [id_ for id_, size in sizes if not size]:
        cursor.execute("DELETE FROM clusters WHERE id = ANY(%s)", (empty,))


def _columns(sketch: Sketch) -> dict[str, object]:
    keys = {f"key{band}": key for band, key in enumerate(sketch.keys)}
    return {"signature": bytea(sketch.signature), **keys}


def choose_leaders(cursor: Cursor, ids: Collection[int]) -> None:
    """A cluster is in the review queue while it has a flagged or referred post with no ruling."""
    cursor.execute(
        """UPDATE clusters SET (leader, gravity) = (
               SELECT post_id, (decision = 'alert')::int + coalesce(score, 0) + boost
               FROM standings WHERE cluster = id
                   AND (decision IN ('alert', 'review') OR referred) AND ruling IS NULL
               ORDER BY 2 DESC LIMIT 1)
           WHERE id = ANY(%s::bigint[])""",
        (list(ids),),
    )


def story_members(
    cursor: Cursor, cluster: int, limit: int | None = None, most_bytes: int | None = None
) -> list[str]:
    """The posts of the cluster's story. Within the limits: unruled ones, and its own, first."""
    cursor.execute(
        f"""SELECT post_id FROM (
                SELECT post_id, sum(octet_length(coalesce(searchable, (
                    SELECT text FROM posts WHERE id = post_id)))) OVER (
                    ORDER BY ruling IS NOT NULL, cluster <> %(cluster)s, post_id) AS bytes
                FROM standings WHERE cluster = ANY({clusters_beside("%(cluster)s")})) AS member
            WHERE bytes <= coalesce(%(bytes)s, bytes) ORDER BY bytes LIMIT %(limit)s""",
        {"cluster": cluster, "bytes": most_bytes, "limit": limit},
    )
    return [post_id for (post_id,) in cursor]


def story_size(cursor: Cursor, cluster: int) -> tuple[int, int]:
    """The id of the cluster's story, and its number of posts."""
    cursor.execute(
        f"""SELECT {story_of("%(cluster)s")}, sum(size) FROM clusters
            WHERE id = ANY({clusters_beside("%(cluster)s")})""",
        {"cluster": cluster},
    )
    return cursor.fetchall()[0]
